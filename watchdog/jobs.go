package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
	"pantheon/internal/store"
)

// durable is the source of a job that the agent keeps in the workspace.
const durable store.Source = "durable"

// knownJob is a job of any kind.
type knownJob struct {
	store.Job
	inSession bool
	expires   time.Time
}

func (j knownJob) report() control.Job {
	job := control.Job{
		Persona: j.Persona, Name: j.Name, Schedule: cmp.Or(j.Schedule, "once"), RunsIn: "watchdog", Next: j.Next, Source: string(j.Source),
		Timezone: j.Timezone, Prompt: j.Prompt, PromptFile: j.PromptFile, ReportTo: j.ReportTo, Expires: j.expires,
	}
	if j.inSession {
		job.RunsIn = "session"
	}
	if zone, err := cron.Zone(j.Timezone); err == nil {
		job.Next = job.Next.In(zone)
	}
	return job
}

func (d *daemon) newScheduler() *job.Scheduler {
	return &job.Scheduler{
		Store: d.store, Log: d.log, Now: time.Now,
		Place: func(name string) (job.Place, bool) {
			at := d.loopOf(name).published.Load().place
			return *cmp.Or(at, &job.Place{}), at != nil
		},
		Ran: func(name string) {
			l := d.loopOf(name)
			l.jobsRan.Store(true)
			l.messageArrived()
		},
	}
}

// jobs lists the persona's jobs: the watchdog's, the session's and the workspace's.
func (l *loop) jobs(ctx context.Context) ([]knownJob, error) {
	stored, err := l.daemon.store.Jobs(ctx)
	var jobs []knownJob
	for _, job := range stored {
		if job.Persona == l.name {
			jobs = append(jobs, knownJob{Job: job})
		}
	}
	inSession := func(job heartbeat.Job, source store.Source, expires time.Time) {
		if i := slices.IndexFunc(jobs, func(j knownJob) bool { return j.Name == job.Name }); i >= 0 {
			jobs[i].Source = source // the watchdog runs it in the session's place
			return
		}
		known := knownJob{Job: store.Job{Job: job.Scheduled(l.plan.jobs), Persona: l.name, Source: source}, inSession: true, expires: expires}
		known.Next, _ = known.Job.Job.Next(time.Now()) // a schedule that only the agent can read has no next time
		jobs = append(jobs, known)
	}
	for _, job := range l.State.Jobs.Jobs {
		if job.Declared {
			inSession(job, store.FromConfig, job.ExpiresAt())
		} else {
			inSession(job, store.FromSession, job.ExpiresAt())
		}
	}
	for _, durableJob := range l.plan.agent.DurableCrons(l.plan.persona.Workspace) {
		job := heartbeat.Job{Name: durableJob.ID, Cron: durableJob.Cron, Copies: []heartbeat.Copy{{MadeAt: durableJob.MadeAt, Present: true}}}
		job.At, _ = cron.Job{Schedule: durableJob.Schedule, Timezone: l.plan.jobs.Timezone}.Next(durableJob.MadeAt) // as above
		inSession(job, durable, job.ExpiresAt())
	}
	failed, failedErr := l.daemon.store.FailedJobs(ctx, l.name)
	for _, job := range failed {
		if !slices.ContainsFunc(jobs, func(j knownJob) bool { return j.Name == job.Name }) {
			jobs = append(jobs, knownJob{Job: job})
		}
	}
	return jobs, errors.Join(err, failedErr)
}

// scopeOf is that of the message which a caller serves. A person is at home.
func (d *daemon) scopeOf(ctx context.Context, caller string) (string, error) {
	if caller == "" {
		return message.Home, nil
	}
	w, err := d.workOf(ctx, caller)
	return w.served.Scope, err
}

// Jobs keeps from a persona the prompts of another's jobs, and of those from another private place.
func (d *daemon) Jobs(ctx context.Context, caller string) ([]control.Job, error) {
	scope, err := d.scopeOf(ctx, caller)
	if err != nil {
		return nil, err
	}
	_ = d.reload(true) // a bad edit is a warning already
	all := []control.Job{}
	for _, name := range d.roster.config.Load().Names() {
		l := d.loopOf(name)
		jobs, err := ask(ctx, l, l.jobs)
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if caller != "" && (caller != name || job.Private && job.ReportTo != scope) {
				job.Prompt = ""
			}
			// Personas that share a workspace share its durable jobs.
			if job.Source != durable || !slices.ContainsFunc(all, func(j control.Job) bool { return j.Name == job.Name }) {
				all = append(all, job.report())
			}
		}
	}
	slices.SortStableFunc(all, func(a, b control.Job) int { return a.Next.Compare(b.Next) })
	return all, nil
}

// withJobs runs work in the loop of a persona whose jobs the caller may change.
func withJobs[T any](ctx context.Context, d *daemon, caller, name string, work func(context.Context, *loop, []knownJob) (T, error)) (T, error) {
	var none T
	if caller != "" && caller != name {
		return none, control.WrongCall(fmt.Errorf("a persona manages only its own jobs: ask %s with `pantheon send`", name))
	}
	_ = d.reload(true) // as in Jobs
	l, err := d.configured(name)
	if err != nil {
		return none, err
	}
	return ask(ctx, l, func(ctx context.Context) (T, error) {
		jobs, err := l.jobs(ctx)
		if err != nil {
			return none, err
		}
		l.jobsRan.Store(true)
		return work(ctx, l, jobs)
	})
}

