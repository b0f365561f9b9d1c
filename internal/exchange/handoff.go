package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/store"
)

// follow makes m the next link of the asker's chain, in the thread and the scope of what that serves. It returns that message.
func (e *Exchange) follow(ctx context.Context, m *message.Message, asker message.Cause) (message.Message, error) {
	served, err := e.store.Message(ctx, asker.Serves)
	if errors.Is(err, store.ErrNotFound) {
		served, err = message.Message{Scope: message.OwnerScope}, nil
	}
	m.Parent, m.Scope, m.Thread = asker.Serves, served.Scope, cmp.Or(m.Thread, served.Thread)
	m.Cause = message.Cause{Serves: m.ID, Chain: cmp.Or(asker.Chain, m.ID), Hops: asker.Hops + 1}
	if err != nil {
		return served, err
	}
	length, err := e.store.ChainLength(ctx, m.Cause.Chain)
	limit := fmt.Sprintf("its limit of %d hops", message.MaxHops)
	if m.Cause.Hops <= message.MaxHops {
		if limit = fmt.Sprintf("its budget of %d messages", message.MaxChain); err != nil || length < message.MaxChain {
			return served, err
		}
	}
	reason := fmt.Sprintf("a chain of persona messages was stopped at %s, at a message from %s to %s", limit, m.From.Name, m.To)
	if err := e.store.Notify(ctx, m.SentAt, m.Cause.Chain, reason); err != nil {
		return served, err
	}
	return served, fmt.Errorf("%w: %s; finish with what you have", ErrRefused, reason)
}

// HandOff queues a persona's message to another, whose answer goes to a person and not back.
// address gets the message that the asker serves, and settles where that is.
func (e *Exchange) HandOff(ctx context.Context, m message.Message, asker message.Cause, address func(m, served message.Message) (store.Delegation, error)) (message.ID, error) {
	m.ID, m.SentAt = message.NewID(), time.Now()
	served, err := e.follow(ctx, &m, asker)
	if err != nil {
		return "", err
	}
	handover, err := address(m, served)
	if err != nil {
		return "", err
	}
	if err := e.store.Delegate(ctx, m.SentAt, handover); err != nil {
		return "", err
	}
	return m.ID, nil
}
