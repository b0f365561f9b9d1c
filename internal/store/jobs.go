package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"pantheon/internal/cron"
)

// keyOf returns the key of a job's row. A job's name cannot contain a space, so a key with a suffix never collides with
// another job. Keys are never parsed: the source and the definition say what a row is.
func keyOf(job cron.Entry) string {
	switch {
	case job.Source == cron.OneShotDone:
		return job.Name + " spent"
	case job.Missed:
		return job.Name + " owed"
	}
	return job.Name
}

const selectJobs = "SELECT persona, source, next_due, last_due, definition FROM jobs "

func jobFields(j *cron.Entry) []any {
	return []any{&j.Persona, &j.Source, millis{&j.Due}, millis{&j.LastDue}, definition{&j.Job}}
}

// definition scans a stored job.
type definition struct{ into *cron.Job }

func (d definition) Scan(value any) error { return json.Unmarshal(fmt.Append(nil, value), d.into) }

// Jobs returns every job that has yet to run, the next one first.
func (s *Store) Jobs(ctx context.Context) ([]cron.Entry, error) {
	return collect(ctx, s.db, jobFields, selectJobs+"WHERE source != ? ORDER BY next_due, persona, name", cron.OneShotDone)
}

// SetJobs replaces all the jobs that a persona has from one source. A job that stays keeps its due time.
func (s *Store) SetJobs(ctx context.Context, now time.Time, persona string, source cron.Source, jobs []cron.Job) error {
	return s.transact(ctx, now, func(t *tx) { t.setJobs(persona, source, jobs) })
}

func (t *tx) setJobs(persona string, source cron.Source, jobs []cron.Job) {
	t.applyJobChanges(persona, cron.Reconcile(t.jobsOf(persona), persona, source, jobs, time.UnixMilli(t.now)))
}

func (t *tx) jobsOf(persona string) []cron.Entry {
	stored, err := collect(t.ctx, t.sql, jobFields, selectJobs+"WHERE persona = ?", persona)
	t.err = cmp.Or(t.err, err)
	return stored
}

// ChangeJobs applies the changes that decide returns for a persona's stored jobs. No job is advanced in between.
func (s *Store) ChangeJobs(ctx context.Context, persona string, decide func(stored []cron.Entry) (cron.Changes, error)) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		changes, err := decide(t.jobsOf(persona))
		t.err = cmp.Or(t.err, err)
		t.applyJobChanges(persona, changes)
	})
}

// IsCurrent reports whether a job has been neither advanced nor changed since it was read.
func (s *Store) IsCurrent(ctx context.Context, job cron.Entry) (bool, error) {
	return isCurrent(ctx, s.db, job)
}

func isCurrent(ctx context.Context, from querier, job cron.Entry) (bool, error) {
	stored, err := collect(ctx, from, jobFields, selectJobs+"WHERE persona = ? AND name = ? AND next_due = ?", job.Persona, keyOf(job), job.Due.UnixMilli())
	return len(stored) == 1 && reflect.DeepEqual(stored[0].Job, job.Job), err
}

func (t *tx) applyJobChanges(persona string, changes cron.Changes) {
	for _, name := range changes.Remove {
		t.exec("DELETE FROM jobs WHERE persona = ? AND name = ?", persona, name)
	}
	for _, renaming := range changes.Rename {
		t.exec("UPDATE jobs SET name = ?1, definition = json_set(definition, '$.name', ?1) WHERE persona = ?2 AND name = ?3", renaming.To, persona, renaming.From)
	}
	for _, entry := range changes.Put {
		t.putJob(entry)
	}
}

func (t *tx) putJob(job cron.Entry) {
	text, err := json.Marshal(job.Job)
	t.err = cmp.Or(t.err, err)
	t.exec(`INSERT INTO jobs (persona, name, source, next_due, definition) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET source = excluded.source, next_due = excluded.next_due, definition = excluded.definition`,
		job.Persona, keyOf(job), job.Source, job.Due.UnixMilli(), string(text))
}

// PutJob adds or replaces a job.
func (s *Store) PutJob(ctx context.Context, job cron.Entry) error {
	return s.transact(ctx, time.Time{}, func(t *tx) { t.putJob(job) })
}

// RemoveJob deletes a job. Its history stays.
func (s *Store) RemoveJob(ctx context.Context, persona, name string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("DELETE FROM jobs WHERE persona = ? AND definition ->> 'name' = ?", persona, name)
	})
}

// runsSince starts a subquery for the runs of a finished one-shot job, from its due time on.
// The caller appends a list of states and the closing parenthesis.
const runsSince = `(SELECT 1 FROM runs r LEFT JOIN messages m ON m.id = r.message WHERE r.persona = jobs.persona
	AND r.name = jobs.definition ->> 'name' AND r.due >= jobs.next_due AND coalesce(m.state, r.outcome) IN `

// markOneShotDone keeps a one-shot job whose run is recorded. It also deletes the finished
// one-shot jobs that have been answered, or that have no queued, started or failed run.
func (t *tx) markOneShotDone(persona string, job cron.Job, due time.Time) {
	t.putJob(cron.Entry{Job: job, Persona: persona, Source: cron.OneShotDone, Due: due})
	t.exec("DELETE FROM jobs WHERE source = ? AND (EXISTS "+runsSince+"('answered')) OR NOT EXISTS "+runsSince+"('queued', 'started', 'failed')))", cron.OneShotDone)
}

// FailedJobs returns the persona's jobs whose one run failed, and that have had no answer since.
func (s *Store) FailedJobs(ctx context.Context, persona string) ([]cron.Entry, error) {
	jobs, err := collect(ctx, s.db, jobFields,
		selectJobs+"WHERE persona = ? AND source = ? AND EXISTS "+runsSince+"('failed')) AND NOT EXISTS "+runsSince+"('answered'))", persona, cron.OneShotDone)
	for i := range jobs {
		jobs[i].Due = time.Time{}
	}
	return jobs, err
}
