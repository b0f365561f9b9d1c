package watchdog

import (
	"context"
	"sync"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/store"
)

// meterInterval is how long tokens may go uncounted while nobody asks for the status.
const meterInterval = 10 * time.Second

// meter is the last count of a persona's usage.
type meter struct {
	sync.Mutex
	transcript string
	usage      control.Usage
	at         time.Time
}

// holds reports whether the count was made today and well into the present rest, when all was written.
func (m *meter) holds(restingSince, now time.Time) bool {
	const written = 5 * time.Second
	return !restingSince.IsZero() && m.at.Sub(restingSince) > written && m.at.Format(time.DateOnly) == now.Format(time.DateOnly)
}

// usage counts what is new in a persona's transcripts. It runs outside the loop, as a long one takes a while.
func (l *loop) usage(ctx context.Context, zone *time.Location) (usage control.Usage, err error) {
	l.meter.Lock()
	defer l.meter.Unlock()
	db, report, now := l.daemon.store, l.published.Load(), time.Now().In(zone)
	if l.meter.holds(report.restingSince, now) {
		return l.meter.usage, nil
	}
	// The last replies of a conversation that has just been left are counted too.
	for _, transcript := range []string{l.meter.transcript, report.transcript} {
		if transcript == "" || report.kind == nil {
			continue
		}
		for i, path := range report.kind.Transcripts(transcript) {
			reading, err := db.Reading(ctx, path)
			if err != nil {
				return usage, err
			}
			if replies, next := report.kind.Spent(path, reading.Bookmark); len(replies) > 0 {
				reading = store.Reading{Bookmark: next, Last: replies[len(replies)-1]}
				if err := db.Count(ctx, l.name, path, reading, replies, zone); err != nil {
					return usage, err
				}
			}
			if i == 0 && transcript == report.transcript {
				usage.ContextTokens, usage.ContextPercent = reading.Last.Tokens, 100*reading.Last.Tokens/max(reading.Last.Window, 1)
			}
		}
	}
	l.meter.transcript = report.transcript
	if usage.Turns, usage.Tokens, err = db.Today(ctx, l.name, now); err == nil {
		l.meter.usage, l.meter.at = usage, now
	}
	return usage, err
}

// countTokens runs until the daemon stops.
func (d *daemon) countTokens() {
	for d.pause(meterInterval) {
		for _, l := range d.allLoops() {
			_, _ = l.usage(d.ctx, d.roster.config.Load().Location) // the next round reads from the same bookmark
		}
	}
}
