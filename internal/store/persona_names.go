package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/memory"
	"pantheon/internal/message"
)

// nameColumn is a column whose whole value is a persona's name, in the rows that meet a condition.
type nameColumn struct {
	table, column string
	// isHistory is true for the rows that outlast the persona, until they are pruned.
	isHistory bool
	condition string
}

// nameColumns lists every column that holds a persona's name. A test fails until each new text column is classified.
var nameColumns = []nameColumn{
	{table: "alerts", column: "persona"},
	{table: "bots", column: "persona"},
	{table: "conversations", column: "persona"},
	{table: "episodes", column: "persona"},
	{table: "final_counts", column: "persona"},
	{table: "jobs", column: "persona"},
	{table: "looks", column: "persona"},
	{table: "memberships", column: "persona"},
	{table: "notes", column: "persona"},
	{table: "personas", column: "name"},
	{table: "progress_posts", column: "persona"},
	{table: "runs", column: "persona"},
	{table: "threads", column: "owner"},
	{table: "watched_transcripts", column: "persona"},

	{table: "heard", column: "persona", isHistory: true},
	{table: "messages", column: "persona", isHistory: true},
	{table: "messages", column: "sender_name", isHistory: true, condition: "sender_role = 'persona'"},
	{table: "messages", column: "origin_address", isHistory: true, condition: "origin_route = 'persona'"},
	{table: "replies", column: "persona", isHistory: true},
	{table: "sayings", column: "persona", isHistory: true},
	{table: "turns", column: "persona", isHistory: true},
	{table: "usage", column: "persona", isHistory: true},
}

// where selects the rows that have the name ?1.
func (c nameColumn) where() string {
	return fmt.Sprintf(" WHERE %s = ?1 AND %s", c.column, cmp.Or(c.condition, "TRUE"))
}

// RenamePersona gives all of a persona's records another name, and passes their paths through move. It is safe to
// repeat. Records that already have the new name are kept. If both names have a row for one key, the renamed row wins.
func (s *Store) RenamePersona(ctx context.Context, from, to string, move func(string) string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		// The rename replaces the checkpoint of the new name, so nothing would finish the messages that it has started.
		t.exec(`UPDATE messages SET state = 'queued', retry = 1, joined_to = '' WHERE persona = ?2 AND state = 'started'
			AND EXISTS (SELECT 1 FROM personas WHERE name = ?1)`, from, to)
		t.exec(`UPDATE usage SET tokens = usage.tokens + other.tokens FROM usage other
			WHERE usage.persona = ?1 AND other.persona = ?2 AND other.day = usage.day`, from, to)
		t.reindexEpisodes(from, to)
		for _, c := range nameColumns {
			t.exec("UPDATE OR REPLACE "+c.table+" SET "+c.column+" = ?2"+c.where(), from, to)
		}
		t.renameWithinValues(from, to)
		t.movePaths(move)
	})
}

// reindexEpisodes makes a persona's episodes findable under another name.
func (t *tx) reindexEpisodes(from, to string) {
	episodes, err := collect(t.ctx, t.sql, episodeFields, selectEpisodes+"WHERE persona = ?", from)
	t.err = cmp.Or(t.err, err)
	for _, e := range episodes {
		terms := indexTokens(to, append(memory.Terms(e.Prompt), memory.Terms(e.Reply)...))
		t.exec("DELETE FROM episode_terms WHERE rowid = ?", e.ID)
		t.exec("INSERT INTO episode_terms (rowid, terms) VALUES (?, ?)", e.ID, strings.Join(terms, " "))
	}
}

// renameWithinValues changes the name where it is part of a key, a label or a JSON document. A persona's name cannot
// contain a GLOB wildcard, so it needs no escaping.
func (t *tx) renameWithinValues(from, to string) {
	for _, statement := range []string{
		`UPDATE OR IGNORE messages SET source_key = ?2 || substr(source_key, length(?1) + 1) WHERE source_key GLOB ?1 || '@*'`,
		`UPDATE OR REPLACE recalled SET what = ?2 || substr(what, length(?1) + 1) WHERE what GLOB ?1 || ' *'`,
		`UPDATE OR REPLACE alerts SET cause = substr(cause, 1, length(cause) - length(?1)) || ?2 WHERE cause GLOB '* ' || ?1`,
		`UPDATE OR REPLACE facts SET name = substr(name, 1, length(name) - length(?1)) || ?2 WHERE name GLOB 'last post about * ' || ?1`,
		`UPDATE episodes SET sender = ?2 || ' (persona)' WHERE sender = ?1 || ' (persona)'`,
	} {
		t.exec(statement, from, to)
	}
	// Attachments may be nested in quotes and forwards, so the JSON is rewritten as text. The pattern cannot match a
	// person's words, in which JSON escapes the quotation marks.
	t.exec("UPDATE heard SET body = replace(body, ?1, ?2) WHERE instr(body, ?1)", `"receiver":"`+from+`"`, `"receiver":"`+to+`"`)
}

// CancelMessagesTo ends each message to a persona that is queued or running. The persona's loop must not be running.
func (s *Store) CancelMessagesTo(ctx context.Context, now time.Time, persona, reason string) error {
	return s.transact(ctx, now, func(t *tx) {
		open, err := collect(t.ctx, t.sql, oneText, "SELECT id FROM messages WHERE persona = ? AND state IN ('queued', 'started') ORDER BY seq", persona)
		t.err = err
		for _, id := range open {
			t.finish(message.ID(id), message.Outcome{State: message.Cancelled, Reason: reason})
		}
	})
}

// RemovePersona deletes all of a persona's records but its history, and drops the posts that its bots have yet to make.
func (s *Store) RemovePersona(ctx context.Context, name string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("DELETE FROM episode_terms WHERE rowid IN (SELECT id FROM episodes WHERE persona = ?)", name)
		t.exec("DELETE FROM recalled WHERE conversation IN (SELECT id FROM conversations WHERE persona = ?)", name)
		t.exec("UPDATE sayings SET state = ?, reason = 'its persona was removed' WHERE persona = ? AND state = ?", Dropped, name, Pending)
		for _, c := range nameColumns {
			if !c.isHistory {
				t.exec("DELETE FROM "+c.table+c.where(), name)
			}
		}
	})
}

// Belongings counts what the database holds for a persona.
type Belongings struct{ Jobs, Episodes, Notes, Rules, OpenMessages int }

// BelongingsOf counts what a removal would delete or cancel.
func (s *Store) BelongingsOf(ctx context.Context, name string) (Belongings, error) {
	fields := func(b *Belongings) []any { return []any{&b.Jobs, &b.Episodes, &b.Notes, &b.Rules, &b.OpenMessages} }
	counts, err := collect(ctx, s.db, fields, `SELECT
		(SELECT count(*) FROM jobs WHERE persona = ?1 AND source != ?2),
		(SELECT count(*) FROM episodes WHERE persona = ?1),
		(SELECT count(*) FROM notes WHERE persona = ?1 AND text != ''),
		(SELECT count(*) FROM personas, json_each(state, '$.always') WHERE name = ?1),
		(SELECT count(*) FROM messages WHERE persona = ?1 AND state IN ('queued', 'started'))`, name, cron.OneShotDone)
	return cmp.Or(counts...), err
}
