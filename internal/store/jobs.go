package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/cron"
)

// Source says where a job comes from.
type Source string

// The sources. FromSession is a job that the session made, and that the watchdog runs in its place.
// Spent is a job that has had its one run, and is kept in case that fails.
const (
	FromConfig  Source = "config"
	Added       Source = "added"
	FromSession Source = "session"
	Spent       Source = "failed"
)

// Job is a job that the watchdog runs.
type Job struct {
	cron.Job
	Persona    string
	Source     Source
	Next, Last time.Time
}

// key is the name of the job's row. No job's name has a space, so a row with one displaces no job.
func (j Job) key() string {
	switch {
	case j.Source == Spent:
		return j.Name + " spent"
	case j.Owed:
		return j.Name + " owed"
	}
	return j.Name
}

const selectJobs = "SELECT persona, source, next_due, last_due, definition FROM jobs "

func jobFields(j *Job) []any {
	return []any{&j.Persona, &j.Source, millis{&j.Next}, millis{&j.Last}, definition{&j.Job}}
}

// definition scans a stored job.
type definition struct{ into *cron.Job }

func (d definition) Scan(value any) error { return json.Unmarshal(fmt.Append(nil, value), d.into) }

// Jobs returns every job that has yet to run, the next one first.
func (s *Store) Jobs(ctx context.Context) ([]Job, error) {
	return collect(ctx, s.db, jobFields, selectJobs+"WHERE source != ? ORDER BY next_due, persona, name", Spent)
}

// SetJobs makes jobs all that a persona has from a source. One that stays keeps its place in time.
func (s *Store) SetJobs(ctx context.Context, now time.Time, persona string, source Source, jobs []cron.Job) error {
	return s.transact(ctx, now, func(t *tx) { t.setJobs(persona, source, jobs) })
}

func (t *tx) setJobs(persona string, source Source, jobs []cron.Job) {
	now := time.UnixMilli(t.now)
	old, err := collect(t.ctx, t.sql, jobFields, selectJobs+"WHERE persona = ?", persona)
	t.err = cmp.Or(t.err, err)
	old = slices.DeleteFunc(old, func(j Job) bool { return j.key() != j.Name }) // those end by themselves
	for _, job := range old {
		owed := job.Once() && !job.Next.After(now)
		if job.Source == source && !owed && !slices.ContainsFunc(jobs, func(j cron.Job) bool { return j.Name == job.Name && !j.Owed }) {
			t.exec("DELETE FROM jobs WHERE persona = ? AND name = ?", persona, job.Name)
		}
	}
	for _, job := range jobs {
		next, err := job.Next(now)
		if i := slices.IndexFunc(old, func(j Job) bool { return j.Name == job.Name && !job.Owed }); i >= 0 && old[i].Source == Added {
			t.moveAside(old[i], func(name string) bool {
				return slices.ContainsFunc(old, func(j Job) bool { return j.Name == name }) ||
					slices.ContainsFunc(jobs, func(j cron.Job) bool { return j.Name == name })
			})
		} else if i >= 0 {
			next, err = job.Reschedule(old[i].Job, old[i].Next, old[i].Last, now)
		}
		if err == nil { // only a session can bring a schedule that was never checked
			t.putJob(Job{Job: job, Persona: persona, Source: source, Next: next})
		}
	}
}

// moveAside frees the name of an added job, which exists nowhere else and so must not be overwritten.
func (t *tx) moveAside(job Job, taken func(name string) bool) {
	const stem, tries = 55, 999 // together with the ending, they fit in a name
	for n := 1; n <= tries; n++ {
		name := fmt.Sprintf("%.*s-added", stem, job.Name)
		if n > 1 {
			name += fmt.Sprint(n)
		}
		if !taken(name) && t.exec("UPDATE OR IGNORE jobs SET name = ?1, definition = json_set(definition, '$.name', ?1) WHERE persona = ?2 AND name = ?3",
			name, job.Persona, job.Name) {
			return
		}
	}
}

func (t *tx) putJob(job Job) {
	text, err := json.Marshal(job.Job)
	t.err = cmp.Or(t.err, err)
	t.exec(`INSERT INTO jobs (persona, name, source, next_due, definition) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET source = excluded.source, next_due = excluded.next_due, definition = excluded.definition`,
		job.Persona, job.key(), job.Source, job.Next.UnixMilli(), string(text))
}

// PutJob adds or replaces a job.
func (s *Store) PutJob(ctx context.Context, job Job) error {
	return s.transact(ctx, time.Time{}, func(t *tx) { t.putJob(job) })
}

// RemoveJob deletes a job. Its history stays.
func (s *Store) RemoveJob(ctx context.Context, persona, name string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("DELETE FROM jobs WHERE persona = ? AND definition ->> 'name' = ?", persona, name)
	})
}

// runsSince finds a spent job's runs, from its one due time on, that are in the states that follow.
const runsSince = `(SELECT 1 FROM runs r LEFT JOIN messages m ON m.id = r.message WHERE r.persona = jobs.persona
	AND r.name = jobs.definition ->> 'name' AND r.due >= jobs.next_due AND coalesce(m.state, r.outcome) IN `

// spend keeps a job whose one run is recorded, and forgets the earlier such jobs that have not failed.
func (t *tx) spend(persona string, job cron.Job, due time.Time) {
	t.putJob(Job{Job: job, Persona: persona, Source: Spent, Next: due})
	t.exec("DELETE FROM jobs WHERE source = ? AND (EXISTS "+runsSince+"('answered')) OR NOT EXISTS "+runsSince+"('queued', 'started', 'failed')))", Spent)
}

// FailedJobs returns the persona's jobs whose one run failed, and that have had no answer since.
func (s *Store) FailedJobs(ctx context.Context, persona string) ([]Job, error) {
	jobs, err := collect(ctx, s.db, jobFields,
		selectJobs+"WHERE persona = ? AND source = ? AND EXISTS "+runsSince+"('failed')) AND NOT EXISTS "+runsSince+"('answered'))", persona, Spent)
	for i := range jobs {
		jobs[i].Next = time.Time{}
	}
	return jobs, err
}
