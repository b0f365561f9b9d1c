package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// original finds the stored message that news is a copy, an edit or the deletion of. For an edit that another bot will
// apply, it returns the zero Inbound and true.
func (t *tx) original(news Inbound) (Inbound, bool) {
	found, err := collect(t.ctx, t.sql, inboundFields, selectInbound+"WHERE key = ?", news.Key)
	if err == nil && len(found) == 0 && news.Change == chat.Edited && news.OwnID && !news.Direct {
		// Where each bot numbers the messages for itself, the key is made from the content, so an edit has another key.
		found, err = collect(t.ctx, t.sql, inboundFields, selectInbound+`WHERE place = ?1 AND at = ?2 AND body ->> 'user' = ?3
			AND (persona != ?4 OR body ->> 'id' = ?5) ORDER BY persona != ?4`, news.Place.String(), news.At.UnixMicro(), news.User, news.By, news.ID)
		if len(found) > 0 && found[0].By != news.By {
			return Inbound{}, true // the bot that stored the message gets the edit too, and knows which message it is
		}
	}
	t.err = cmp.Or(t.err, err)
	if len(found) == 0 {
		return Inbound{}, false
	}
	return found[0], true
}

// revise applies an edit or a deletion to a stored message, and reports whether that changed it. If so, the message's
// batch is marked for ingestion again, as are the later messages in that place that are still queued for a persona.
func (t *tx) revise(stored Inbound, news chat.Inbound) bool {
	revised, changed := stored.Revise(news)
	if !changed {
		return false
	}
	body, err := json.Marshal(revised)
	t.err = cmp.Or(t.err, err)
	t.exec("UPDATE heard SET body = ?, revision = revision + 1, pending = 1, stored_at = ? WHERE seq = ?", string(body), t.now, stored.Seq)
	t.exec("UPDATE heard SET pending = 1 WHERE batch = ? AND batch != 0", stored.Batch)
	// A later message that still waits has the old words in its context, or relies on this message to bring that context.
	t.exec(`UPDATE heard SET pending = 1, stored_at = ? WHERE place = ? AND seq > ? AND batch IN
		(SELECT q.batch FROM messages m JOIN questions q ON q.message = m.id WHERE m.state = 'queued' AND q.batch != 0)`,
		t.now, stored.Place.String(), stored.Seq)
	return true
}

// HasPendingRevision reports whether an edit or a deletion that came after since has yet to reach the personas' queues.
func (s *Store) HasPendingRevision(ctx context.Context, since time.Time) (bool, error) {
	found, err := collect(ctx, s.db, oneText, "SELECT key FROM heard WHERE pending AND batch != 0 AND stored_at > ? LIMIT 1", since.UnixMilli())
	return len(found) > 0, err
}

// Derived is a message to a persona that was made from a batch of chat messages.
type Derived struct {
	ID                    message.ID
	To                    string
	State                 message.State
	HasStarted, Overheard bool
}

// DerivedFrom returns the messages that were made from a batch, oldest first.
func (s *Store) DerivedFrom(ctx context.Context, batch int64) ([]Derived, error) {
	return collect(ctx, s.db, func(d *Derived) []any { return []any{&d.ID, &d.To, &d.State, &d.HasStarted, &d.Overheard} },
		`SELECT m.id, m.persona, m.state, m.started_at != 0, q.overheard FROM questions q JOIN messages m ON m.id = q.message
		WHERE q.batch = ? AND q.batch != 0 ORDER BY m.seq`, batch)
}

// OpenInbound returns the chat messages that a persona's bot has received on a service, and that are not answered in the chat yet.
func (s *Store) OpenInbound(ctx context.Context, service place.Service, persona string) ([]chat.Inbound, error) {
	fields := func(inbound *chat.Inbound) []any { return []any{document[chat.Inbound]{inbound}} }
	return collect(ctx, s.db, fields, `SELECT body FROM heard WHERE persona = ? AND place LIKE ? || ':%'
		AND body ->> 'change' IS NULL AND body ->> 'button' IS NULL
		AND seq IN (SELECT seq FROM heard WHERE pending
			UNION SELECT batch FROM questions WHERE NOT settled
			UNION SELECT q.batch FROM messages m JOIN questions q ON q.message = m.id WHERE m.state = 'queued')
		ORDER BY seq`, persona, service)
}

// IsDeleted reports whether the sender of a chat message is known to have deleted it.
func (s *Store) IsDeleted(ctx context.Context, in place.Place, id string) (bool, error) {
	found, err := collect(ctx, s.db, oneText, "SELECT key FROM heard WHERE place = ? AND body ->> 'id' = ? AND body ->> 'change' = ?",
		in.String(), id, chat.Deleted)
	return len(found) > 0, err
}

// Current returns a quoted chat message with its latest edit or deletion applied. If none is stored, it returns quoted.
func (s *Store) Current(ctx context.Context, quoted chat.Inbound) (chat.Inbound, error) {
	found, err := collect(ctx, s.db, inboundFields, selectInbound+"WHERE key = ? AND revision > 0", quoted.Key)
	if len(found) == 0 {
		return quoted, err
	}
	return found[0].Inbound, nil
}

// ReadCursorBefore returns how far a persona had read in a place before a batch. Messages that ended without having
// started, such as cancelled ones, do not count as read.
func (s *Store) ReadCursorBefore(ctx context.Context, in place.Place, persona string, batch int64) (ReadCursor, error) {
	cursors, err := collect(ctx, s.db, func(cursor *ReadCursor) []any { return []any{micros{&cursor.At}, &cursor.Seq} },
		`SELECT h.at, h.seq FROM heard h JOIN questions q ON q.batch = h.batch AND q.batch != 0 JOIN messages m ON m.id = q.message
		WHERE h.place = ? AND h.seq < ? AND m.persona = ? AND (m.state = 'queued' OR m.started_at != 0) ORDER BY h.seq DESC LIMIT 1`,
		in.String(), batch, persona)
	return cmp.Or(cursors...), err
}
