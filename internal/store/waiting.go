package store

import (
	"context"

	"pantheon/internal/message"
)

// chatFactColumns selects a message.ChatFacts. The query must have the table messages as m, joined with questions as q.
const chatFactColumns = `m.sender_role, m.origin_route, m.origin_address,
	coalesce(q.asker, ''), coalesce(q.chat_id, ''), coalesce(q.direct, 0), coalesce(q.overheard, 0)`

func chatFactFields(f *message.ChatFacts) []any {
	return []any{&f.Role, &f.Origin.Route, &f.Origin.Address, &f.Asker, &f.ChatID, &f.Direct, &f.Overheard}
}

// Waiting is a queued message.
type Waiting struct {
	ID      message.ID
	Persona string
	message.ChatFacts
}

// AllWaiting returns every persona's queued messages, oldest first.
func (s *Store) AllWaiting(ctx context.Context) ([]Waiting, error) {
	return collect(ctx, s.db, func(w *Waiting) []any { return append(chatFactFields(&w.ChatFacts), &w.ID, &w.Persona) },
		"SELECT "+chatFactColumns+`, m.id, m.persona FROM messages m INDEXED BY messages_queued LEFT JOIN questions q ON q.message = m.id
		WHERE m.state = 'queued' ORDER BY m.seq`)
}

// WithJoined returns a message combined with the text of the messages that have joined its turn.
func (s *Store) WithJoined(ctx context.Context, first message.Message) (message.Message, error) {
	return withJoined(ctx, s.db, first)
}

func withJoined(ctx context.Context, from querier, first message.Message) (message.Message, error) {
	joined, err := collect(ctx, from, messageFields, selectMessages+"WHERE joined_to = ? AND joined_to != '' ORDER BY seq", first.ID)
	return message.Join(first, append([]message.Message{first}, joined...)), err
}
