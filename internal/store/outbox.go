package store

import (
	"context"
	"time"

	"pantheon/internal/message"
)

// OutboxKind says what a post is to its message.
type OutboxKind string

// The kinds of post. A message has any number of Later, and one at most of each other.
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

const selectPosts = "SELECT seq, message, kind, added_at, state, reason, reply, whole, said FROM outbox "

func outboxFields(p *OutboxEntry) []any {
	return []any{&p.Seq, &p.Message, &p.Kind, millis{&p.At}, &p.State, &p.Reason, &p.Reply, &p.Whole, &p.Said}
}

// Notify tells the origin of a chain's first message, once, that the chain was stopped.
func (s *Store) Notify(ctx context.Context, now time.Time, chain message.ID, reason string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.addToOutbox(t.addresseeOf(chain), HopNotice, message.Outcome{State: message.Cancelled, Reason: reason}) {
			t.step(chain, reason)
		}
	})
}

// Unsent returns the posts that have not reached their origin, oldest first.
func (s *Store) Unsent(ctx context.Context) ([]OutboxEntry, error) {
	return collect(ctx, s.db, outboxFields, selectPosts+"WHERE NOT sent ORDER BY seq")
}

// FollowUps returns what came for a message besides its answer.
func (s *Store) FollowUps(ctx context.Context, id message.ID) ([]OutboxEntry, error) {
	return collect(ctx, s.db, outboxFields, selectPosts+"WHERE message = ? AND kind != ? ORDER BY seq", id, Answer)
}

// Forward sends a post by queueing it as a message. The queue's limit does not
// apply, since what is owed is never refused.
func (s *Store) Forward(ctx context.Context, post OutboxEntry, as message.Message) error {
	return s.transact(ctx, as.SentAt, func(t *tx) {
		if t.exec("UPDATE outbox SET sent = 1 WHERE seq = ? AND NOT sent", post.Seq) {
			t.add(as)
			t.step(post.Message, "passed on to "+as.To+" as message "+string(as.ID))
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