func findJob(jobs []knownJob, persona, name string) (knownJob, error) {
	i := slices.IndexFunc(jobs, func(j knownJob) bool { return j.Name == name })
	if i < 0 {
		return knownJob{}, control.WrongCall(fmt.Errorf("%s has no job %q: `pantheon jobs` lists them", persona, name))
	}
	return jobs[i], nil
}

func (d *daemon) AddJob(ctx context.Context, caller string, request control.NewJob) (control.Job, error) {
	const maxJobs = 200
	scope, err := d.scopeOf(ctx, caller)
	if err != nil {
		return control.Job{}, err
	}
	return withJobs(ctx, d, caller, request.Persona, func(ctx context.Context, l *loop, jobs []knownJob) (control.Job, error) {
		job, err := newJob(request, l.plan.persona, scope, time.Now())
		known, missing := findJob(jobs, l.name, job.Name)
		switch {
		case err != nil:
		case caller != "" && (request.PromptFile != "" || request.ReportTo != ""):
			err = errors.New("a persona cannot use --prompt-file or --report-to, which would read and post without approval")
		case missing == nil && request.Name == "":
			return known.report(), nil // the name stands for the whole job, so this is a repeat
		case missing == nil:
			err = fmt.Errorf("%s has a job %q already: choose another name, or remove that one", l.name, job.Name)
		case len(jobs) >= maxJobs:
			err = fmt.Errorf("%s is at the limit of %d jobs: remove one", l.name, maxJobs)
		}
		if err != nil {
			return control.Job{}, control.WrongCall(err)
		}
		return knownJob{Job: job}.report(), d.store.PutJob(ctx, job)
	})
}

func newJob(request control.NewJob, p config.Persona, scope string, now time.Time) (store.Job, error) {
	job := store.Job{Persona: p.Name, Source: store.Added, Job: cron.Job{
		Schedule: strings.Join(strings.Fields(request.Schedule), " "), Timezone: cmp.Or(request.Timezone, p.Timezone),
		Prompt: request.Prompt, PromptFile: config.Resolve(p.Workspace, request.PromptFile), ReportTo: cmp.Or(request.ReportTo, p.ReportTo),
	}}
	if scope != "" && scope != message.Home {
		job.Private, job.ReportTo = true, scope
	}
	var timeErr, promptErr, missedErr error
	switch given := slices.DeleteFunc([]string{job.Schedule, request.At, request.In}, func(s string) bool { return s == "" }); {
	case len(given) != 1:
		timeErr = errors.New("give one of --schedule, --at and --in")
	case request.At != "":
		job.At, timeErr = cron.ParseTime(request.At, job.Timezone, now)
	case request.In != "":
		var wait time.Duration
		wait, timeErr = cron.ParseDuration(request.In)
		job.At = now.Add(wait).Round(time.Second)
	}
	switch {
	case (job.Prompt == "") == (job.PromptFile == ""):
		promptErr = errors.New("give either a prompt or --prompt-file")
	case job.Prompt != "":
		promptErr = message.CheckText(job.Prompt)
	default:
		if _, err := launch.ReadStart(job.PromptFile, 1); err != nil {
			promptErr = fmt.Errorf("--prompt-file %s: %w", job.PromptFile, launch.Cause(err))
		}
	}
	job.SkipMissed, missedErr = cron.ParseMissed(request.Missed)
	job.Name = cmp.Or(request.Name, "job-"+launch.Digest(fmt.Append(nil, job.Job))[:6])
	_, zoneErr := cron.Zone(job.Timezone)
	err := cmp.Or(zoneErr, timeErr, promptErr, missedErr, cron.CheckName(job.Name), place.CheckReportTo(job.ReportTo))
	if err == nil {
		job.Next, err = job.Job.Next(now)
	}
	return job, err
}

func (d *daemon) RemoveJob(ctx context.Context, caller, name, jobName string) error {
	_, err := withJobs(ctx, d, caller, name, func(ctx context.Context, l *loop, jobs []knownJob) (control.Done, error) {
		job, err := findJob(jobs, name, jobName)
		switch {
		case err != nil:
		case job.Source == store.FromConfig:
			err = control.WrongCall(fmt.Errorf("%s is declared in %s: remove it there", jobName, d.home.Config()))
		case job.Source == durable:
			err = control.WrongCall(fmt.Errorf("%s is the agent's own durable job: ask a persona to delete it", jobName))
		default:
			err = errors.Join(l.apply(ctx, persona.JobRemoved{Name: jobName}), d.store.RemoveJob(ctx, name, jobName))
		}
		return control.Done{}, err
	})
	return err
}

func (d *daemon) RunJob(ctx context.Context, caller, name, jobName string) (control.Receipt, error) {
	job, err := withJobs(ctx, d, caller, name, func(_ context.Context, _ *loop, jobs []knownJob) (knownJob, error) {
		return findJob(jobs, name, jobName)
	})
	if err != nil {
		return control.Receipt{}, err
	}
	run, err := d.scheduler.RunNow(ctx, name, job.Job.Job)
	if err == nil && run.Message == "" {
		err = fmt.Errorf("%s did not run: %s", jobName, run.Reason)
	}
	return control.Receipt{ID: run.Message, State: message.Queued}, err
}
