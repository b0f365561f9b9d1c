package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/message"
)

// The errors that callers tell apart.
var (
	ErrNotFound  = errors.New("there is no such message")
	ErrQueueFull = fmt.Errorf("the queue is at its limit of %d messages", message.MaxQueued)
)

const selectMessages = `SELECT id, source_key, persona, state, sender_role, sender_name, origin_route, origin_address,
	serves, chain, hops, parent, answer_to, sent_at, retry, crashes, reason, reply, whole, said, note, quoted, context, conversation_key, scope, delegated, text FROM messages `

func messageFields(m *message.Message) []any {
	return []any{
		&m.ID, &m.SourceKey, &m.To, &m.State, &m.From.Role, &m.From.Name, &m.Origin.Route, &m.Origin.Address,
		&m.Cause.Serves, &m.Cause.Chain, &m.Cause.Hops, &m.Parent, &m.AnswerTo, millis{&m.SentAt},
		&m.Retry, &m.Crashes, &m.Reason, &m.Reply, &m.Whole, &m.Said, &m.Note, &m.Quoted, &m.Context, &m.Thread, &m.Scope, &m.Delegated, &m.Text,
	}
}

// Step is one thing that happened to a message.
type Step struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Add queues a message and returns its id. If its source key is known, it
// returns the id of the message that has it.
func (s *Store) Add(ctx context.Context, m message.Message) (message.ID, error) {
	id := m.ID
	err := s.transact(ctx, m.SentAt, func(t *tx) {
		if !t.add(m) {
			t.err = cmp.Or(t.err, t.sql.QueryRowContext(t.ctx, "SELECT id FROM messages WHERE source_key = ?", m.SourceKey).Scan(&id))
			return
		}
		if t.queueOverLimit(m.To) {
			t.err = ErrQueueFull
		}
	})
	return id, err
}

func (t *tx) queueOverLimit(persona string) bool {
	var queued int
	row := t.sql.QueryRowContext(t.ctx, "SELECT count(*) FROM messages WHERE persona = ? AND state = 'queued'", persona)
	t.err = cmp.Or(t.err, row.Scan(&queued))
	return queued > message.MaxQueued
}

// add queues a message, and reports whether its source key is new.
func (t *tx) add(m message.Message) bool {
	if continued := m.Continues(); continued != "" {
		// If that message has been pruned, this one keeps its own thread and scope.
		_ = t.sql.QueryRowContext(t.ctx, "SELECT conversation_key, scope FROM messages WHERE id = ?", continued).Scan(&m.Thread, &m.Scope)
	}
	added := t.exec(`INSERT INTO messages (id, source_key, persona, state, sender_role, sender_name, origin_route,
		origin_address, serves, chain, hops, parent, answer_to, sent_at, note, quoted, context, conversation_key, scope, delegated, awaited, text)
		VALUES (?, ?, ?, 'queued', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (source_key) DO NOTHING`,
		m.ID, cmp.Or(m.SourceKey, "id:"+string(m.ID)), m.To, m.From.Role, m.From.Name, m.Origin.Route, m.Origin.Address,
		m.Cause.Serves, m.Cause.Chain, m.Cause.Hops, m.Parent, m.AnswerTo, m.SentAt.UnixMilli(),
		m.Note, m.Quoted, m.Context, m.Thread, m.Scope, m.Delegated, m.IsAwaited, m.Text)
	if added {
		t.change.Queued = withName(t.change.Queued, m.To)
		t.touch(m.To)
		t.step(m.ID, "queued")
	}
	return added
}

func (t *tx) step(id message.ID, text string) {
	t.exec("INSERT INTO steps (message, at, text) SELECT id, ?, ? FROM messages WHERE id = ?", t.now, text, id)
}

// Message returns one message.
func (s *Store) Message(ctx context.Context, id message.ID) (message.Message, error) {
	found, err := collect(ctx, s.db, messageFields, selectMessages+"WHERE id = ?", id)
	if err != nil || len(found) == 0 {
		return message.Message{}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// Latest returns the last limit messages, or all if limit is 0, oldest first.
// With a persona's name it returns only those to that persona.
func (s *Store) Latest(ctx context.Context, to string, limit int) ([]message.Message, error) {
	latest, err := collect(ctx, s.db, messageFields, selectMessages+"WHERE ?1 IN ('', persona) ORDER BY seq DESC LIMIT ?2", to, cmp.Or(limit, -1))
	slices.Reverse(latest)
	return latest, err
}

// Steps returns a message's history.
func (s *Store) Steps(ctx context.Context, id message.ID) ([]Step, error) {
	return collect(ctx, s.db, func(step *Step) []any { return []any{millis{&step.At}, &step.Text} },
		"SELECT at, text FROM steps WHERE message = ? ORDER BY seq", id)
}

// QueueLengths counts each persona's queued messages.
func (s *Store) QueueLengths(ctx context.Context) (map[string]int, error) {
	type queue struct {
		persona string
		length  int
	}
	queues, err := collect(ctx, s.db, func(q *queue) []any { return []any{&q.persona, &q.length} },
		"SELECT persona, count(*) FROM messages WHERE state = 'queued' GROUP BY persona")
	lengths := map[string]int{}
	for _, q := range queues {
		lengths[q.persona] = q.length
	}
	return lengths, err
}
