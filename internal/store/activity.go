package store

import (
	"context"
	"encoding/json"
	"time"

	"pantheon/internal/message"
)

// OpenMessage is a message that has not ended, or whose answer has yet to reach the persona that asked.
type OpenMessage struct {
	ID             message.ID
	Persona        string
	State          message.State
	Route          message.Route
	Serves, Parent message.ID
	HasStarted     bool
}

// OpenMessages returns the open messages of all personas.
func (s *Store) OpenMessages(ctx context.Context) ([]OpenMessage, error) {
	// Each part of the union has an index of its own.
	const selectOpen = "SELECT id, persona, state, origin_route, serves, parent, started_at != 0 FROM messages WHERE "
	return collect(ctx, s.db, func(m *OpenMessage) []any {
		return []any{&m.ID, &m.Persona, &m.State, &m.Route, &m.Serves, &m.Parent, &m.HasStarted}
	}, selectOpen+"state = 'queued' UNION ALL "+selectOpen+"state = 'started' UNION ALL "+
		selectOpen+"id IN (SELECT message FROM outbox WHERE NOT sent)")
}

// ServedMessage is a message for which a persona works: who waits for it, where, and since when.
type ServedMessage struct {
	ChatOrigin
	ID        message.ID
	Persona   string
	State     message.State
	From      message.Sender
	Origin    message.Origin
	Overheard bool
	JoinedTo  message.ID
	// StartedAt is when its first turn began.
	StartedAt, RequeuedAt, EndedAt time.Time
}

// ServedMessages returns the messages with these ids. An id that is not stored is left out.
func (s *Store) ServedMessages(ctx context.Context, ids []message.ID) ([]ServedMessage, error) {
	list, _ := json.Marshal(ids) // strings always encode
	fields := func(m *ServedMessage) []any {
		return []any{
			&m.ID, &m.Persona, &m.State, &m.From.Role, &m.From.Name, &m.Origin.Route, &m.Origin.Address, &m.JoinedTo,
			millis{&m.StartedAt}, millis{&m.RequeuedAt}, millis{&m.EndedAt}, &m.ChatID, &m.Asker, &m.Direct, &m.Overheard,
		}
	}
	return collect(ctx, s.db, fields, `SELECT m.id, m.persona, m.state, m.sender_role, m.sender_name, m.origin_route, m.origin_address, m.joined_to,
			m.started_at, m.requeued_at, m.ended_at, coalesce(q.chat_id, ''), coalesce(q.asker, ''), coalesce(q.direct, 0), coalesce(q.overheard, 0)
		FROM messages m LEFT JOIN questions q ON q.message = m.id WHERE m.id IN (SELECT value FROM json_each(?))`, string(list))
}
