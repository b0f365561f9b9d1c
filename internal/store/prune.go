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
	// recent is the least time for which inbound keys and usage records are kept. It must exceed both the time for which a
	// chat service redelivers a message, and the day over which turns are counted.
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

// prunable is the SQL condition for a message m that ended long ago and that nothing waits for.
const prunable = `m.sent_at < :before AND m.state NOT IN ('queued', 'started')
	AND NOT EXISTS (SELECT 1 FROM steps WHERE message = m.id AND at >= :before)
	AND NOT EXISTS (SELECT 1 FROM outbox WHERE message = m.id AND NOT sent)
	AND NOT EXISTS (SELECT 1 FROM sayings WHERE message = m.id AND state = 'waiting')
	AND m.id NOT IN (SELECT value FROM json_each(:needed))`

// The order of prunings matters: a run is deleted before its message, and a post after its message.
var prunings = []struct{ table, statement string }{
	{"runs", `DELETE FROM runs WHERE due < :before AND persona || ' ' || name || ' ' || due NOT IN (SELECT value FROM json_each(:needed))
		AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.id = runs.message AND NOT (` + prunable + `))`},
	{"messages", "DELETE FROM messages AS m WHERE " + prunable},
	{"sayings", "DELETE FROM sayings WHERE added_at < :before AND state != 'waiting' AND NOT EXISTS (SELECT 1 FROM messages WHERE id = sayings.message)"},
	{"turns", "DELETE FROM turns WHERE ended_at < min(:before, :recent)"},
	{"threads", "DELETE FROM threads WHERE at < :before * 1000"},
	{"looks", "DELETE FROM looks WHERE at < :before * 1000"},
	{"usage", "DELETE FROM usage WHERE day < date(min(:before, :recent) / 1000, 'unixepoch')"},
	{"replies", "DELETE FROM replies WHERE at < min(:before, :recent)"},
	{"final_counts", "DELETE FROM final_counts WHERE at < :recent"},
	{"watched_transcripts", "DELETE FROM watched_transcripts WHERE left_at BETWEEN 1 AND min(:before, :recent)"},
	{"transcripts", "DELETE FROM transcripts WHERE counted_at < min(:before, :recent) AND path NOT IN (SELECT path FROM watched_transcripts)"},
	{"conversations", "DELETE FROM conversations WHERE key GLOB 'run:*' AND NOT EXISTS (SELECT 1 FROM messages WHERE id = substr(key, 5))"},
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
		// Once its answer is pruned, a finished one-shot job could look failed again.
		t.exec("DELETE FROM jobs WHERE source = ? AND EXISTS "+runsSince+"('answered'))", cron.OneShotDone)
	})
	if err != nil {
		return err
	}
	inUse, err := s.messagesInUse(ctx)
	if err != nil {
		return err
	}
	failures, err := s.currentFailures(ctx, keep.Failures)
	if err != nil {
		return err
	}
	needed, err := json.Marshal(append(append([]string{}, inUse...), failures...))
	if err != nil {
		return err
	}
	args := []any{
		sql.Named("now", now.UnixMilli()),
		sql.Named("before", before),
		sql.Named("recent", now.Add(-recent).UnixMilli()),
		sql.Named("horizon", horizon),
		sql.Named("needed", string(needed)),
	}
	for _, pruning := range prunings {
		if err := s.inBatches(ctx, pruning.table, pruning.statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// horizon returns the time up to which every configured bot is in sync, or limit if that is earlier.
// No catch-up returns a message from before the horizon.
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

// messagesInUse returns the ids of the messages for which another message, a turn or a background task is still at work.
func (s *Store) messagesInUse(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, oneText, `SELECT link.value FROM messages m, json_each(json_array(m.serves, m.chain, m.parent, m.answer_to)) link
			WHERE m.state IN ('queued', 'started') OR m.id IN (SELECT message FROM outbox WHERE NOT sent)
		UNION SELECT atom FROM personas, json_tree(json_remove(state, '$.last_turn')) WHERE key = 'serves'`)
}

// currentFailures returns the keys of each existing job's latest failed runs in a row, and the ids of their messages.
// They are the evidence that the job is failing.
func (s *Store) currentFailures(ctx context.Context, limit int) (names []string, err error) {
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

// inBatches applies a statement to a table, one range of rows at a time. The statement must end in a WHERE condition.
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
