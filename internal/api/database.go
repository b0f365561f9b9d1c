package api

import (
	"net/http"

	"pantheon/internal/control"
)

// database reports whether another program has locked the database. It answers even while the store waits for that lock,
// so that a client whose request has timed out can learn why.
func (s *Server) database(r *http.Request) (control.Database, error) {
	isLocked, err := s.Store.IsLockedByOther(r.Context())
	return control.Database{Locked: isLocked}, err
}
