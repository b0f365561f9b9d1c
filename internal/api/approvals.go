package api

import (
	"context"
	"net/http"

	"pantheon/internal/approval"
	"pantheon/internal/control"
)

func (s *Server) approvals(*http.Request) (control.Approvals, error) {
	return s.Supervisor.Approvals(), nil
}

func (s *Server) decide(ctx context.Context, _ string, reply approval.Reply) (control.Done, error) {
	return s.Supervisor.Decide(ctx, ownerName(), reply)
}

func (s *Server) removeRule(ctx context.Context, _ string, rule control.Rule) (control.Done, error) {
	return control.Done{}, s.Supervisor.RemoveRule(ctx, rule)
}
