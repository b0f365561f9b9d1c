package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

const (
	// pruneBatch is how many rows one transaction looks at.
	pruneBatch = 200
	// recent is longer than a chat service redelivers a message, and than a day's turns are counted.
	recent = 48 * time.Hour
)

// Retention says what Prune keeps.
type Retention struct {
	Records time.Duration
	// Failures is how many of a job's latest failures in a row stay, however old.
	Failures int
	// Bots names the personas that have a bot on each service.
	Bots map[place.Service][]string
}

// prunable is true of a message m that has long ended, and that nothing waits for.
const prunable = `m.sent_at < :before AND m.state NOT IN ('queued', 'started')
	AND NOT EXISTS (SELECT 1 FROM steps WHERE message = m.id AND at >= :before)
	AND NOT EXISTS (SELECT 1 FROM outbox WHERE message = m.id AND NOT sent)
	AND NOT EXISTS (SELECT 1 FROM sayings WHERE message = m.id AND state = 'waiting')
	AND m.id NOT IN (SELECT value FROM json_each(:needed))`

// prunings are in order: a run goes before its message, and a saying after it.
var prunings = []struct{ table, statement string }{
	{"runs", `DELETE FROM runs WHERE due < :before AND persona || ' ' || name || ' ' || due NOT IN (SELECT value FROM json_each(:needed))
		AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.id = runs.message AND NOT (` + prunable + `))`},
	{"messages", "DELETE FROM messages AS m WHERE " + prunable},
	{"sayings", "DELETE FROM sayings WHERE added_at < :before AND state != 'waiting' AND NOT EXISTS (SELECT 1 FROM messages WHERE id = sayings.message)"},
	{"turns", "DELETE FROM turns WHERE ended_at < min(:before, :recent)"},
	{"threads", "DELETE FROM threads WHERE at < :before * 1000"},
	{"looks", "DELETE FROM looks WHERE at < :before * 1000"},
	{"usage", "DELETE FROM usage WHERE day < date(min(:before, :recent) / 1000, 'unixepoch')"},
	{"recalled", "DELETE FROM recalled WHERE at < :before"},
	{"trails", "DELETE FROM trails WHERE at < :before"},
	{"notes", "DELETE FROM notes WHERE used_at < :now - " + strconv.FormatInt(memory.NoteLife.Milliseconds(), 10)},
	{"pairing_codes", "DELETE FROM pairing_codes WHERE expires_at <= :now"},
	{"heard", "DELETE FROM heard WHERE stored_at < min(:before, :recent) AND NOT pending AND at < :horizon * 1000"},
	{"heard", "UPDATE heard SET place = '', body = '{}' WHERE stored_at < :before AND NOT pending AND body != '{}'"},
}

// Prune deletes old records, in transactions so small that no other work waits long.
func (s *Store) Prune(ctx context.Context, now time.Time, keep Retention) error {
	before := now.Add(-keep.Records).UnixMilli()
	horizon, err := s.horizon(ctx, min(before, now.Add(-recent).UnixMilli()), keep.Bots)
	if err != nil {
		return err
	}
	err = s.transact(ctx, now, func(t *tx) {
		// A bot that is configured again must not catch up on messages whose keys are gone.
		t.exec("UPDATE bots SET mark = ?1 WHERE mark < ?1", horizon)
		// Without its answer, a spent job could look failed again.
		t.exec("DELETE FROM jobs WHERE source = ? AND EXISTS "+runsSince+"('answered'))", cron.OneShotDone)
	})
	if err != nil {
		return err
	}
	served, err := s.served(ctx)
	if err != nil {
		return err
	}
	failures, err := s.standingFailures(ctx, keep.Failures)
	if err != nil {
		return err
	}
	needed, err := json.Marshal(append(append([]string{}, served...), failures...))
	for _, pruning := range prunings {
		if err == nil {
			err = s.inBatches(ctx, pruning.table, pruning.statement, sql.Named("now", now.UnixMilli()), sql.Named("before", before),
				sql.Named("recent", now.Add(-recent).UnixMilli()), sql.Named("horizon", horizon), sql.Named("needed", string(needed)))
		}
	}
	return err
}

// horizon is the time, at the latest limit, from before which no catch-up returns a message.
func (s *Store) horizon(ctx context.Context, limit int64, configured map[place.Service][]string) (int64, error) {
	for service, personas := range configured {
		bots, err := s.Bots(ctx, service)
		if err != nil {
			return 0, err
		}
		for _, bot := range bots {
			if slices.Contains(personas, bot.Persona) {
				limit = min(limit, bot.SyncedUntil.UnixMilli())
			}
		}
	}
	return limit, nil
}

func oneText(into *string) []any { return []any{into} }

// served returns the messages on whose behalf another message, a turn or a background task is still at work.
func (s *Store) served(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, oneText, `SELECT link.value FROM messages m, json_each(json_array(m.serves, m.chain, m.parent, m.answer_to)) link
			WHERE m.state IN ('queued', 'started') OR m.id IN (SELECT message FROM outbox WHERE NOT sent)
		UNION SELECT atom FROM personas, json_tree(json_remove(state, '$.last_turn')) WHERE key = 'serves'`)
}

// standingFailures names the runs, and their messages, from which a job that still exists is known to fail.
func (s *Store) standingFailures(ctx context.Context, limit int) (names []string, err error) {
	jobs, err := collect(ctx, s.db, func(r *Run) []any { return []any{&r.Persona, &r.Name} },
		`SELECT persona, name FROM (SELECT DISTINCT persona, name FROM runs) r
		WHERE EXISTS (SELECT 1 FROM jobs WHERE persona = r.persona AND definition ->> 'name' = r.name)
			OR EXISTS (SELECT 1 FROM personas WHERE name = r.persona AND instr(state -> 'jobs', json_quote(r.name)))`)
	for _, job := range jobs {
		results, err := s.Results(ctx, job.Persona, job.Name, limit)
		if err != nil {
			return nil, err
		}
		for _, run := range results {
			if run.Outcome != message.Failed {
				break
			}
			names = append(names, fmt.Sprintf("%s %s %d", run.Persona, run.Name, run.Due.UnixMilli()), string(run.Message))
		}
	}
	return names, err
}

// inBatches applies a statement, which ends in a condition, to one stretch of a table after another.
func (s *Store) inBatches(ctx context.Context, table, statement string, args ...any) error {
	for after := int64(0); ctx.Err() == nil; {
		rows, err := collect(ctx, s.db, func(row *int64) []any { return []any{row} },
			"SELECT rowid FROM "+table+" WHERE rowid > ? ORDER BY rowid LIMIT ?", after, pruneBatch)
		if err != nil || len(rows) == 0 {
			return err
		}
		after = rows[len(rows)-1]
		err = s.transact(ctx, time.Time{}, func(t *tx) {
			t.exec(fmt.Sprintf("%s AND rowid BETWEEN %d AND %d", statement, rows[0], after), args...)
		})
		if err != nil {
			return fmt.Errorf("prune %s: %w", table, err)
		}
	}
	return ctx.Err()
}

// Behind returns the personas that have a queued or started message from before a time.
func (s *Store) Behind(ctx context.Context, before time.Time) ([]string, error) {
	return collect(ctx, s.db, oneText, "SELECT DISTINCT persona FROM messages WHERE state IN ('queued', 'started') AND sent_at < ?", before.UnixMilli())
}
