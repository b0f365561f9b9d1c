package heartbeat

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
)

// Fired returns the job whose prompt has this digest. One that runs once is over with that.
func (l *Ledger) Fired(digest string, now time.Time, settings Settings) (cron.Job, bool) {
	var fired *Job
	var firedDue time.Time
	for i, j := range l.Jobs {
		if !j.mayFire(digest, now) {
			continue
		}
		// Of several jobs with one prompt, it is the one whose time is nearest.
		due, _ := j.Scheduled(settings).Next(now.Add(-time.Hour))
		if fired == nil || due.Before(firedDue) {
			fired, firedDue = &l.Jobs[i], due
		}
	}
	if fired == nil {
		return cron.Job{}, false
	}
	job := fired.Scheduled(settings)
	fired.expect(now, settings)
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

// expect notes that the session owes the job's due times after now.
func (j *Job) expect(now time.Time, settings Settings) {
	if j.Cron.Recurring {
		j.Unserved, _ = j.Scheduled(settings).Next(now) // zero for a schedule that only the agent can read
	}
}

// heldAt reports whether a copy can serve a due time. One that was made later waits for the next.
func (j Job) heldAt(due time.Time) bool {
	return slices.ContainsFunc(j.Copies, func(c Copy) bool { return c.Present && c.MadeAt.Before(due) })
}

// takeOwed returns, once, the run for a due time that no copy is left to serve.
// The agent fires up to 30 minutes late, so a copy can go in between.
func (j *Job) takeOwed(settings Settings, now time.Time) []cron.Job {
	if j.Unserved.IsZero() || j.heldAt(j.Unserved) {
		return nil
	}
	var owed []cron.Job
	if job := j.Scheduled(settings); !j.Unserved.After(now) {
		round, err := job.Round(j.Unserved, now)
		if err != nil || j.heldAt(round.Due) {
			return nil
		}
		job.Schedule, job.At, job.Missed = "", round.Due, true
		owed, j.Unserved = append(owed, job), round.Next
	}
	if _, present := j.current(); !present {
		j.Unserved = time.Time{} // the later ones are the watchdog's in any case
	}
	return owed
}
