package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/persona"
)

const selectBindings = "SELECT key, id, harness FROM conversations "

func bindingFields(b *persona.Binding) []any { return []any{&b.Thread, &b.Conversation, &b.Harness} }

// BindingOf returns what a conversation is for. It is zero for one that is not known.
func (s *Store) BindingOf(ctx context.Context, name, conversation string) (persona.Binding, error) {
	found, err := collect(ctx, s.db, bindingFields, selectBindings+"WHERE id = ? AND id != '' AND persona = ?", conversation, name)
	return cmp.Or(found...), err
}

// ConversationOf returns a thread's, if it has one.
func (s *Store) ConversationOf(ctx context.Context, name, thread string) (string, error) {
	found, err := collect(ctx, s.db, bindingFields, selectBindings+"WHERE persona = ? AND key = ?", name, thread)
	return cmp.Or(found...).Conversation, err
}

// Unbind has each of a persona's threads start a new conversation.
func (s *Store) Unbind(ctx context.Context, name string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) { t.exec("DELETE FROM conversations WHERE persona = ?", name) })
}
