package store

import (
	"context"
	"time"

	"pantheon/internal/message"
)

// OutboxKind says how an outbox entry relates to its message.
type OutboxKind string

// The kinds of outbox entry. A message may have any number of Later entries, and at most one of each other kind.
const (
	Answer    OutboxKind = "answer"
	Later     OutboxKind = "later"
	HopNotice OutboxKind = "hop_limit"
)

// OutboxEntry is an outbox row: something that is owed to a message's origin.
type OutboxEntry struct {
	Seq     int64      `json:"-"`
	Message message.ID `json:"-"`
	Kind    OutboxKind `json:"kind"`
	At      time.Time  `json:"at"`
	message.Outcome
}

const selectOutbox = "SELECT seq, message, kind, added_at, state, reason, reply, whole, said FROM outbox "

func outboxFields(entry *OutboxEntry) []any {
	return []any{&entry.Seq, &entry.Message, &entry.Kind, millis{&entry.At}, &entry.State, &entry.Reason, &entry.Reply, &entry.Whole, &entry.Said}
}

// Notify tells the origin of a chain's first message, once, that the chain was stopped.
func (s *Store) Notify(ctx context.Context, now time.Time, chain message.ID, reason string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.addToOutbox(t.addresseeOf(chain), HopNotice, message.Outcome{State: message.Cancelled, Reason: reason}) {
			t.step(chain, reason)
		}
	})
}

// Unsent returns the outbox entries that have not reached their origin, oldest first.
func (s *Store) Unsent(ctx context.Context) ([]OutboxEntry, error) {
	return collect(ctx, s.db, outboxFields, selectOutbox+"WHERE NOT sent ORDER BY seq")
}

// FollowUps returns a message's outbox entries other than its answer.
func (s *Store) FollowUps(ctx context.Context, id message.ID) ([]OutboxEntry, error) {
	return collect(ctx, s.db, outboxFields, selectOutbox+"WHERE message = ? AND kind != ? ORDER BY seq", id, Answer)
}

// Forward delivers an outbox entry by queueing it as the message m. The queue's limit does not
// apply, because an answer that is owed must never be refused.
func (s *Store) Forward(ctx context.Context, entry OutboxEntry, m message.Message) error {
	return s.transact(ctx, m.SentAt, func(t *tx) {
		if t.exec("UPDATE outbox SET sent = 1 WHERE seq = ? AND NOT sent", entry.Seq) {
			t.add(m)
			t.step(entry.Message, "passed on to "+m.To+" as message "+string(m.ID))
		}
	})
}

// Ack records that a waiter has a message's answer.
func (s *Store) Ack(ctx context.Context, now time.Time, id message.ID) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.exec("UPDATE outbox SET sent = 1 WHERE message = ? AND kind = ? AND NOT sent", id, Answer) {
			t.step(id, "its waiter has the result")
		}
	})
}
