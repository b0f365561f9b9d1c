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
	forwardInterval = time.Second
	// reconnectWait gives the waiters of the previous watchdog time to connect to this one.
	reconnectWait = 2 * time.Second
)

// Run turns the answers that no waiter takes into messages, until ctx ends.
func (e *Exchange) Run(ctx context.Context, log *slog.Logger) {
	timer := time.NewTimer(reconnectWait)
	defer timer.Stop()
	var changed <-chan struct{}
	// While the outbox was last seen empty and nothing has been committed since, it is not read again.
	wasEmpty := false
	var lastCommits uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-timer.C:
		}
		changed = e.nextChange()
		timer.Reset(time.Until(time.Now().Truncate(forwardInterval).Add(forwardInterval)))
		commits := e.store.Commits()
		if wasEmpty && commits == lastCommits {
			continue
		}
		entries, err := e.store.Unsent(ctx)
		err = cmp.Or(err, e.forward(ctx, entries))
		if err != nil {
			log.Error("cannot pass answers on", "error", err)
		}
		wasEmpty = err == nil && len(entries) == 0
		lastCommits = commits
	}
}

// forward queues each entry as a message to the persona that asked, unless a waiter has claimed it.
func (e *Exchange) forward(ctx context.Context, entries []store.OutboxEntry) error {
	e.mu.Lock()
	maps.DeleteFunc(e.waits, func(_ message.ID, w *wait) bool { return !w.live() })
	claimed := maps.Clone(e.waits)
	e.mu.Unlock()

	for _, entry := range entries {
		if claimed[entry.Message] != nil {
			continue
		}
		question, err := e.store.Message(ctx, entry.Message)
		if err != nil {
			return err
		}
		answer := asMessage(entry, question)
		if err := e.store.Forward(ctx, entry, answer); err != nil {
			return err
		}
	}
	return nil
}

// asMessage turns an outbox entry into a message to the persona that asked.
// The turn that reads it serves the message that led to the question.
func asMessage(entry store.OutboxEntry, question message.Message) message.Message {
	m := message.Message{
		ID:       message.NewID(),
		To:       question.Origin.Address,
		AnswerTo: question.ID,
		SentAt:   time.Now(),
		From:     message.Sender{Role: message.Persona, Name: question.To},
		Text:     entry.WholeAnswer(),
		Cause:    message.Cause{Serves: question.Parent, Chain: question.Cause.Chain, Hops: question.Cause.Hops + 1},
	}
	switch {
	case entry.Kind == store.HopNotice:
		m.From = message.Pantheon
		m.Text = "Notice: " + entry.Reason + "."
		m.Cause.Hops = message.MaxHops
	case entry.State != message.Answered && entry.Reply != "":
		m.Text = entry.Spoken()
	case entry.Reply == "":
		m.From = message.Pantheon
		m.Text = fmt.Sprintf("%s gave no answer (%s): %s.", question.To, entry.State, entry.Reason)
	}
	return m
}
