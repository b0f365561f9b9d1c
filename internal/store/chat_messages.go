package store

import (
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// OpenChatMessage is a message from a chat that does not have its final reaction yet.
type OpenChatMessage struct {
	Message message.ID
	Persona string
	Place   place.Place
	ChatID  string
	Asker   string
	// WaitingSince is when the message was last queued.
	WaitingSince time.Time
	Shown, Due   chat.Reaction
	// Noticed is true once the sender has been told why the message is waiting.
	Noticed bool
}

// OpenChatMessages returns the open chat messages, oldest first.
func (s *Store) OpenChatMessages(ctx context.Context) ([]OpenChatMessage, error) {
	type row struct {
		OpenChatMessage
		state  message.State
		answer OutboundState // of the first post of its answer, if there is one
	}
	fields := func(r *row) []any {
		return []any{&r.Message, &r.Persona, textual{&r.Place}, &r.ChatID, &r.Asker, millis{&r.WaitingSince}, &r.Shown, &r.Noticed, &r.state, &r.answer}
	}
	rows, err := collect(ctx, s.db, fields, `SELECT m.id, m.persona, m.origin_address, q.chat_id, q.asker, max(q.queued_at, m.requeued_at), q.sign, q.noticed, m.state,
			coalesce((SELECT state FROM sayings WHERE message = m.id AND kind = ? ORDER BY seq LIMIT 1), '')
		FROM questions q JOIN messages m ON m.id = q.message WHERE NOT q.settled ORDER BY q.queued_at`, Reply)
	var open []OpenChatMessage
	for _, r := range rows {
		r.Due = reactionFor(r.state, r.answer)
		open = append(open, r.OpenChatMessage)
	}
	return open, err
}

// reactionFor returns the reaction that a message should show. It is Done only once the answer has been posted.
func reactionFor(state message.State, answer OutboundState) chat.Reaction {
	switch {
	case state == message.Queued:
		return chat.Queued
	case state == message.Started, state == message.Answered && answer == Pending:
		return chat.Working
	case state == message.Answered && answer == Posted:
		return chat.Done
	case state == message.Answered && answer == "":
		return chat.Quiet
	}
	return chat.Failed
}

// MarkReaction records the reaction that a message now shows.
func (s *Store) MarkReaction(ctx context.Context, id message.ID, reaction chat.Reaction) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("UPDATE questions SET sign = ?, settled = ? WHERE message = ?", reaction, reaction.Final(), id)
	})
}

// Explain records that the sender of some messages knows why those are waiting, and queues the notices that say so.
func (s *Store) Explain(ctx context.Context, now time.Time, waiting []message.ID, notices ...OutboundPost) error {
	return s.transact(ctx, now, func(t *tx) {
		for _, id := range waiting {
			t.exec("UPDATE questions SET noticed = 1 WHERE message = ?", id)
		}
		for _, notice := range notices {
			t.enqueuePost(notice)
		}
	})
}

// Exchange is a direct message to a persona, and what became of it and of its answer.
type Exchange struct {
	State  message.State
	Reason string
	Answer OutboundState // empty while there is none
	// Refusal is why the answer was not posted.
	Refusal string
}

// Exchanges returns a persona's exchanges on a service that began after since, oldest first.
func (s *Store) Exchanges(ctx context.Context, service place.Service, persona string, since time.Time) ([]Exchange, error) {
	return collect(ctx, s.db, func(e *Exchange) []any { return []any{&e.State, &e.Reason, &e.Answer, &e.Refusal} },
		`SELECT m.state, m.reason, coalesce(s.state, ''), coalesce(s.reason, '') FROM questions q JOIN messages m ON m.id = q.message
		LEFT JOIN sayings s ON s.message = m.id AND s.kind = ?
		WHERE m.persona = ? AND q.direct AND q.chat_id != '' AND q.queued_at > ? AND m.origin_address LIKE ? || ':%' ORDER BY m.seq`,
		Reply, persona, since.UnixMilli(), service)
}
