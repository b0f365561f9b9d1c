package store

import (
	"context"

	"pantheon/internal/chat"
	"pantheon/internal/message"
)

// ProgressPost is a progress message that may be in a chat. Its text is not stored.
type ProgressPost struct {
	chat.Progress
	Persona string
	Message message.ID
	// AfterAnswer is true if it shows the work that goes on after the message's own turn.
	AfterAnswer bool
}

// PutProgressPost records a progress message, or what has been learned of it.
func (s *Store) PutProgressPost(ctx context.Context, post ProgressPost) error {
	return s.transact(ctx, post.Made, func(t *tx) {
		t.exec("REPLACE INTO progress_posts (id, persona, message, after_answer, place, chat_id, added_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
			post.ID, post.Persona, post.Message, post.AfterAnswer, post.Place.String(), post.ChatID, t.now)
	})
}

// DeleteProgressPost forgets a progress message that is no longer in its chat.
func (s *Store) DeleteProgressPost(ctx context.Context, post ProgressPost) error {
	return s.transact(ctx, post.Made, func(t *tx) { t.exec("DELETE FROM progress_posts WHERE id = ?", post.ID) })
}

// ProgressPosts returns the recorded progress messages. One that the service has not confirmed is Unsure.
func (s *Store) ProgressPosts(ctx context.Context) ([]ProgressPost, error) {
	return collect(ctx, s.db, func(p *ProgressPost) []any {
		return []any{&p.ID, &p.Persona, &p.Message, &p.AfterAnswer, textual{&p.Place}, &p.ChatID, &p.Unsure, millis{&p.Made}}
	}, "SELECT id, persona, message, after_answer, place, chat_id, chat_id = '', added_at FROM progress_posts")
}
