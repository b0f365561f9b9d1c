// Package job has the rules for adding, changing and listing jobs, and the scheduler that turns due jobs into messages.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

const tickInterval = time.Second

const pausedReason = "the job was paused, here and at each due time of this day until the next entry"

// clockSlack is how far the clock may be set back before the jobs follow it.
// Within the slack they keep their due times, so that what has run does not run again.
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

	// cache holds the stored jobs, and the store's count of commits when they were read.
	cache struct {
		jobs    []cron.Entry
		commits uint64
		valid   bool
	}
	whenRunning sync.Map // the jobs whose `when` command is running
	commands    sync.WaitGroup
}

type jobKey struct{ persona, name string }

// Run ticks until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	defer s.Wait()
	var lastError string
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(time.Now().Truncate(tickInterval).Add(tickInterval))):
		}
		err := s.Tick(ctx)
		if err == nil {
			lastError = ""
		} else if err.Error() != lastError && ctx.Err() == nil {
			lastError = err.Error()
			s.Log.Error("cannot run the jobs", "error", err)
		}
	}
}

// Tick handles every job that is due. A job with a `when` command finishes in the background.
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
		shell, up := s.Shell(job.Persona)
		if !up {
			continue
		}
		if len(job.When) == 0 {
			err = errors.Join(err, s.advance(ctx, job, shell, now))
		} else {
			s.advanceInBackground(ctx, job, shell, now)
		}
	}
	return err
}

// advanceInBackground advances a job in a goroutine, unless its `when` command is still running from an earlier tick.
func (s *Scheduler) advanceInBackground(ctx context.Context, job cron.Entry, shell Shell, now time.Time) {
	key := jobKey{job.Persona, job.Name}
	if _, busy := s.whenRunning.LoadOrStore(key, true); busy {
		return
	}
	s.commands.Go(func() {
		defer s.whenRunning.Delete(key)
		// The job may have been read just before its previous command ended. The store would then drop this run, and with it
		// output that the command may print only once.
		isCurrent, err := s.Store.IsCurrent(ctx, job)
		if isCurrent {
			err = s.advance(ctx, job, shell, now)
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Error("cannot run a job", "persona", job.Persona, "job", job.Name, "error", err)
		}
	})
}

// currentJobs returns the stored jobs. It reads them again only after a commit or a failed read.
func (s *Scheduler) currentJobs(ctx context.Context) ([]cron.Entry, error) {
	commits := s.Store.Commits()
	if s.cache.valid && commits == s.cache.commits {
		return s.cache.jobs, nil
	}
	jobs, err := s.Store.Jobs(ctx)
	s.cache.jobs = jobs
	s.cache.commits = commits
	s.cache.valid = err == nil
	return jobs, err
}

// Wait returns when no `when` command is running.
func (s *Scheduler) Wait() { s.commands.Wait() }

// followClock restarts the schedule of a job that last ran while the clock was far ahead.
func (s *Scheduler) followClock(ctx context.Context, job cron.Entry, now time.Time) error {
	next, err := job.Next(now)
	if err != nil {
		return err
	}
	skip := store.Run{
		Kind:    store.Scheduled,
		Due:     now,
		Outcome: store.Skipped,
		Reason:  "the clock was set back, so the schedule starts again from here",
	}
	return s.Store.Advance(ctx, now, job, []store.Run{skip}, now, next)
}

// advance records a due job's missed runs and its latest run, and moves the job to its next due time.
func (s *Scheduler) advance(ctx context.Context, job cron.Entry, shell Shell, now time.Time) error {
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
	switch {
	case job.Pause.Covers(round.Due):
		run.Outcome = store.Skipped
		run.Reason = pausedReason
	case round.Late && job.SkipMissed:
		run.Outcome = store.Skipped
		run.Reason = "missed in sleep or downtime"
	default:
		if round.Late {
			run.Kind = store.Late
		}
		run, err = s.prepare(ctx, job.Persona, job.Job, run, shell)
		if err != nil {
			return err
		}
	}
	runs, err = s.withPause(ctx, job, append(runs, run), round.More)
	if err != nil {
		return err
	}
	if run.Quoted != "" {
		job, round.Next, err = s.followEdit(ctx, job, round.Next)
		if err != nil {
			return err
		}
	}
	if err := s.Store.Advance(ctx, now, job, runs, round.Due, round.Next); err != nil {
		return err
	}
	s.logRun(job.Persona, job.Name, run)
	return nil
}

