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

// joinChain makes m the next message of the asker's chain, and returns the message that the asker serves.
// m inherits that message's scope, and its thread unless m has one. The thread of a job's run is never inherited,
// because that conversation belongs to the job's persona alone.
func (e *Exchange) joinChain(ctx context.Context, m *message.Message, asker message.Cause) (message.Message, error) {
	served, err := e.store.Message(ctx, asker.Serves)
	if errors.Is(err, store.ErrNotFound) {
		served = asker.StandIn()
		err = nil
	}
	m.Parent = asker.Serves
	m.Scope = served.Scope
	if m.Thread == "" && !message.IsRunThread(served.Thread) {
		m.Thread = served.Thread
	}
	m.Cause = message.Cause{Serves: m.ID, Chain: cmp.Or(asker.Chain, m.ID), Hops: asker.Hops + 1}
	if err != nil {
		return served, err
	}
	return served, e.checkChain(ctx, m)
}

// checkChain refuses a message that would take its chain over a limit, and tells the chain's origin so.
func (e *Exchange) checkChain(ctx context.Context, m *message.Message) error {
	length, err := e.store.ChainLength(ctx, m.Cause.Chain)
	var limit string
	switch {
	case m.Cause.Hops > message.MaxHops:
		limit = fmt.Sprintf("its limit of %d hops", message.MaxHops)
	case err != nil:
		return err
	case length >= message.MaxChain:
		limit = fmt.Sprintf("its budget of %d messages", message.MaxChain)
	default:
		return nil
	}
	reason := fmt.Sprintf("a chain of persona messages was stopped at %s, at a message from %s to %s", limit, m.From.Name, m.To)
	if err := e.store.Notify(ctx, m.SentAt, m.Cause.Chain, reason); err != nil {
		return err
	}
	return fmt.Errorf("%w: %s; finish with what you have", ErrRefused, reason)
}

// HandOff queues a message from one persona to another whose answer goes to a person, and not back to the sender.
// address is given the message that the asker serves, and decides where the answer goes.
func (e *Exchange) HandOff(ctx context.Context, m message.Message, asker message.Cause, address func(m, served message.Message) (store.Delegation, error)) (message.ID, error) {
	m.ID = message.NewID()
	m.SentAt = time.Now()
	served, err := e.joinChain(ctx, &m, asker)
	if err != nil {
		return "", err
	}
	delegation, err := address(m, served)
	if err != nil {
		return "", err
	}
	if err := e.store.Delegate(ctx, m.SentAt, delegation); err != nil {
		return "", err
	}
	return m.ID, nil
}
