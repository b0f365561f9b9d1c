package api

import (
	"context"
	"net/http"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

func (s *Server) reload(*http.Request) (control.Done, error) {
	return control.Done{}, control.UsageError(s.Supervisor.Reload())
}

func (s *Server) command(r *http.Request) (control.Done, error) {
	return s.Supervisor.Command(r.Context(), callerOf(r), r.PathValue("name"), control.Verb(r.PathValue("verb")))
}

// flushLimit is how long a removed persona's bots have to post that its messages were cancelled.
const flushLimit = 3 * time.Second

func (s *Server) change(ctx context.Context, _ string, change home.Change) (control.Done, error) {
	ctx = context.WithoutCancel(ctx) // a change that is on record goes on without its caller
	return control.Done{}, s.Supervisor.BeginChange(ctx, change, func() {
		flushing, cancel := context.WithTimeout(ctx, flushLimit)
		defer cancel()
		s.Switchboard.Flush(flushing)
	})
}

func (s *Server) shutdown(*http.Request) (control.Done, error) { return control.Done{}, s.Shutdown() }

// hook returns when the caller's spool has been applied, and its agent may go on.
func (s *Server) hook(r *http.Request) (control.Done, error) {
	var unspooled *agent.Event
	_ = decode(r, &unspooled) // only a hook that could not write to the spool sends its event
	return control.Done{}, s.Supervisor.Hook(r.Context(), callerOf(r), unspooled)
}
