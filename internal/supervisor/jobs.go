package supervisor

import (
	"context"
	"errors"
	"reflect"

	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
)

// Jobs lists a persona's jobs: the watchdog's, the session's and the workspace's.
func (s *Supervisor) Jobs(ctx context.Context, name string) ([]cron.Entry, error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return nil, err
	}
	return ask(ctx, l, listJobsRequest{})
}

type listJobsRequest struct{}

func (listJobsRequest) perform(ctx context.Context, l *loop) ([]cron.Entry, error) {
	return l.jobs(ctx)
}

// AddJob makes a job that the watchdog runs. scope is that of the place where the job was asked for.
func (s *Supervisor) AddJob(ctx context.Context, request control.NewJob, scope message.Scope) (cron.Entry, error) {
	l, err := s.configuredLoop(request.Persona)
	if err != nil {
		return cron.Entry{}, err
	}
	return ask(ctx, l, addJobRequest{job: request, scope: scope})
}

type addJobRequest struct {
	job   control.NewJob
	scope message.Scope
}

func (r addJobRequest) perform(ctx context.Context, l *loop) (cron.Entry, error) {
	existing, err := l.jobs(ctx)
	if err != nil {
		return cron.Entry{}, err
	}
	entry, err := job.New(r.job, l.desired.persona, r.scope, l.now())
	if err != nil {
		return entry, control.UsageError(err)
	}
	entry, isNew, err := job.Admit(existing, entry, r.job.Name != "")
	if !isNew {
		return entry, control.UsageError(err)
	}
	l.jobsChanged.Store(true)
	return entry, l.db.PutJob(ctx, entry)
}

// RemoveJob ends one of a persona's jobs.
func (s *Supervisor) RemoveJob(ctx context.Context, name, jobName string) error {
	l, err := s.configuredLoop(name)
	if err != nil {
		return err
	}
	_, err = ask(ctx, l, removeJobRequest{name: jobName})
	return err
}

type removeJobRequest struct{ name string }

func (r removeJobRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	existing, err := l.jobs(ctx)
	if err != nil {
		return control.Done{}, err
	}
	entry, err := job.Find(existing, l.name, r.name)
	if err == nil {
		err = job.CheckRemovable(entry, l.supervisor.Home.Config())
	}
	if err != nil {
		return control.Done{}, control.UsageError(err)
	}
	l.jobsChanged.Store(true)
	if err := l.apply(ctx, persona.JobRemoved{Name: r.name}); err != nil {
		return control.Done{}, err
	}
	return control.Done{}, l.db.RemoveJob(ctx, l.name, r.name)
}

// JobShell returns where a persona's `when` commands run. It reports false while none of its jobs may run.
func (s *Supervisor) JobShell(name string) (job.Shell, bool) {
	shell := s.loopOf(name).published.Load().jobShell
	if shell == nil {
		return job.Shell{}, false
	}
	return *shell, true
}

func (l *loop) jobs(ctx context.Context) ([]cron.Entry, error) {
	stored, storedErr := l.db.Jobs(ctx)
	failed, failedErr := l.db.FailedJobs(ctx, l.name)
	sources := job.Sources{
		Persona:  l.name,
		Stored:   stored,
		Session:  l.State.Jobs.Jobs,
		Settings: l.desired.jobs,
		Durable:  l.desired.agent.DurableCrons(l.desired.persona.Workspace),
		Failed:   failed,
	}
	return sources.List(l.now()), errors.Join(storedErr, failedErr)
}

// refreshJobs keeps the jobs and their warnings current. configChanged is true for a new configuration.
func (l *loop) refreshJobs(ctx context.Context, configChanged bool) error {
	d := &l.desired
	if configChanged {
		if err := l.declareJobs(ctx); err != nil {
			return err
		}
	}
	if checked := l.State.Jobs.CheckedAt; !checked.IsZero() {
		d.jobs.CheckAt = d.config.Heartbeat.Next(checked)
	}
	l.warn(job.DurableWarning(d.persona.Workspace, d.agent.DurableCrons(d.persona.Workspace), l.zone()))
	if l.jobsChanged.Swap(false) || configChanged {
		if err := l.warnOfFailingJobs(ctx); err != nil {
			return err
		}
	}
	return l.writeCrons()
}

// declareJobs gives each configured job to the heartbeat if it runs in the session, and to the scheduler otherwise.
func (l *loop) declareJobs(ctx context.Context) error {
	d, p := &l.desired, l.desired.persona
	d.jobShell = &job.Shell{Dir: p.Workspace, Env: launch.EnvList(d.env)}
	d.jobs = heartbeat.Settings{Adopt: p.AdoptJobs, Timezone: p.Timezone, ReportTo: p.ReportTo}
	var scheduled []cron.Job
	for _, entry := range p.Jobs {
		if entry.InSession {
			d.jobs.Declared = append(d.jobs.Declared, heartbeat.Declare(entry.Job))
		} else {
			scheduled = append(scheduled, entry.Job)
		}
	}
	return l.db.SetJobs(ctx, l.now(), l.name, cron.FromConfig, scheduled)
}

func (l *loop) warnOfFailingJobs(ctx context.Context) error {
	entries, err := l.jobs(ctx)
	if err != nil {
		return err
	}
	failing, err := job.FailureWarning(ctx, l.db, entries)
	if err != nil {
		return err
	}
	l.warn(failing)
	return nil
}

// writeCrons updates crons.json, from which the hook reads the session's jobs.
func (l *loop) writeCrons() error {
	crons := home.Crons{Adopt: l.desired.jobs.Adopt, Registered: l.State.Jobs.Registered(l.now())}
	if l.desired.config == nil || reflect.DeepEqual(crons, l.crons) {
		return nil
	}
	if err := l.folder.Crons().Write(crons); err != nil {
		return err
	}
	l.crons = crons
	return nil
}
