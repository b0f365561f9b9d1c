package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// askAside answers !btw from the persona's conversation for the command's place. Neither the question nor the answer is
// added to that conversation.
func (c *Commands) askAside(ctx context.Context, command Command) (string, error) {
	if command.Text == "" {
		return "", errors.New("write the question after it, as in `!btw what is left`")
	}
	name := command.Persona()
	if name == "" {
		return "", errors.New("say which persona, as in `!btw NAME QUESTION`")
	}
	answer, err := c.Personas.AskAside(ctx, name, command.Source.Place.String(), command.Text)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(answer) == "" {
		return "", fmt.Errorf("%s wrote no answer. Ask again, or send an ordinary message", name)
	}
	return fmt.Sprintf("A side answer from %s, who will not remember it:\n\n%s", name, answer), nil
}
