package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/message"
)

// Delegation is a message from one persona to another that is answered to a person.
type Delegation struct {
	ChatMessage
	Direct bool
	// Owns, if set, is the thread that its receiver owns from now on.
	Owns    string
	Notices []OutboundPost
}

// Delegate carries one out, all or nothing, and only once for a source key.
func (s *Store) Delegate(ctx context.Context, now time.Time, h Delegation) error {
	return s.transact(ctx, now, func(t *tx) {
		if !t.add(h.Message) {
			return
		}
		if t.overfull(h.To) {
			t.err = ErrQueueFull
		}
		t.step(h.Parent, "handed to "+h.To+" as message "+string(h.ID))
		if h.Origin.Route == message.ToChat {
			t.addChatMessage(h.ChatMessage, h.Direct)
		}
		if h.Owns != "" || h.Direct {
			// A delegate gets the context that was written for it, in place of the thread.
			t.exec("REPLACE INTO looks (place, persona, at, heard) SELECT ?, ?, ?, coalesce(max(seq), 1) FROM heard", h.Origin.Address, h.To, now.UnixMicro())
		}
		if h.Owns != "" {
			t.exec("REPLACE INTO threads (place, owner, at) VALUES (?, ?, ?)", h.Owns, h.To, now.UnixMicro())
		}
		for _, notice := range h.Notices {
			t.enqueuePost(notice)
		}
	})
}

func (t *tx) addChatMessage(q ChatMessage, direct bool) {
	t.exec("INSERT INTO questions (message, chat_id, asker, overheard, queued_at, settled, direct) VALUES (?1, ?2, ?3, ?4, ?5, ?4, ?6)",
		q.ID, q.ChatID, q.Asker, q.Overheard, t.now, direct)
}

// ChatOrigin is who asked a message in a chat, and how. It is zero for any other message.
type ChatOrigin struct {
	ChatID, Asker string
	Direct        bool
}

// ChatOrigin returns that of one message.
func (s *Store) ChatOrigin(ctx context.Context, id message.ID) (ChatOrigin, error) {
	found, err := collect(ctx, s.db, func(a *ChatOrigin) []any { return []any{&a.ChatID, &a.Asker, &a.Direct} },
		"SELECT chat_id, asker, direct FROM questions WHERE message = ?", id)
	return cmp.Or(found...), err
}

// ChainLength counts the personas' questions in a chain.
func (s *Store) ChainLength(ctx context.Context, chain message.ID) (int, error) {
	counts, err := collect(ctx, s.db, func(n *int) []any { return []any{n} },
		"SELECT count(*) FROM messages WHERE chain = ? AND sender_role = ? AND answer_to = ''", chain, message.Persona)
	return cmp.Or(counts...), err
}
