package supervisor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/job"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// AddJob makes a job that the watchdog runs.
func (s *Supervisor) AddJob(ctx context.Context, request control.NewJob, by job.Asker) (cron.Entry, error) {
	l, err := s.configuredLoop(request.Persona)
	if err != nil {
		return cron.Entry{}, err
	}
	return ask(ctx, l, addJobRequest{job: request, by: by})
}

type addJobRequest struct {
	job control.NewJob
	by  job.Asker
}

func (r addJobRequest) perform(ctx context.Context, l *loop) (cron.Entry, error) {
	existing, err := l.jobs(ctx)
	if err != nil {
		return cron.Entry{}, err
	}
	if r.by.IsPersona && r.job.Schedule != "" && l.State.IsInFreshRun() {
		return cron.Entry{}, control.UsageError(errors.New(agent.NoJobsInFreshRun))
	}
	if r.by.IsPersona {
		r.by.HarnessTurn = l.State.HarnessTurn()
	}
	entry, isChanged, err := job.Add(existing, r.job, r.by, l.desired.persona, l.now())
	if err != nil || !isChanged {
		return entry, control.UsageError(err)
	}
	l.desired.jobs.OtherNames = job.NamesOutsideSession(append(existing, entry))
	l.jobsChanged.Store(true)
	return entry, l.db.PutJob(ctx, entry)
}

// ChangeJob pauses, resumes or edits one of a persona's jobs, and returns it as it then is.
func (s *Supervisor) ChangeJob(ctx context.Context, name, jobName string, change job.Change, by job.Asker) (cron.Entry, error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return cron.Entry{}, err
	}
	return ask(ctx, l, changeJobRequest{name: jobName, change: change, by: by})
}

type changeJobRequest struct {
	name   string
	change job.Change
	by     job.Asker
}

func (r changeJobRequest) perform(ctx context.Context, l *loop) (cron.Entry, error) {
	entry, err := l.findJob(ctx, r.name)
	if err != nil {
		return entry, err
	}
	// A change that is refused, or that changes nothing, must not take a job out of the session.
	changed, err := job.Apply(r.change, entry, r.by, l.desired.persona, l.now())
	if err != nil || entry.InSession && !changed.Adjusted(l.now()) {
		return entry, control.UsageError(err)
	}
	lastInSession, err := l.db.LastInSession(ctx, l.name, entry.Job)
	if err != nil {
		return entry, err
	}
	l.jobsChanged.Store(true)
	if err := l.apply(ctx, persona.JobAdjusted{Name: entry.Name, Adjusted: true}); err != nil {
		return entry, err
	}
	err = l.db.ChangeJobs(ctx, l.name, func(stored []cron.Entry) (cron.Changes, error) {
		changes, err := job.ApplyToStored(stored, entry, lastInSession.Due, func(current cron.Entry) (cron.Entry, error) {
			changed, err = job.Apply(r.change, current, r.by, l.desired.persona, l.now())
			return changed, err
		})
		return changes, control.UsageError(err)
	})
	if err != nil {
		return entry, err
	}
	if job.LeavesSession(changed) {
		if err := l.apply(ctx, persona.JobRemoved{Name: entry.Name}); err != nil {
			return entry, err
		}
	}
	if err := l.reviewJobs(ctx); err != nil {
		return entry, err
	}
	changed.MayBePrivate = entry.MayBePrivate
	return changed, nil
}

// RemoveJob ends one of a persona's jobs.
func (s *Supervisor) RemoveJob(ctx context.Context, name, jobName string, by job.Asker) error {
	l, err := s.configuredLoop(name)
	if err != nil {
		return err
	}
	_, err = ask(ctx, l, removeJobRequest{name: jobName, by: by})
	return err
}

type removeJobRequest struct {
	name string
	by   job.Asker
}

func (r removeJobRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	entry, err := l.findJob(ctx, r.name)
	if err != nil {
		return control.Done{}, err
	}
	if err := cmp.Or(job.CheckRemovable(entry, l.supervisor.Home.Config()), r.by.CheckPause(entry.Job, l.now())); err != nil {
		return control.Done{}, control.UsageError(err)
	}
	l.jobsChanged.Store(true)
	if err := l.apply(ctx, persona.JobRemoved{Name: entry.Name}); err != nil {
		return control.Done{}, err
	}
	if err := l.db.RemoveJob(ctx, l.name, entry.Name); err != nil {
		return control.Done{}, err
	}
	return control.Done{}, l.cancelRunsOfRemoved(ctx, entry.Job)
}

func (l *loop) findJob(ctx context.Context, name string) (cron.Entry, error) {
	existing, err := l.jobs(ctx)
	if err != nil {
		return cron.Entry{}, err
	}
	entry, err := job.Find(existing, l.name, name)
	return entry, control.UsageError(err)
}

// followMoves merges the added jobs that the harness has moved, once it has been read to its end.
func (l *loop) followMoves(ctx context.Context, entries []cron.Entry) error {
	if !slices.ContainsFunc(entries, func(entry cron.Entry) bool { return entry.Harness.New }) {
		return nil
	}
	l.jobsChanged.Store(true) // to try again, or to review the result
	if !l.State.HasReadHarness() {
		return nil
	}
	return l.db.ChangeJobs(ctx, l.name, func(stored []cron.Entry) (cron.Changes, error) {
		return job.FollowMoves(stored, l.desired.jobs.Harness, l.State.Jobs.ListedIn, l.now())
	})
}

// releaseJobs clears the heartbeat's Adjusted mark on the session's jobs that are no longer paused or edited.
// It also ends the wait for the usage reserve of a run whose job has been made urgent.
func (l *loop) releaseJobs(ctx context.Context, entries []cron.Entry) error {
	for _, entry := range entries {
		if !entry.Urgent {
			continue
		}
		if _, err := (releaseRequest{entry.Job}).perform(ctx, l); err != nil {
			return err
		}
	}
	for _, held := range slices.Clone(l.State.Jobs.Jobs) {
		entry, err := job.Find(entries, l.name, held.Name)
		if !held.Adjusted || err == nil && entry.Adjusted(l.now()) {
			continue
		}
		if err := l.apply(ctx, persona.JobAdjusted{Name: held.Name}); err != nil {
			return err
		}
	}
	return nil
}

// cancelRunsOfPaused cancels the waiting runs of paused jobs, except those that somebody has asked for.
func (l *loop) cancelRunsOfPaused(ctx context.Context, entries []cron.Entry) error {
	for _, entry := range entries {
		if !entry.Pause.Covers(l.now()) {
			continue
		}
		runs, err := l.db.WaitingRuns(ctx, l.name, entry.Job)
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(run store.Run) bool { return run.Kind == store.Manual })
		if err := l.cancelRuns(ctx, runs, "its job was paused"); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) cancelRunsOfRemoved(ctx context.Context, removed cron.Job) error {
	runs, err := l.db.WaitingRuns(ctx, l.name, removed)
	if err != nil {
		return err
	}
	return l.cancelRuns(ctx, runs, "its job was removed")
}

func (l *loop) cancelRuns(ctx context.Context, runs []store.Run, reason string) error {
	for _, run := range runs {
		// The state can cancel only a message that it knows of.
		l.hasNewMessages.Store(true)
		if err := l.queueNewMessages(ctx); err != nil {
			return err
		}
		if err := l.apply(ctx, persona.CancelAsked{ID: run.Message, Reason: reason}); err != nil {
			return err
		}
	}
	return nil
}
