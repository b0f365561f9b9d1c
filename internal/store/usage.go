package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/agent"
)

// TranscriptCursor says how far a transcript's tokens have been counted, and what its last reply used.
type TranscriptCursor struct {
	agent.Bookmark
	Last agent.Usage
}

// TranscriptCursor returns the cursor of the transcript at path. It is zero for a new transcript.
func (s *Store) TranscriptCursor(ctx context.Context, path string) (TranscriptCursor, error) {
	cursors, err := collect(ctx, s.db, func(c *TranscriptCursor) []any { return []any{&c.Offset, &c.Reply, &c.Last.Tokens, &c.Last.Window} },
		"SELECT position, reply, tokens, room FROM transcripts WHERE path = ?", path)
	return cmp.Or(cursors...), err
}

// Count adds the tokens of each reply to the total for its day in zone, and stores the transcript's new cursor.
func (s *Store) Count(ctx context.Context, persona, path string, cursor TranscriptCursor, replies []agent.Usage, zone *time.Location) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		days := map[string]int{}
		for _, reply := range replies {
			days[reply.At.In(zone).Format(time.DateOnly)] += reply.Tokens
		}
		for day, tokens := range days {
			t.exec("INSERT INTO usage (persona, day, tokens) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens", persona, day, tokens)
		}
		t.exec("REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?)", path, cursor.Offset, cursor.Reply, cursor.Last.Tokens, cursor.Last.Window)
	})
}

// Today returns a persona's turns and tokens on the day of now.
func (s *Store) Today(ctx context.Context, persona string, now time.Time) (turns, tokens int, err error) {
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	err = s.db.QueryRowContext(context.WithoutCancel(ctx), `SELECT (SELECT count(*) FROM turns WHERE persona = ?1 AND began_at >= ?2),
		coalesce((SELECT tokens FROM usage WHERE persona = ?1 AND day = ?3), 0)`, persona, midnight.UnixMilli(), now.Format(time.DateOnly)).Scan(&turns, &tokens)
	return turns, tokens, err
}
