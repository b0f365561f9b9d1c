package api

import (
	"net/http"

	"pantheon/internal/control"
)

// database answers without waiting for the store, so that a client whose request has timed out can learn why.
func (s *Server) database(*http.Request) (control.Database, error) {
	return control.Database{Locked: s.Store.IsLockedByOther()}, nil
}
