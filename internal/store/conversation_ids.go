package store

import (
	"context"
	"time"
)

// ConversationIDs returns the ids of the conversations that hold a persona's threads.
func (s *Store) ConversationIDs(ctx context.Context, persona string) ([]string, error) {
	return collect(ctx, s.db, oneText, "SELECT DISTINCT id FROM conversations WHERE persona = ? AND id != ''", persona)
}

// ForgetConversations unbinds these conversations, so that each of their threads starts a new one.
func (s *Store) ForgetConversations(ctx context.Context, persona string, ids []string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("DELETE FROM conversations WHERE persona = ? AND id IN (SELECT value FROM json_each(?))", persona, nameList(ids))
	})
}
