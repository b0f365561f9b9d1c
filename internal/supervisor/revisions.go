package supervisor

import (
	"context"

	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// Reword changes a message's wording, and reports whether it was still waiting.
func (s *Supervisor) Reword(ctx context.Context, name string, reword persona.RewordAsked) (bool, error) {
	return ask(ctx, s.loopOf(name), reviseRequest{id: reword.ID, event: reword})
}

// Cancel ends a message without a turn, and reports whether it was still waiting.
func (s *Supervisor) Cancel(ctx context.Context, name string, cancel persona.CancelAsked) (bool, error) {
	return ask(ctx, s.loopOf(name), reviseRequest{id: cancel.ID, event: cancel})
}

type reviseRequest struct {
	id    message.ID
	event persona.Event
}

func (r reviseRequest) perform(ctx context.Context, l *loop) (bool, error) {
	wasWaiting := l.State.IsWaiting(r.id)
	return wasWaiting, l.apply(ctx, r.event)
}

// checkChats tells the state whether a queued message from a chat may have been edited or deleted.
func (l *loop) checkChats(ctx context.Context) error {
	areBehind := l.State.HasChatMessages() && l.supervisor.ChatsAreBehind(ctx, l.name)
	if areBehind == l.State.AwaitsChats() {
		return nil
	}
	l.captureSoon()
	return l.apply(ctx, persona.ChatsChecked{AreBehind: areBehind})
}
