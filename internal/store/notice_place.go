package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// PlaceOfOutcome returns where an outcome of a message has been queued for posting since a time. It is zero if none has.
func (s *Store) PlaceOfOutcome(ctx context.Context, id message.ID, since time.Time) (place.Place, error) {
	places, err := collect(ctx, s.db, func(at *place.Place) []any { return []any{textual{at}} },
		"SELECT place FROM sayings WHERE message = ? AND kind IN (?, ?) AND added_at >= ?", id, Reply, Report, since.UnixMilli())
	return cmp.Or(places...), err
}