// followEdit returns a job as it is stored now, and its next due time. Otherwise the store would drop a run whose job
// was edited while its `when` command ran, and the command may not print the same output again.
func (s *Scheduler) followEdit(ctx context.Context, job cron.Entry, next time.Time) (cron.Entry, time.Time, error) {
	stored, err := s.Store.Jobs(ctx)
	at := slices.IndexFunc(stored, func(entry cron.Entry) bool { return entry.Persona == job.Persona && entry.Name == job.Name })
	if at < 0 {
		return job, next, err
	}
	if !stored[at].Due.Equal(job.Due) {
		next = stored[at].Due
	}
	return stored[at], next, nil
}

// withPause marks the runs that a pause covers as paused. It keeps one entry for each day's paused due
// times in a row, so that a job which is due each minute does not fill the history. hasGap is true if
// due times are left out before the last run.
func (s *Scheduler) withPause(ctx context.Context, job cron.Entry, runs []store.Run, hasGap bool) ([]store.Run, error) {
	if !job.Pause.Covers(runs[0].Due) {
		return runs, nil
	}
	zone, zoneErr := cron.Zone(job.Timezone)
	last, err := s.Store.LastEntry(ctx, job.Persona, job.Job)
	if err := cmp.Or(zoneErr, err); err != nil {
		return nil, err
	}
	day := func(run store.Run) string { return run.Due.In(zone).Format(time.DateOnly) }
	var entries []store.Run
	for i, run := range runs {
		if job.Pause.Covers(run.Due) {
			run.Reason = pausedReason
		}
		if run.Reason == pausedReason && hasGap && i == len(runs)-2 {
			run.Reason = "the job was paused, and no due time ran until the next entry"
		}
		isRecorded := run.Reason == pausedReason && last.Reason == pausedReason && day(run) == day(last)
		if !isRecorded {
			entries = append(entries, run)
		}
		last = run
	}
	return entries, nil
}

// RunNow runs a job once outside its schedule, even if it is paused. Its `when` command runs only for the sake of its output.
func (s *Scheduler) RunNow(ctx context.Context, persona string, job cron.Job) (store.Run, error) {
	shell, up := s.Shell(persona)
	if !job.WhenOutput {
		job.When = nil
	} else if !up {
		return store.Run{}, fmt.Errorf("%s needs the output of its when command, which does not run while %s is stopped", job.Name, persona)
	}
	if job.WhenOutput {
		key := jobKey{persona, job.Name}
		if _, busy := s.whenRunning.LoadOrStore(key, true); busy {
			return store.Run{}, fmt.Errorf("%s's when command is running now, and its news will come in that run", job.Name)
		}
		defer s.whenRunning.Delete(key)
	}
	run, err := s.prepare(ctx, persona, job, store.Run{Kind: store.Manual, Due: s.Now()}, shell)
	if err != nil {
		return run, err
	}
	if err := s.Store.AddRun(ctx, persona, job, run); err != nil {
		return run, err
	}
	s.logRun(persona, job.Name, run)
	return run, nil
}

func (s *Scheduler) logRun(persona, name string, run store.Run) {
	if run.Message != "" {
		s.Log.Info("a job is due", "persona", persona, "job", name, "kind", run.Kind, "message", run.Message)
	} else if run.Outcome == message.Failed {
		s.Log.Warn("a job failed", "persona", persona, "job", name, "reason", run.Reason)
	}
}
