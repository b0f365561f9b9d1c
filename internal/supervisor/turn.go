package supervisor

import (
	"context"
	"errors"

	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// Turn is what a persona is working on when it calls the watchdog.
type Turn struct {
	Cause message.Cause
	// Served is the message whose sender gets the answer. It is an empty message in the owner's scope if the turn was typed
	// at the pane, or if the call is ambiguous.
	Served message.Message
	// IsAmbiguous is true if the call could be for more than one message, as while a background task runs beside a turn.
	IsAmbiguous bool
	// Access is what the turn may recall.
	Access memory.Access
}

// CurrentTurn returns what a persona is working on.
func (s *Supervisor) CurrentTurn(ctx context.Context, name string) (Turn, error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return Turn{}, err
	}
	turn, err := ask(ctx, l, causeRequest{})
	if err != nil {
		return Turn{}, err
	}
	turn.Served, err = s.Store.Message(ctx, turn.Cause.Serves)
	if errors.Is(err, store.ErrNotFound) {
		turn.Served = message.Message{Scope: message.OwnerScope}
	} else if err != nil {
		return Turn{}, err
	}
	// An ambiguous call may be a guest's, so it keeps the zero Access, which allows only what is public.
	if !turn.IsAmbiguous {
		turn.Access = s.accessFor(ctx, turn.Served)
	}
	return turn, nil
}

// causeRequest gives the part of a Turn that the loop's state holds.
type causeRequest struct{}

func (causeRequest) perform(_ context.Context, l *loop) (Turn, error) {
	cause, isAmbiguous := l.State.Asker()
	return Turn{Cause: cause, IsAmbiguous: isAmbiguous}, nil
}

// Replied records that a persona has answered through the reply tool, before its turn has ended.
// It reports whether the reply has become the open turn's answer.
func (s *Supervisor) Replied(ctx context.Context, name string, reply persona.Replied) (bool, error) {
	return ask(ctx, s.loopOf(name), replyRequest{reply})
}

type replyRequest struct{ reply persona.Replied }

func (r replyRequest) perform(ctx context.Context, l *loop) (bool, error) {
	return l.State.IsServing(r.reply.Serves), l.apply(ctx, r.reply)
}
