package alert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/config"
)

const (
	aliveFact     = "alive_at"
	aliveInterval = time.Minute
	longAbsence   = time.Hour
)

// absence is the last time that the watchdog was known to run, and when it found that long ago.
type absence struct {
	aliveAt, backAt time.Time
	running         bool // it was this process that last wrote aliveAt
}

// noteAbsence tells of a long gap. A laptop's sleep is told of only if a job came due in it.
func (a *Alerter) noteAbsence(ctx context.Context, now time.Time, settings *config.Config) error {
	gap, now := &a.absence, now.Round(0)
	if gap.aliveAt.IsZero() {
		stored, err := a.Store.Value(ctx, aliveFact)
		if err != nil {
			return err
		}
		if gap.aliveAt, err = time.Parse(time.RFC3339, stored); err != nil {
			gap.aliveAt = now.Add(-aliveInterval) // no watchdog has run here
		}
	}
	news := ""
	switch away := now.Sub(gap.aliveAt); {
	case away.Abs() < aliveInterval:
		return nil
	case away < longAbsence:
	case gap.backAt.IsZero():
		gap.backAt = now
		return nil
	case now.Sub(gap.backAt) < settings.Upkeep.AlertDelay:
		return nil // the jobs are still being caught up with
	default:
		runs, err := a.Store.RunsDue(ctx, gap.aliveAt, gap.backAt)
		if err != nil {
			return err
		}
		var jobs []string
		for _, run := range runs {
			if job := run.Persona + " " + run.Name; !slices.Contains(jobs, job) {
				jobs = append(jobs, job)
			}
		}
		const layout = "Mon Jan 2 15:04"
		if !gap.running || len(jobs) > 0 {
			news = fmt.Sprintf("Nothing ran from %s to %s.", gap.aliveAt.In(settings.Location).Format(layout), gap.backAt.In(settings.Location).Format(layout))
		}
		if len(jobs) > 0 {
			news += fmt.Sprintf(" These jobs came due, and were run late or skipped: %s.", strings.Join(jobs, ", "))
		}
	}
	if err := a.Store.SetValue(ctx, now, aliveFact, now.Format(time.RFC3339), news); err != nil {
		return err
	}
	*gap = absence{aliveAt: now, running: true}
	return nil
}
