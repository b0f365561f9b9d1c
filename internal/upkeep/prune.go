package upkeep

import (
	"context"
	"errors"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// Prune removes old files and records. It keeps each job's latest failures, up to keepFailures.
// Files go first: on a full disk, that makes the room which deleting records needs.
func Prune(ctx context.Context, h home.Home, db *store.Store, now time.Time, settings *config.Config, keepFailures int) error {
	keep := store.Retention{Records: settings.Upkeep.KeepRecords, Failures: keepFailures, Bots: map[place.Service][]string{}}
	for _, p := range settings.Personas {
		for _, bot := range p.Bots {
			keep.Bots[bot.Service] = append(keep.Bots[bot.Service], p.Name)
		}
	}
	return errors.Join(RemoveOldFiles(ctx, h, db, now, settings.Upkeep.KeepFiles), db.Prune(ctx, now, keep))
}
