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
	// Served is the message whose sender gets the answer. It is Cause.StandIn() if the turn was typed at the pane,
	// or if the call is ambiguous.
	Served message.Message
	// Access is what the turn may recall.
	Access memory.Access
}

// CurrentTurn returns what a persona is working on.
func (s *Supervisor) CurrentTurn(ctx context.Context, name string) (Turn, error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return Turn{}, err
	}
	cause, err := ask(ctx, l, causeRequest{})
	if err != nil {
		return Turn{}, err
	}
	served, err := s.Store.Message(ctx, cause.Serves)
	if errors.Is(err, store.ErrNotFound) {
		served = cause.StandIn()
	} else if err != nil {
		return Turn{}, err
	}
	return Turn{Cause: cause, Served: served, Access: s.accessFor(ctx, served)}, nil
}

// causeRequest asks a loop for the cause on whose behalf its persona is calling.
type causeRequest struct{}

func (causeRequest) perform(_ context.Context, l *loop) (message.Cause, error) {
	cause, _ := l.State.Asker() // the cause itself says whether it is ambiguous
	return cause, nil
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
