package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func (s *Server) cancel(ctx context.Context, _ string, request control.Cancel) (control.Cancelled, error) {
	if (request.Persona == "") == (len(request.IDs) == 0) {
		return control.Cancelled{}, control.UsageError(errors.New("give the ids of messages, or a persona"))
	}
	request.By = ownerName()
	return s.Cancel(ctx, request)
}

// Cancel ends the waiting messages that a request selects. Each sender in a chat, other than the one who cancels, is told once.
func (s *Server) Cancel(ctx context.Context, request control.Cancel) (control.Cancelled, error) {
	result := control.Cancelled{IDs: []message.ID{}}
	ids, err := s.fullIDs(ctx, request.IDs)
	if err != nil {
		return result, err
	}
	request.IDs = ids
	selected, err := s.selectWaiting(ctx, request)
	if err != nil {
		return result, err
	}
	var told []message.Speaker
	for _, m := range selected {
		isTold := m.Asker == request.User && m.Asker != "" || slices.ContainsFunc(told, m.Speaker().Is)
		cancel := persona.CancelAsked{ID: m.ID, Reason: request.By + " cancelled it while it waited", Tell: !isTold}
		wasWaiting, err := s.Supervisor.Cancel(ctx, m.Persona, cancel)
		if err != nil {
			return result, err
		}
		if !wasWaiting {
			result.TooLate = append(result.TooLate, m.ID)
			continue
		}
		result.IDs = append(result.IDs, m.ID)
		if !isTold {
			told = append(told, m.Speaker())
		}
	}
	for _, id := range request.IDs {
		if !slices.Contains(result.IDs, id) && !slices.Contains(result.TooLate, id) {
			result.TooLate = append(result.TooLate, id)
		}
	}
	return result, nil
}

func (s *Server) fullIDs(ctx context.Context, prefixes []message.ID) ([]message.ID, error) {
	var ids []message.ID
	for _, prefix := range prefixes {
		id, err := s.fullID(ctx, prefix)
		if control.IsUsageError(err) {
			return nil, control.UsageError(fmt.Errorf("%w, so nothing was cancelled", err))
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// selectWaiting returns the selected messages, newest first, so that none starts because an older one has been cancelled.
func (s *Server) selectWaiting(ctx context.Context, request control.Cancel) ([]store.Waiting, error) {
	if request.Persona != "" {
		if _, err := s.Supervisor.Persona(request.Persona); err != nil {
			return nil, err
		}
	}
	waiting, err := s.Store.AllWaiting(ctx)
	slices.Reverse(waiting)
	return slices.DeleteFunc(waiting, func(m store.Waiting) bool {
		return len(request.IDs) > 0 && !slices.Contains(request.IDs, m.ID) ||
			request.Persona != "" && m.Persona != request.Persona ||
			request.OnlyOwn && m.Asker != request.User
	}), err
}
