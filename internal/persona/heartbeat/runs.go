package heartbeat

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
)

// Fired returns the job whose prompt has this digest. A one-shot job is removed from the ledger.
func (l *Ledger) Fired(digest string, now time.Time, settings Settings) (cron.Job, bool) {
	var fired *Job
	var firedDue time.Time
	for i, j := range l.Jobs {
		if !j.mayFire(digest, now) {
			continue
		}
		// Of several jobs with one prompt, choose the one that is due first, counting from an hour ago because the agent fires late.
		due, _ := j.Scheduled(settings).Next(now.Add(-time.Hour))
		if fired == nil || due.Before(firedDue) {
			fired = &l.Jobs[i]
			firedDue = due
		}
	}
	if fired == nil {
		return cron.Job{}, false
	}
	job := fired.Scheduled(settings)
	fired.expectRunAfter(now, settings)
	if job.Once() {
		fired.Copies = nil // the agent removes it itself
		l.Remove(job.Name)
	}
	return job, true
}

// mayFire reports whether a prompt can be the job's run, rather than the same words from a person.
// There is no latest time, as the agent fires nothing during a turn, however long.
func (j Job) mayFire(digest string, now time.Time) bool {
	const (
		earliest = 2 * time.Minute  // a job that runs once may come that early
		lead     = 20 * time.Second // the agent fires */5 every 285 s, to keep its cache warm
	)
	if j.Unserved.Sub(now) > lead || !j.Cron.Recurring && j.At.Sub(now) > earliest {
		return false
	}
	return slices.ContainsFunc(j.Copies, func(c Copy) bool {
		return c.Present && (c.Digest == digest || agent.Digest(j.Cron.Prompt) == digest)
	})
}

// expectRunAfter records the job's next due time after now as the first that the session has yet to fire.
func (j *Job) expectRunAfter(now time.Time, settings Settings) {
	if j.Cron.Recurring {
		j.Unserved, _ = j.Scheduled(settings).Next(now) // zero for a schedule that only the agent can read
	}
}

// heldAt reports whether the session holds a copy that was made before a due time. A later copy fires only for the next due time.
func (j Job) heldAt(due time.Time) bool {
	return slices.ContainsFunc(j.Copies, func(c Copy) bool { return c.Present && c.MadeAt.Before(due) })
}

// takeMissedRun returns, once, the run for a due time that no copy is left to serve.
// The agent fires up to 30 minutes late, so a copy can be lost between its due time and its run.
func (j *Job) takeMissedRun(settings Settings, now time.Time) []cron.Job {
	if j.Unserved.IsZero() || j.heldAt(j.Unserved) {
		return nil
	}
	var missed []cron.Job
	job := j.Scheduled(settings)
	if !j.Unserved.After(now) {
		round, err := job.Round(j.Unserved, now)
		if err != nil || j.heldAt(round.Due) {
			return nil
		}
		job.Schedule = ""
		job.At = round.Due
		job.Missed = true
		missed = append(missed, job)
		j.Unserved = round.Next
	}
	if _, present := j.current(); !present {
		j.Unserved = time.Time{} // the watchdog runs a job that has no copy, so no later run is missed
	}
	return missed
}
