package watchdog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
	"pantheon/internal/store"
)

const (
	// failingAfter is how many failures in a row make a job a failing one.
	failingAfter   = 2
	heartbeatLimit = 3 * time.Minute
)

// planJobs hands the configured jobs to the scheduler and to the heartbeat.
func (l *loop) planJobs(ctx context.Context, changed bool) error {
	if p := l.plan.persona; changed {
		l.plan.place = &job.Place{Dir: p.Workspace, Env: launch.EnvList(l.plan.env)}
		l.plan.jobs = heartbeat.Settings{Adopt: p.AdoptJobs, Timezone: p.Timezone, ReportTo: p.ReportTo}
		var own []cron.Job
		for _, job := range p.Jobs {
			if job.InSession {
				l.plan.jobs.Declared = append(l.plan.jobs.Declared, heartbeat.Declare(job.Job))
			} else {
				own = append(own, job.Job)
			}
		}
		if err := l.daemon.store.SetJobs(ctx, time.Now(), l.name, store.FromConfig, own); err != nil {
			return err
		}
	}
	if checked := l.State.Jobs.CheckedAt; !checked.IsZero() {
		l.plan.jobs.CheckAt = l.plan.config.Heartbeat.Next(checked)
	}
	l.warnOfDurableJobs()
	if l.jobsRan.Swap(false) || changed {
		if err := l.warnOfFailingJobs(ctx); err != nil {
			return err
		}
	}
	return l.writeCrons()
}

// writeCrons keeps the hook's view of the session's jobs current.
func (l *loop) writeCrons() error {
	crons := home.Crons{Adopt: l.plan.jobs.Adopt, Registered: l.State.Jobs.Registered(time.Now())}
	if l.plan.config == nil || reflect.DeepEqual(crons, l.crons) {
		return nil
	}
	if err := l.folder.Crons().Write(crons); err != nil {
		return err
	}
	l.crons = crons
	return nil
}

func (l *loop) warnOfFailingJobs(ctx context.Context) error {
	jobs, err := l.jobs(ctx)
	if err != nil {
		return err
	}
	var failing []string
	for _, job := range jobs {
		results, err := l.daemon.store.Results(ctx, l.name, job.Name, failingAfter)
		if err != nil {
			return err
		}
		if len(results) == 0 {
			continue
		}
		switch reason := strings.TrimSuffix(results[0].Reason, "."); {
		case job.Source == store.Spent:
			failing = append(failing, fmt.Sprintf("%s's job %s had its one run, which failed: %s. If it is no longer wanted, run `pantheon jobs rm %[1]s %[2]s`. ",
				l.name, job.Name, reason))
		case len(results) == failingAfter && !slices.ContainsFunc(results, func(run store.Run) bool { return run.Outcome != message.Failed }):
			failing = append(failing, fmt.Sprintf("%s's job %s keeps failing: %s. ", l.name, job.Name, reason))
		}
	}
	slices.Sort(failing)
	text := strings.Join(failing, "")
	if text != "" {
		text += fmt.Sprintf("Mend the cause, and try it with `pantheon jobs run %s NAME`.", l.name)
	}
	l.warnings.Set(l.log, "job_failing", text)
	return nil
}

func (l *loop) warnOfDurableJobs() {
	var expiring []string
	for _, cron := range l.plan.agent.DurableCrons(l.plan.persona.Workspace) {
		if cron.Recurring {
			expiring = append(expiring, fmt.Sprintf("%s on %s", cron.ID, cron.MadeAt.Add(heartbeat.Lifetime).In(l.plan.config.Location).Format("Jan 2 15:04")))
		}
	}
	text := ""
	if len(expiring) > 0 {
		text = fmt.Sprintf("The durable jobs of %s belong to no session, so the heartbeat cannot renew them, and they expire: %s. "+
			"Make them again with `pantheon jobs add`, and have a persona delete the durable ones.", l.plan.persona.Workspace, strings.Join(expiring, ", "))
	}
	l.warnings.Set(l.log, "durable_jobs", text)
}

func (l *loop) warnOfHeartbeat() {
	text := ""
	if l.State.Jobs.Failed {
		text = fmt.Sprintf("%s did not put its session's jobs in order when asked twice. The watchdog runs those that are missing or have expired. "+
			"Try again with `pantheon heartbeat %[1]s`, or set session_jobs = \"adopt\".", l.name)
	}
	l.warnings.Set(l.log, "heartbeat_failed", text)
}

// heartbeatResult waits for a check that was asked for, unless it cannot come soon.
func (l *loop) heartbeatResult(ctx context.Context, caller string) (control.Done, error) {
	over := func(r *report) bool {
		return !r.checking || caller == l.name || r.State == persona.StatusStopped || r.State == persona.StatusBlocked
	}
	l.awaitReport(ctx, heartbeatLimit, over)
	result := l.published.Load()
	if result.checking {
		return control.Done{Note: fmt.Sprintf("%s is %s, so its jobs are checked when it is next idle", l.name, result.State)}, ctx.Err()
	}
	for _, warning := range result.Warnings {
		if warning.Code == "heartbeat_failed" {
			return control.Done{}, errors.New(warning.Text)
		}
	}
	return control.Done{Note: l.name + "'s jobs are in order"}, nil
}
