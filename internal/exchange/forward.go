package exchange

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/store"
)

const (
	courierInterval = time.Second
	// reconnectWait lets the waiters of the last watchdog find this one.
	reconnectWait = 2 * time.Second
)

// Run turns the answers that no waiter takes into messages, until ctx ends.
func (e *Exchange) Run(ctx context.Context, log *slog.Logger) {
	timer := time.NewTimer(reconnectWait)
	defer timer.Stop()
	var changed <-chan struct{}
	settled, settledAt := false, uint64(0) // the outbox was empty after so many commits
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-timer.C:
		}
		changed = e.nextChange()
		timer.Reset(time.Until(time.Now().Truncate(courierInterval).Add(courierInterval)))
		commits := e.store.Commits()
		if settled && commits == settledAt {
			continue
		}
		posts, err := e.store.Unsent(ctx)
		if err = cmp.Or(err, e.forward(ctx, posts)); err != nil {
			log.Error("cannot pass answers on", "error", err)
		}
		settled, settledAt = err == nil && len(posts) == 0, commits
	}
}

func (e *Exchange) forward(ctx context.Context, posts []store.OutboxEntry) error {
	e.mu.Lock()
	maps.DeleteFunc(e.waits, func(_ message.ID, w *wait) bool { return !w.live() })
	claimed := maps.Clone(e.waits)
	e.mu.Unlock()

	for _, post := range posts {
		if claimed[post.Message] != nil {
			continue
		}
		question, err := e.store.Message(ctx, post.Message)
		if err != nil {
			return err
		}
		answer := asMessage(post, question)
		if err := e.store.Forward(ctx, post, answer); err != nil {
			return err
		}
	}
	return nil
}

// asMessage makes the turn that reads the answer serve whoever caused the question.
func asMessage(post store.OutboxEntry, question message.Message) message.Message {
	m := message.Message{
		ID: message.NewID(), To: question.Origin.Address, AnswerTo: question.ID, SentAt: time.Now(),
		From: message.Sender{Role: message.Persona, Name: question.To}, Text: post.WholeAnswer(),
		Cause: message.Cause{Serves: question.Parent, Chain: question.Cause.Chain, Hops: question.Cause.Hops + 1},
	}
	switch {
	case post.Kind == store.HopNotice:
		m.From, m.Text, m.Cause.Hops = message.Pantheon, "Notice: "+post.Reason+".", message.MaxHops
	case post.State != message.Answered && post.Reply != "":
		m.Text = post.Spoken()
	case post.Reply == "":
		m.From, m.Text = message.Pantheon, fmt.Sprintf("%s gave no answer (%s): %s.", question.To, post.State, post.Reason)
	}
	return m
}
