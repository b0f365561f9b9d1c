package store

import (
	"context"
	"time"
)

// DetachPictures stores a pending post's text without its pictures, and queues a post for each picture, in one transaction.
func (s *Store) DetachPictures(ctx context.Context, now time.Time, post OutboundPost, pictures []OutboundPost) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("UPDATE sayings SET text = ? WHERE id = ?", post.Text, post.ID)
		for _, picture := range pictures {
			t.enqueuePost(picture)
		}
	})
}

// AttachText gives a pending post the file that has its whole text, and the shorter text that is to be posted.
func (s *Store) AttachText(ctx context.Context, now time.Time, post OutboundPost) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("UPDATE sayings SET text = ?, file = ? WHERE id = ?", post.Text, post.File, post.ID)
	})
}
