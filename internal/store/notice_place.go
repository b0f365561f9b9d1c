package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// PlaceOfOutcome returns the place of a reply or report for a message that was queued at or after
// since. It is zero if there is no such post.
func (s *Store) PlaceOfOutcome(ctx context.Context, id message.ID, since time.Time) (place.Place, error) {
	places, err := collect(ctx, s.db, func(at *place.Place) []any { return []any{textual{at}} },
		"SELECT place FROM sayings WHERE message = ? AND kind IN (?, ?) AND added_at >= ?", id, Reply, Report, since.UnixMilli())
	return cmp.Or(places...), err
}
