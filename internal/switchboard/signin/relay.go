package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pantheon/internal/launch"
)

// agentLimit is how long the agent may take to print the link, and later to redeem the redirect.
const agentLimit = time.Minute

const invitation = "[Sign in to %s](<%s>)\n\n" +
	"After you approve, your browser stops at a page on `localhost` that fails to load. " +
	"Copy that page's whole address, and paste it here within %.0f minutes. No persona sees the link or the address."

// relay runs the agent's sign-in to its end. It leaves no process.
func (s *Service) relay(ctx context.Context, request Request, prepared launch.SignIn) error {
	process, err := prepared.Start(ctx)
	if err != nil {
		return err
	}
	defer process.Close()
	opened, err := awaitLink(process)
	if err != nil {
		return err
	}
	redirect := s.Redirects.expect(Owner{Service: request.Place.Service, User: request.User}, opened)
	defer s.Redirects.forget(redirect)
	text := fmt.Sprintf(invitation, opened.host, opened.address, s.Patience.Minutes())
	if err := s.Post(ctx, request.Through, request.Place, text); err != nil {
		return fmt.Errorf("its link could not be posted: %s", Redact(err.Error()))
	}
	again := fmt.Sprintf("`!login %s %s` starts a new one", request.Persona, request.Server)
	select {
	case query := <-redirect.pasted:
		err = redeem(process, opened, query)
	case <-process.Ended(): // a browser on this computer reaches the agent by itself
		err = failureOf(process, opened.state)
	case <-time.After(s.Patience):
		err = errors.New("no address was pasted in time")
	}
	if err != nil {
		return fmt.Errorf("%w. %s", err, again)
	}
	return nil
}

func awaitLink(process *launch.SignInProcess) (link, error) {
	deadline := time.After(agentLimit)
	for hasEnded := false; ; {
		opened, err := linkIn(process.Output())
		switch {
		case err != nil || opened.address != "":
			return opened, err
		case hasEnded:
			return link{}, cmp.Or(failureOf(process), errNoLink)
		}
		select {
		case <-process.Printed():
		case <-process.Ended():
			hasEnded = true
		case <-deadline:
			return link{}, errNoLink
		}
	}
}

var errNoLink = errors.New("the agent gave no link that can be used from a chat. At the computer, try `pantheon tools login`")

// redeem types the redirect at the agent's prompt. Nothing requests that address.
func redeem(process *launch.SignInProcess, opened link, query url.Values) error {
	if query.Get("code") == "" {
		return errors.New("it was declined on the sign-in page")
	}
	// If the agent has ended meanwhile, this fails, and how it ended tells more.
	_ = process.Enter(opened.redirectWith(query))
	select {
	case <-process.Ended():
		return failureOf(process, opened.state, query.Get("code"))
	case <-time.After(agentLimit):
		return errors.New("the server did not answer in time")
	}
}

// failureOf returns nil if a process that has ended has succeeded.
func failureOf(process *launch.SignInProcess, secrets ...string) error {
	if process.Err() == nil {
		return nil
	}
	if said := lastWords(process.Redact(ansi.Strip(process.Output())), secrets); said != "" {
		return fmt.Errorf("the agent said: `%s`", said)
	}
	return fmt.Errorf("the agent ended (%w)", process.Err())
}

// lastWords returns the last line of an output, without the secrets, and without any address, which may hold a key.
func lastWords(output string, secrets []string) string {
	const maxRunes = 300
	text := strings.TrimSpace(output)
	line := text[strings.LastIndexAny(text, "\r\n")+1:]
	for _, secret := range secrets {
		line = strings.ReplaceAll(line, secret, "…")
	}
	line = printedForm().ReplaceAllString(line+" ", "… ")
	runes := []rune(strings.TrimSpace(strings.ReplaceAll(Redact(line), "`", "'")))
	return string(runes[:min(len(runes), maxRunes)])
}
