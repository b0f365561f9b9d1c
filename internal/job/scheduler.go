// Package job turns the watchdog's due jobs into messages.
package job

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

const tickInterval = time.Second

// clockSlack is how far the clock may be set back before the jobs follow it.
// Within that, what has run must not run again.
const clockSlack = 48 * time.Hour

// Shell is where a persona's `when` commands run.
type Shell struct {
	Dir string
	Env []string
}

// Scheduler runs the jobs in the store.
type Scheduler struct {
	Store *store.Store
	Log   *slog.Logger
	// Now is the wall clock. Timers stop while a laptop sleeps, so none is ever set for a job.
	Now func() time.Time
	// Shell reports false for a persona that is stopped, whose jobs then wait as in downtime.
	Shell func(persona string) (Shell, bool)

	known struct {
		jobs    []cron.Entry
		commits uint64
		valid   bool
	}
	asking   sync.Map // the jobs whose `when` command is running
	commands sync.WaitGroup
}

type jobKey struct{ persona, name string }

// Run ticks until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	defer s.Wait()
	var trouble string
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(time.Now().Truncate(tickInterval).Add(tickInterval))):
		}
		if err := s.Tick(ctx); err == nil {
			trouble = ""
		} else if err.Error() != trouble && ctx.Err() == nil {
			trouble = err.Error()
			s.Log.Error("cannot run the jobs", "error", err)
		}
	}
}

// Tick deals with every job that is due. One with a `when` command finishes in the background.
func (s *Scheduler) Tick(ctx context.Context) error {
	jobs, err := s.currentJobs(ctx)
	for _, job := range jobs {
		now := s.Now().Round(0)
		if job.LastDue.After(now.Add(clockSlack)) {
			err = errors.Join(err, s.followClock(ctx, job, now))
		}
		if job.Due.After(now) {
			continue
		}
		place, up := s.Shell(job.Persona)
		key := jobKey{job.Persona, job.Name}
		if !up {
			continue
		} else if len(job.When) == 0 {
			err = errors.Join(err, s.advance(ctx, job, place, now))
		} else if _, busy := s.asking.LoadOrStore(key, true); !busy {
			s.commands.Go(func() {
				defer s.asking.Delete(key)
				if err := s.advance(ctx, job, place, now); err != nil && ctx.Err() == nil {
					s.Log.Error("cannot run a job", "persona", job.Persona, "job", job.Name, "error", err)
				}
			})
		}
	}
	return err
}

func (s *Scheduler) currentJobs(ctx context.Context) (_ []cron.Entry, err error) {
	if commits := s.Store.Commits(); !s.known.valid || commits != s.known.commits {
		s.known.jobs, err = s.Store.Jobs(ctx)
		s.known.commits, s.known.valid = commits, err == nil
	}
	return s.known.jobs, err
}

// Wait returns when no `when` command is running.
func (s *Scheduler) Wait() { s.commands.Wait() }

// followClock mends a job that last ran while the clock was far ahead.
func (s *Scheduler) followClock(ctx context.Context, job cron.Entry, now time.Time) error {
	next, err := job.Next(now)
	if err != nil {
		return err
	}
	skip := store.Run{Kind: store.Scheduled, Due: now, Outcome: store.Skipped, Reason: "the clock was set back, so the schedule starts again from here"}
	return s.Store.Advance(ctx, now, job, []store.Run{skip}, next)
}

func (s *Scheduler) advance(ctx context.Context, job cron.Entry, place Shell, now time.Time) error {
	round, err := job.Round(job.Due, now)
	if err != nil {
		return fmt.Errorf("%s's job %s: %w", job.Persona, job.Name, err)
	}
	var runs []store.Run
	for _, due := range round.Missed {
		runs = append(runs, store.Run{Kind: store.Scheduled, Due: due, Outcome: store.Skipped, Reason: "missed in sleep or downtime"})
	}
	if round.More {
		runs[len(runs)-1].Reason += ", as were all until the next entry"
	}
	run := store.Run{Kind: store.Scheduled, Due: round.Due}
	if round.Late && job.SkipMissed {
		run.Outcome, run.Reason = store.Skipped, "missed in sleep or downtime"
	} else {
		if round.Late {
			run.Kind = store.Late
		}
		if run, err = s.prepare(ctx, job.Persona, job.Job, run, place); err != nil {
			return err
		}
	}
	if err := s.Store.Advance(ctx, now, job, append(runs, run), round.Next); err != nil {
		return err
	}
	s.announce(job.Persona, job.Name, run)
	return nil
}

// RunNow runs a job once outside its schedule, without asking its `when` command.
func (s *Scheduler) RunNow(ctx context.Context, persona string, job cron.Job) (store.Run, error) {
	job.When = nil
	run, err := s.prepare(ctx, persona, job, store.Run{Kind: store.Manual, Due: s.Now()}, Shell{})
	if err == nil {
		err = s.Store.AddRun(ctx, persona, job, run)
	}
	if err == nil {
		s.announce(persona, job.Name, run)
	}
	return run, err
}

func (s *Scheduler) announce(persona, name string, run store.Run) {
	if run.Message != "" {
		s.Log.Info("a job is due", "persona", persona, "job", name, "kind", run.Kind, "message", run.Message)
	} else if run.Outcome == message.Failed {
		s.Log.Warn("a job failed", "persona", persona, "job", name, "reason", run.Reason)
	}
}
