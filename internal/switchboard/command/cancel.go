package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"pantheon/internal/control"
	"pantheon/internal/message"
)

const howToStop = "A turn that has started is ended with `!stop`."

func (c Command) cancelsOnlyOwn() bool { return !c.All && len(c.Words) == 0 }

// cancel takes back waiting messages, and says which.
func (c *Commands) cancel(ctx context.Context, command Command) (string, error) {
	request, err := command.cancelRequest()
	if err != nil {
		return "", err
	}
	cancelled, err := c.Reports.Cancel(ctx, request)
	if err != nil {
		return "", err
	}
	return describeCancelled(request, cancelled), nil
}

func (c Command) cancelRequest() (control.Cancel, error) {
	request := control.Cancel{By: c.By, User: c.User, Persona: c.Named, OnlyOwn: c.cancelsOnlyOwn()}
	if c.All {
		if c.Persona() == "" {
			return request, errors.New("say which persona, as in `!cancel all NAME`")
		}
		request.Persona = c.Persona()
		return request, c.checkNoWords()
	}
	for _, word := range c.Words {
		request.IDs = append(request.IDs, message.ID(strings.Trim(strings.ToLower(word), "`,")))
	}
	return request, nil
}

func describeCancelled(request control.Cancel, cancelled control.Cancelled) string {
	count := english.Plural(len(cancelled.IDs), "waiting message", "")
	var forPersona string
	if request.Persona != "" {
		forPersona = " for " + request.Persona
	}
	var sentences []string
	switch {
	case len(cancelled.IDs) == 0 && request.OnlyOwn:
		return fmt.Sprintf("No message of yours was waiting%s. %s", forPersona, howToStop)
	case len(cancelled.IDs) == 0 && len(request.IDs) == 0:
		return fmt.Sprintf("Nothing was waiting%s. %s", forPersona, howToStop)
	case request.OnlyOwn:
		sentences = append(sentences, fmt.Sprintf("Cancelled %s of yours%s.", count, forPersona))
	case len(request.IDs) == 0:
		sentences = append(sentences, fmt.Sprintf("Cancelled %s%s.", count, forPersona))
	case len(cancelled.IDs) > 0:
		sentences = append(sentences, fmt.Sprintf("Cancelled %s.", listIDs(cancelled.IDs)))
	}
	if len(cancelled.TooLate) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s had started or ended already.", listIDs(cancelled.TooLate)), howToStop)
	}
	return strings.Join(sentences, " ")
}

func listIDs(ids []message.ID) string {
	var quoted []string
	for _, id := range ids {
		quoted = append(quoted, "`"+string(id)+"`")
	}
	return english.WordSeries(quoted, "and")
}
