package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/agent"
)

// TranscriptCursor says how far a transcript's tokens have been counted, and how full the context was at its last reply.
type TranscriptCursor struct {
	agent.Bookmark
	Context agent.ContextSize
}

// TranscriptCursor returns the cursor of the transcript at path. It is zero for a new transcript.
func (s *Store) TranscriptCursor(ctx context.Context, path string) (TranscriptCursor, error) {
	fields := func(c *TranscriptCursor) []any {
		return []any{&c.Offset, &c.Turn, &c.Reply, &c.Context.Tokens, &c.Context.Window}
	}
	cursors, err := collect(ctx, s.db, fields, "SELECT position, turn, reply, tokens, room FROM transcripts WHERE path = ?", path)
	return cmp.Or(cursors...), err
}

// Count stores replies, and the new cursor of their transcript. A reply that is stored already keeps its highest counts.
func (s *Store) Count(ctx context.Context, now time.Time, persona, path string, cursor TranscriptCursor, replies []agent.Usage) error {
	return s.transact(ctx, now, func(t *tx) {
		for _, reply := range replies {
			tokens := reply.Tokens
			t.exec(`INSERT INTO replies (id, persona, turn, at, input, output, cache_write, cache_read, unfinished) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET input = max(input, excluded.input), output = max(output, excluded.output),
					cache_write = max(cache_write, excluded.cache_write), cache_read = max(cache_read, excluded.cache_read),
					unfinished = unfinished AND excluded.unfinished`,
				reply.Reply, persona, reply.Turn, reply.At.UnixMilli(), tokens.Input, tokens.Output, tokens.CacheWrite, tokens.CacheRead, reply.Unfinished)
		}
		t.finishReplies(persona)
		t.exec("REPLACE INTO transcripts (path, position, turn, reply, tokens, room, counted_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
			path, cursor.Offset, cursor.Turn, cursor.Reply, cursor.Context.Tokens, cursor.Context.Window, t.now)
	})
}

// WatchedTranscript is a conversation whose transcripts may have replies that are not counted yet.
// Each commit of a persona's state watches the conversation that it names, and makes LeftAt zero again.
type WatchedTranscript struct {
	Path   string
	LeftAt time.Time
}

// WatchedTranscripts returns a persona's watched conversations.
func (s *Store) WatchedTranscripts(ctx context.Context, persona string) ([]WatchedTranscript, error) {
	return collect(ctx, s.db, func(w *WatchedTranscript) []any { return []any{&w.Path, millis{&w.LeftAt}} },
		"SELECT path, left_at FROM watched_transcripts WHERE persona = ? ORDER BY rowid", persona)
}

// LeaveTranscript sets a conversation's LeftAt, unless the persona's stored state is in that conversation.
func (s *Store) LeaveTranscript(ctx context.Context, now time.Time, persona, path string) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec(`UPDATE watched_transcripts SET left_at = ?3 WHERE persona = ?1 AND path = ?2
			AND NOT EXISTS (SELECT 1 FROM personas WHERE name = ?1 AND state ->> 'transcript' = ?2)`, persona, path, t.now)
	})
}

// UnwatchTranscript stops watching a conversation, unless the persona has returned to it since watched was read.
func (s *Store) UnwatchTranscript(ctx context.Context, persona string, watched WatchedTranscript) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("DELETE FROM watched_transcripts WHERE persona = ? AND path = ? AND left_at = ?", persona, watched.Path, watched.LeftAt.UnixMilli())
	})
}
