package supervisor

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
)

// maxHarnessBytes is how much of a Markdown file is searched for the times of jobs.
const maxHarnessBytes = 1 << 20

// Jobs lists a persona's jobs: the watchdog's, the session's and the workspace's.
func (s *Supervisor) Jobs(ctx context.Context, name string) ([]cron.Entry, error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return nil, err
	}
	return ask(ctx, l, listJobsRequest{})
}

// AllJobs lists the jobs of every persona whose loop answers, and gives the cause for each of the others.
// It asks the loops concurrently, so that several stuck ones take no longer than one.
func (s *Supervisor) AllJobs(ctx context.Context) (entries []cron.Entry, unlisted []control.UnlistedJobs) {
	names := s.LatestConfig().Names()
	answers := make([]answer[[]cron.Entry], len(names))
	var requests sync.WaitGroup
	for i, name := range names {
		requests.Go(func() { answers[i].result, answers[i].err = s.Jobs(ctx, name) })
	}
	requests.Wait()
	for i, got := range answers {
		if got.err != nil {
			unlisted = append(unlisted, control.UnlistedJobs{Persona: names[i], Cause: got.err.Error()})
		}
		entries = append(entries, got.result...)
	}
	return entries, unlisted
}

type listJobsRequest struct{}

func (listJobsRequest) perform(ctx context.Context, l *loop) ([]cron.Entry, error) {
	return l.jobs(ctx)
}

// JobsListed records that a persona has looked at its jobs.
func (s *Supervisor) JobsListed(ctx context.Context, name string) error {
	_, err := ask(ctx, s.loopOf(name), applyRequest{persona.JobsListed{}})
	return err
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
	d.jobs.Harness = l.harnessText()
	if l.jobsChanged.Swap(false) || configChanged {
		if err := l.reviewJobs(ctx); err != nil {
			return err
		}
	}
	if configChanged {
		l.jobsChanged.Store(true) // the session's jobs follow the configuration only after this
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
	before, err := l.jobs(ctx)
	if err != nil {
		return err
	}
	if err := l.db.SetJobs(ctx, l.now(), l.name, cron.FromConfig, scheduled); err != nil {
		return err
	}
	for _, entry := range before {
		isDeclared := slices.ContainsFunc(p.Jobs, func(declared cron.Entry) bool { return declared.Name == entry.Name })
		if entry.Source != cron.FromConfig || isDeclared || !l.State.IsConfigured() {
			continue
		}
		if err := l.cancelRunsOfRemoved(ctx, entry.Job); err != nil {
			return err
		}
	}
	return nil
}

// harnessText returns the persona's Markdown. A file that cannot be read has a warning of its own.
func (l *loop) harnessText() string {
	var text strings.Builder
	for _, path := range l.desired.persona.Markdown() {
		if start, err := launch.ReadStart(path, maxHarnessBytes); err == nil {
			fmt.Fprintf(&text, "%s\n", start)
		}
	}
	return text.String()
}

// reviewJobs does what follows from a change to the jobs, or from a run.
func (l *loop) reviewJobs(ctx context.Context) error {
	entries, err := l.jobs(ctx)
	if err != nil {
		return err
	}
	l.desired.jobs.OtherNames = job.NamesOutsideSession(entries)
	l.desired.jobs.Adopt = job.NeedsAdoption(l.desired.persona, entries)
	if !l.State.IsConfigured() {
		l.jobsChanged.Store(true) // it can take no other event yet
	} else if err := errors.Join(l.followMoves(ctx, entries), l.releaseJobs(ctx, entries), l.cancelRunsOfPaused(ctx, entries)); err != nil {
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
	crons := home.Crons{Adopt: l.desired.jobs.Adopt, Registered: l.State.Jobs.Registered(l.now()), InFreshRun: l.State.IsInFreshRun()}
	if l.desired.config == nil || reflect.DeepEqual(crons, l.crons) {
		return nil
	}
	if err := l.folder.Crons().Write(crons); err != nil {
		return err
	}
	l.crons = crons
	return nil
}
