package api

import (
	"net/http"

	"pantheon/internal/agent"
	"pantheon/internal/control"
)

func (s *Server) reload(*http.Request) (control.Done, error) {
	return control.Done{}, control.UsageError(s.Supervisor.Reload())
}

func (s *Server) command(r *http.Request) (control.Done, error) {
	return s.Supervisor.Command(r.Context(), callerOf(r), r.PathValue("name"), control.Verb(r.PathValue("verb")))
}

func (s *Server) shutdown(*http.Request) (control.Done, error) { return control.Done{}, s.Shutdown() }

// hook returns when the caller's spool has been applied, and its agent may go on.
func (s *Server) hook(r *http.Request) (control.Done, error) {
	var unspooled *agent.Event
	_ = decode(r, &unspooled) // only a hook that could not write to the spool sends its event
	return control.Done{}, s.Supervisor.Hook(r.Context(), callerOf(r), unspooled)
}
