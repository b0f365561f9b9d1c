package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/message"
)

// Delegation is a message from one persona to another whose answer goes to a person.
type Delegation struct {
	ChatMessage
	Direct bool
	// Owns, if set, is a thread that the receiving persona owns from now on.
	Owns    string
	Notices []OutboundPost
}

// Delegate stores a delegation in one transaction. It does nothing if the source key is already known.
func (s *Store) Delegate(ctx context.Context, now time.Time, delegation Delegation) error {
	return s.transact(ctx, now, func(t *tx) {
		if !t.add(delegation.Message) {
			return
		}
		if t.queueOverLimit(delegation.To) {
			t.err = ErrQueueFull
		}
		t.step(delegation.Parent, "handed to "+delegation.To+" as message "+string(delegation.ID))
		if delegation.Origin.Route == message.ToChat {
			t.addChatMessage(delegation.ChatMessage, delegation.Direct)
		}
		if delegation.Owns != "" || delegation.Direct {
			// The thread is marked as read, because the delegation carries what was said there.
			t.exec("REPLACE INTO looks (place, persona, at, heard) SELECT ?, ?, ?, coalesce(max(seq), 1) FROM heard", delegation.Origin.Address, delegation.To, now.UnixMicro())
		}
		if delegation.Owns != "" {
			t.exec("REPLACE INTO threads (place, owner, at) VALUES (?, ?, ?)", delegation.Owns, delegation.To, now.UnixMicro())
		}
		for _, notice := range delegation.Notices {
			t.enqueuePost(notice)
		}
	})
}

func (t *tx) addChatMessage(m ChatMessage, direct bool) {
	t.exec("INSERT INTO questions (message, chat_id, asker, overheard, queued_at, settled, direct, batch) VALUES (?1, ?2, ?3, ?4, ?5, ?4, ?6, ?7)",
		m.ID, m.ChatID, m.Asker, m.Overheard, t.now, direct, m.batch)
}

// ChatOrigin says who sent a message in a chat, and whether it was a direct message.
type ChatOrigin struct {
	ChatID, Asker string
	Direct        bool
}

// ChatOrigin returns the chat origin of a message. It is zero for a message that did not come from a chat.
func (s *Store) ChatOrigin(ctx context.Context, id message.ID) (ChatOrigin, error) {
	found, err := collect(ctx, s.db, func(origin *ChatOrigin) []any {
		return []any{&origin.ChatID, &origin.Asker, &origin.Direct}
	},
		"SELECT chat_id, asker, direct FROM questions WHERE message = ?", id)
	return cmp.Or(found...), err
}

// ChatKeys returns the keys of the chat messages that a message, and those that have joined its turn, were made from.
func (s *Store) ChatKeys(ctx context.Context, id message.ID) ([]string, error) {
	return collect(ctx, s.db, oneText, `SELECT h.key FROM questions q JOIN heard h ON h.seq = q.batch
		WHERE q.message IN (SELECT ?1 UNION SELECT id FROM messages WHERE joined_to = ?1 AND joined_to != '')`, id)
}

// ChainLength counts the messages that personas have sent in a chain, leaving out their answers.
func (s *Store) ChainLength(ctx context.Context, chain message.ID) (int, error) {
	counts, err := collect(ctx, s.db, func(n *int) []any { return []any{n} },
		"SELECT count(*) FROM messages WHERE chain = ? AND sender_role = ? AND answer_to = ''", chain, message.Persona)
	return cmp.Or(counts...), err
}
