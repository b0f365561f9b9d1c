package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/message/place"
	"pantheon/internal/persona"
)

const selectBindings = "SELECT key, id, harness FROM conversations "

func bindingFields(b *persona.Binding) []any { return []any{&b.Thread, &b.Conversation, &b.Harness} }

// BindingOf returns the thread and the harness that a conversation is bound to. It is zero for an unknown conversation.
func (s *Store) BindingOf(ctx context.Context, name, conversation string) (persona.Binding, error) {
	found, err := collect(ctx, s.db, bindingFields, selectBindings+"WHERE id = ? AND id != '' AND persona = ?", conversation, name)
	return cmp.Or(found...), err
}

// ConversationOf returns the id of a thread's conversation, or "" if the thread has none.
func (s *Store) ConversationOf(ctx context.Context, name, thread string) (string, error) {
	found, err := collect(ctx, s.db, bindingFields, selectBindings+"WHERE persona = ? AND key = ?", name, thread)
	return cmp.Or(found...).Conversation, err
}

// Unbind forgets a persona's conversations, so that each of its threads starts a new one.
func (s *Store) Unbind(ctx context.Context, name string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) { t.exec("DELETE FROM conversations WHERE persona = ?", name) })
}

// ConversationKey returns the thread key of a persona's last message from a place, which selects the conversation that
// the message went to. It is empty if there was no such message.
func (s *Store) ConversationKey(ctx context.Context, in place.Place, persona string) (string, error) {
	keys, err := collect(ctx, s.db, oneText, `SELECT m.conversation_key FROM heard h JOIN questions q ON q.batch = h.batch AND q.batch != 0
		JOIN messages m ON m.id = q.message
		WHERE h.seq = (SELECT heard FROM looks WHERE place = ?1 AND persona = ?2) AND m.persona = ?2 AND m.origin_address = ?1`, in.String(), persona)
	return cmp.Or(keys...), err
}
