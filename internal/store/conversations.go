package store

import (
	"cmp"
	"context"
	"time"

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
