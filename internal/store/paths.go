package store

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"time"
)

// pathColumns may hold paths that are still to be used. What was said in the past stays as it was said.
var pathColumns = []struct {
	table, column, condition string
	isJSON                   bool
}{
	{table: "messages", column: "text", condition: "state IN ('queued', 'started')"},
	{table: "messages", column: "quoted", condition: "state IN ('queued', 'started')"},
	{table: "messages", column: "context", condition: "state IN ('queued', 'started')"},
	{table: "outbox", column: "reply", condition: "NOT sent"},
	{table: "outbox", column: "whole", condition: "NOT sent"},
	{table: "sayings", column: "file", condition: "state = 'waiting'"},
	{table: "notes", column: "text"},
	{table: "transcripts", column: "path"},
	{table: "watched_transcripts", column: "path"},
	{table: "jobs", column: "definition", isJSON: true},
	{table: "personas", column: "state", isJSON: true},
}

// MovePaths passes each text that may hold a path through move.
func (s *Store) MovePaths(ctx context.Context, move func(string) string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) { t.movePaths(move) })
}

func (t *tx) movePaths(move func(string) string) {
	type cell struct {
		row  int64
		text string
	}
	for _, c := range pathColumns {
		cells, err := collect(t.ctx, t.sql, func(c *cell) []any { return []any{&c.row, &c.text} },
			"SELECT rowid, "+c.column+" FROM "+c.table+" WHERE "+cmp.Or(c.condition, "TRUE"))
		t.err = cmp.Or(t.err, err)
		rewrite := move
		if c.isJSON {
			rewrite = func(document string) string { return rewriteStrings(document, move) }
		}
		for _, cell := range cells {
			if moved := rewrite(cell.text); moved != cell.text {
				t.exec("UPDATE OR REPLACE "+c.table+" SET "+c.column+" = ? WHERE rowid = ?", moved, cell.row)
			}
		}
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// rewriteStrings changes the strings of a JSON document, and nothing else in it.
func rewriteStrings(document string, rewrite func(string) string) string {
	return jsonString.ReplaceAllStringFunc(document, func(written string) string {
		var text string
		if json.Unmarshal([]byte(written), &text) != nil || rewrite(text) == text {
			return written
		}
		rewritten, _ := json.Marshal(rewrite(text)) // a string always encodes
		return string(rewritten)
	})
}

// TranscriptPaths returns the paths of the transcripts on record, the latest first.
func (s *Store) TranscriptPaths(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, oneText, `SELECT path FROM (
		SELECT path, 1 AS is_current, rowid AS seq FROM watched_transcripts UNION ALL SELECT path, 0, rowid FROM transcripts
	) ORDER BY is_current DESC, seq DESC`)
}
