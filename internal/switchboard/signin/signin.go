// Package signin finishes a sign-in to an MCP server from a chat. The agent's own command does the sign-in. This package
// passes its link to an owner and the owner's redirect back, and keeps both out of everything that is stored or shown to a model.
package signin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/message/place"
)

const (
	// connectLimit is how long an idle session may take to connect after a sign-in.
	connectLimit = 30 * time.Second
	connectPoll  = 250 * time.Millisecond
)

// Personas is what a sign-in needs of the running personas.
type Personas interface {
	Config() *config.Config
	Tools() []control.Tool
	Command(ctx context.Context, caller, name string, verb control.Verb) (control.Done, error)
}

// Request asks for a sign-in.
type Request struct {
	Persona string
	// Server is the server's name as it was written. It may be empty.
	Server string
	// User is the owner who asks, and Place is in their direct messages with the bot of the persona Through.
	User, Through string
	Place         place.Place
}

// Service carries out sign-ins. It is safe for concurrent use.
type Service struct {
	Home      home.Home
	Log       *slog.Logger
	Personas  Personas
	Redirects *Redirects
	// Post posts a text through a persona's bot, and keeps no record of it.
	Post func(ctx context.Context, through string, at place.Place, text string) error
	// Patience is how long a person has from the link to the redirect.
	Patience time.Duration

	mu sync.Mutex // guards latest
	// latest holds the newest attempt for each server. It is not kept by persona, since all personas share a server's sign-in.
	latest map[string]*attempt
}

// RealPatience ends before Claude Code gives up by itself, which it does after five minutes.
const RealPatience = 5*time.Minute - 10*time.Second

// attempt is a sign-in that has been started.
type attempt struct {
	cancel context.CancelCauseFunc
	ended  chan struct{}
}

var errReplaced = errors.New("a newer sign-in has taken its place")

// HasServer reports whether a persona's session has a server of that name.
func (s *Service) HasServer(persona, server string) bool { return s.stateOf(persona, server) != "" }

// SignIn returns when the sign-in has ended, with what to tell the owner. No address is in that text or in the error.
func (s *Service) SignIn(ctx context.Context, request Request) (string, error) {
	p, err := s.Personas.Config().Persona(request.Persona)
	if err != nil {
		return "", err
	}
	kind, _ := agents.Named(p.Agent) // the configuration has checked it
	chosen, err := choose(p.Name, request.Server, s.serversOf(p.Name), kind.Traits().HowToLogIn(p.Name))
	if err != nil || chosen.server == "" {
		return chosen.explanation, err
	}
	request.Server = chosen.server
	prepared, err := launch.NewSignIn(s.Home, p, chosen.server, chosen.inSession)
	if err != nil {
		return "", err
	}
	err = s.relayAlone(ctx, request, prepared)
	s.Log.Info("a sign-in from a chat has ended", "persona", p.Name, "server", chosen.server, "signed_in", err == nil)
	switch {
	case errors.Is(err, errReplaced):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("the sign-in to `%s` did not finish: %w", chosen.server, err)
	}
	return s.connect(ctx, p.Name, chosen.server)
}

// relayAlone runs relay, after it has ended any earlier sign-in to the same server, which could overwrite what this one saves.
func (s *Service) relayAlone(ctx context.Context, request Request, prepared launch.SignIn) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	own := &attempt{cancel: cancel, ended: make(chan struct{})}
	defer close(own.ended)
	if earlier := s.replaceLatest(request.Server, own); earlier != nil {
		earlier.cancel(errReplaced)
		<-earlier.ended
	}
	err := s.relay(ctx, request, prepared)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *Service) replaceLatest(server string, next *attempt) (earlier *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil {
		s.latest = map[string]*attempt{}
	}
	earlier = s.latest[server]
	s.latest[server] = next
	return earlier
}

// connect tells the persona's session to reconnect after a sign-in, waits up to connectLimit, and returns what to tell
// the owner.
func (s *Service) connect(ctx context.Context, persona, server string) (string, error) {
	if !s.HasServer(persona, server) {
		return fmt.Sprintf("Signed in. %s has `%s` from its next start.", persona, server), nil
	}
	if _, err := s.Personas.Command(ctx, "", persona, control.Up); err != nil {
		return "", fmt.Errorf("signed in, but %s could not be told: %w", persona, err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	for s.stateOf(persona, server) != agent.Connected {
		select {
		case <-ctx.Done():
			return fmt.Sprintf("Signed in. %s has not connected to `%s` yet, and tries as soon as it is idle: see `!status`.", persona, server), nil
		case <-time.After(connectPoll):
		}
	}
	return fmt.Sprintf("Signed in. %s is connected to `%s`.", persona, server), nil
}

// serversOf returns the MCP servers of a persona's session, without any required server that the session lacks.
func (s *Service) serversOf(persona string) []control.Tool {
	return slices.DeleteFunc(s.Personas.Tools(), func(tool control.Tool) bool { return tool.Persona != persona || tool.Source == "" })
}

// stateOf returns "" if the persona's session has no such server.
func (s *Service) stateOf(persona, server string) agent.ServerState {
	for _, tool := range s.serversOf(persona) {
		if strings.EqualFold(tool.Server, server) {
			return tool.State
		}
	}
	return ""
}
