package watchdog

import (
	"errors"
	"time"

	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/upkeep"
)

const pruneInterval = time.Hour

// startHousekeeping must come before any bot posts, as the home may have been restored in a new place.
func (d *daemon) startHousekeeping() {
	if err := d.store.MoveOutgoing(d.ctx, d.home.Outgoing()); err != nil {
		d.log.Warn("cannot point waiting posts at this home's files", "error", err)
	}
	d.running.Go(func() {
		for d.ctx.Err() == nil {
			if err := d.prune(time.Now()); err != nil && d.ctx.Err() == nil {
				d.log.Warn("cannot prune old files and records", "error", err)
			}
			select {
			case <-d.ctx.Done():
			case <-time.After(pruneInterval):
			}
		}
	})
}

// prune takes files first: on a full disk, that makes the room which deleting records needs.
func (d *daemon) prune(now time.Time) error {
	settings := d.roster.config.Load()
	keep := store.Retention{Records: settings.Upkeep.KeepRecords, Failures: failingAfter, Bots: map[place.Service][]string{}}
	for _, p := range settings.Personas {
		for _, bot := range p.Bots {
			keep.Bots[bot.Service] = append(keep.Bots[bot.Service], p.Name)
		}
	}
	return errors.Join(upkeep.RemoveOldFiles(d.ctx, d.home, d.store, now, settings.Upkeep.KeepFiles), d.store.Prune(d.ctx, now, keep))
}
