package store

import (
	"context"
	"encoding/json"
	"slices"

	"pantheon/internal/cron"
)

// namesOf returns every name of the job that answers to name. A run keeps the name that its job had at the time.
func (s *Store) namesOf(ctx context.Context, persona, name string) ([]string, error) {
	if name == "" {
		return nil, nil
	}
	// A job in the session is kept in its persona's state, with the same keys for its names.
	jobs, err := collect(ctx, s.db, func(job *cron.Job) []any { return []any{definition{job}} },
		`SELECT definition FROM jobs WHERE persona = ?1
		UNION ALL SELECT value FROM personas, json_each(state, '$.jobs.jobs') WHERE name = ?1`, persona)
	if i := slices.IndexFunc(jobs, func(job cron.Job) bool { return job.AnswersTo(name) }); i >= 0 {
		return jobs[i].Names(), err
	}
	return []string{name}, err
}

// nameList encodes names as a JSON array, for SQLite's json_each.
func nameList(names []string) string {
	list, _ := json.Marshal(append([]string{}, names...)) // strings always encode
	return string(list)
}
