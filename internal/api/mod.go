package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
	"pantheon/internal/cli/hook"
	"pantheon/internal/config"
	"pantheon/internal/control"
)

// nextModRequest answers the mod's long poll.
func (s *Server) nextModRequest(r *http.Request) (*agent.ModRequest, error) {
	after, err := strconv.Atoi(r.URL.Query().Get("after"))
	if err != nil {
		return nil, control.UsageError(fmt.Errorf("after must be the id of a request, or 0: %w", err))
	}
	return s.Supervisor.NextModRequest(r.Context(), callerOf(r), r.Header.Get(control.LaunchHeader), after)
}

// modEvent does what `pantheon hook` does, without the cost of a process. It returns what that would print.
func (s *Server) modEvent(r *http.Request) (json.RawMessage, error) {
	name, launch := callerOf(r), r.Header.Get(control.LaunchHeader)
	var payload json.RawMessage
	if err := errors.Join(config.CheckName(name), decode(r, &payload)); err != nil {
		return nil, control.UsageError(err)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err // the mod has given up waiting, and has run `pantheon hook`
	}
	result, err := hook.Handle(claude.Agent{}, s.Home.Persona(name), launch, payload, s.Now())
	if err != nil {
		return nil, err
	}
	answer := json.RawMessage("{}")
	if len(result.Answer) > 0 {
		answer = result.Answer
	}
	// No dialog follows these events, so the agent need not wait until the loop has applied them.
	s.Supervisor.Spooled(name, result.Unspooled)
	return answer, nil
}
