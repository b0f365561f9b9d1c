package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/store"
)

const (
	aliveKey      = "alive_at"
	aliveInterval = time.Minute
	longAbsence   = time.Hour
)

// absence tracks a gap in which the watchdog did not run. aliveAt is when it was last known to run, and backAt is when it
// noticed a long gap.
type absence struct {
	aliveAt, backAt time.Time
	running         bool // it was this process that last wrote aliveAt
}

// describe returns the notice for a gap, given the job runs that came due in it. The notice is empty if this process
// lived through the gap, as in a laptop's sleep, and no job came due.
func (gap *absence) describe(runs []store.Run, zone *time.Location) string {
	var jobs []string
	for _, run := range runs {
		if job := run.Persona + " " + run.Name; !slices.Contains(jobs, job) {
			jobs = append(jobs, job)
		}
	}
	if gap.running && len(jobs) == 0 {
		return ""
	}
	const layout = "Mon Jan 2 15:04"
	notice := fmt.Sprintf("Nothing ran from %s to %s.", gap.aliveAt.In(zone).Format(layout), gap.backAt.In(zone).Format(layout))
	if len(jobs) > 0 {
		notice += fmt.Sprintf(" These jobs came due, and were run late or skipped: %s. `!jobs` shows their next runs.", strings.Join(jobs, ", "))
	}
	return notice
}

// reportAbsence records that the watchdog is alive, and tells the owner about a long gap.
func (a *Alerter) reportAbsence(ctx context.Context, now time.Time, settings *config.Config) error {
	gap := &a.absence
	now = now.Round(0) // compare wall-clock times, which include a sleep
	if gap.aliveAt.IsZero() {
		stored, err := a.Store.Value(ctx, aliveKey)
		if err != nil {
			return err
		}
		gap.aliveAt, err = time.Parse(time.RFC3339, stored)
		if err != nil {
			gap.aliveAt = now.Add(-aliveInterval) // no watchdog has run here
		}
	}
	notice := ""
	away := now.Sub(gap.aliveAt)
	if away.Abs() < aliveInterval {
		return nil
	}
	if away >= longAbsence {
		if gap.backAt.IsZero() {
			gap.backAt = now
			return nil
		}
		if now.Sub(gap.backAt) < settings.Upkeep.AlertDelay {
			return nil // the scheduler is still catching up on missed jobs
		}
		runs, err := a.Store.RunsDue(ctx, gap.aliveAt, gap.backAt)
		if err != nil {
			return err
		}
		notice = gap.describe(runs, settings.Location)
	}
	if err := a.Store.SetValue(ctx, now, aliveKey, now.Format(time.RFC3339), notice); err != nil {
		return err
	}
	*gap = absence{aliveAt: now, running: true}
	return nil
}
