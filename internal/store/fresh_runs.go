package store

import (
	"context"
	"time"

	"pantheon/internal/message"
)

// UntoldRuns returns, for each of a persona's jobs, the latest answered run that had a conversation of its own, the
// newest first. It leaves out the runs that began before since, and those that conversation has been told of.
func (s *Store) UntoldRuns(ctx context.Context, persona, conversation string, since time.Time) ([]message.Message, error) {
	return collect(ctx, s.db, messageFields, selectMessages+`WHERE seq IN (
			SELECT max(m.seq) FROM turns t JOIN messages m ON m.id = t.message
			WHERE t.persona = ?1 AND t.began_at >= ?2 AND m.conversation_key = ?3 || m.id AND m.state = 'answered' AND m.reply != ''
			GROUP BY m.sender_name)
		AND NOT EXISTS (SELECT 1 FROM recalled WHERE conversation = ?4 AND what = conversation_key)
		ORDER BY seq DESC`, persona, since.UnixMilli(), message.RunThread(""), conversation)
}
