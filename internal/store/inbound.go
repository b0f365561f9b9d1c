package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// Inbound is a message in a chat. By is the persona whose bot received it first.
type Inbound struct {
	chat.Inbound
	By       string
	Seq      int64
	StoredAt time.Time
	// Revision counts the changes to the message. Batch is 0 until the message has been ingested once, and then the Seq of
	// the first of the messages that were ingested as one.
	Revision, Batch int64
}

const selectInbound = "SELECT body, persona, seq, stored_at, revision, batch FROM heard "

func inboundFields(inbound *Inbound) []any {
	return []any{document[chat.Inbound]{&inbound.Inbound}, &inbound.By, &inbound.Seq, millis{&inbound.StoredAt}, &inbound.Revision, &inbound.Batch}
}

// Receive stores a chat message as pending until Ingest handles it, or applies an edit or a deletion to a stored one. It
// reports whether anything has changed.
func (s *Store) Receive(ctx context.Context, now time.Time, inbound Inbound) (changed bool, err error) {
	err = s.transact(ctx, now, func(t *tx) {
		stored, isKnown := t.original(inbound)
		// The key of an older message may have been pruned, so its edit could repeat what was done long ago.
		isOldEdit := inbound.Change == chat.Edited && now.Sub(inbound.At) > recent
		switch {
		case isKnown:
			changed = t.revise(stored, inbound.Inbound)
		case inbound.Change == chat.Deleted || isOldEdit:
			t.receive(Inbound{By: inbound.By, Inbound: chat.Inbound{Key: inbound.Key, At: inbound.At}}, false)
		default:
			inbound.Change = ""
			changed = t.receive(inbound, true)
			t.noteMembership(inbound)
		}
	})
	return changed, err
}

// Ignore keeps only a message's key and place, so that it is counted, and starts nothing even if its sender is let in later.
func (s *Store) Ignore(ctx context.Context, now time.Time, inbound Inbound) (added bool, err error) {
	err = s.transact(ctx, now, func(t *tx) { added = t.ignore(inbound) })
	return added, err
}

func (t *tx) ignore(inbound Inbound) bool {
	return t.receive(Inbound{By: inbound.By, Inbound: chat.Inbound{Key: inbound.Key, Place: inbound.Place, At: inbound.At}}, false)
}

func (t *tx) receive(inbound Inbound, pending bool) bool {
	body, err := json.Marshal(inbound.Inbound)
	t.err = cmp.Or(t.err, err)
	// A plain INSERT OR IGNORE would write to the disk for each further copy, to count up seq.
	return t.exec(`INSERT INTO heard (key, persona, place, at, stored_at, pending, body)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS (SELECT 1 FROM heard WHERE key = ?1)`,
		inbound.Key, inbound.By, inbound.Place.String(), inbound.At.UnixMicro(), t.now, pending, string(body))
}

// PendingInbound returns the chat messages that are received and not yet ingested, in the order in which they were sent.
func (s *Store) PendingInbound(ctx context.Context) ([]Inbound, error) {
	return collect(ctx, s.db, inboundFields, selectInbound+"WHERE pending ORDER BY at, seq")
}

// OldestPendingInbound returns the first few messages of PendingInbound.
func (s *Store) OldestPendingInbound(ctx context.Context, limit int) ([]Inbound, error) {
	return collect(ctx, s.db, inboundFields, selectInbound+"WHERE pending ORDER BY at, seq LIMIT ?", limit)
}

// Between selects the last Limit messages in a place that lie between two sequence numbers.
type Between struct {
	Place         place.Place
	After, Before int64
	Limit         int
	// By, if set, keeps only what that persona's bot has received or said.
	By string
}

// Unloaded counts the messages that Heard does not return. Earlier are those beyond its limit, and Outsiders those that
// Ignore has stored without their text.
type Unloaded struct{ Earlier, Outsiders int }

// Heard returns the selected messages, oldest first, without those that were deleted.
func (s *Store) Heard(ctx context.Context, between Between) ([]chat.Inbound, Unloaded, error) {
	const selected = ` FROM heard WHERE place = ?1 AND seq > ?2 AND seq < ?3 AND ?4 IN ('', persona)
		AND body ->> 'change' IS NULL AND body ->> 'button' IS NULL `
	args := []any{between.Place.String(), between.After, between.Before, between.By}
	counts, err := collect(ctx, s.db, func(u *Unloaded) []any { return []any{&u.Earlier, &u.Outsiders} },
		"SELECT count(*) FILTER (WHERE body ->> 'user' != ''), count(*) FILTER (WHERE body ->> 'user' = '')"+selected, args...)
	if err != nil {
		return nil, Unloaded{}, err
	}
	messages, err := collect(ctx, s.db, func(inbound *chat.Inbound) []any { return []any{document[chat.Inbound]{inbound}} },
		"SELECT body"+selected+"AND body ->> 'user' != '' ORDER BY seq DESC LIMIT ?5", append(args, between.Limit)...)
	slices.Reverse(messages)
	unloaded := counts[0]
	unloaded.Earlier -= len(messages)
	return messages, unloaded, err
}

// LastWrittenTo returns the persona, other than except, to which a user last sent a direct message, or "" if there is none.
func (s *Store) LastWrittenTo(ctx context.Context, service place.Service, user, except string) (string, error) {
	personas, err := collect(ctx, s.db, func(persona *string) []any { return []any{persona} }, `SELECT persona FROM heard
		WHERE place LIKE ? || ':%' AND persona != ? AND body ->> 'direct' AND body ->> 'user' = ? ORDER BY seq DESC LIMIT 1`, service, except, user)
	return cmp.Or(personas...), err
}

// LastAddressed returns the persona to which a user's last message in a place went, if that was sent after since.
func (s *Store) LastAddressed(ctx context.Context, in place.Place, user string, since time.Time) (string, error) {
	personas, err := collect(ctx, s.db, oneText, `SELECT m.persona FROM heard h JOIN questions q ON q.batch = h.batch AND q.batch != 0
		JOIN messages m ON m.id = q.message WHERE h.place = ? AND h.at >= ? AND q.asker = ? AND NOT q.overheard ORDER BY h.seq DESC LIMIT 1`,
		in.String(), since.UnixMicro(), user)
	return cmp.Or(personas...), err
}

// ChatMessage is a message to a persona that came from a chat.
type ChatMessage struct {
	message.Message
	ChatID, Asker string
	Overheard     bool
	batch         int64
	// Refusal, if set, makes the message fail at once with this reason.
	Refusal string
}

// Ingestion is all that follows from one message in a chat, or from a batch of them that a person sent as one.
type Ingestion struct {
	Inbound  []Inbound
	Messages []ChatMessage
	Notices  []OutboundPost
	Mentions []Mention
	// Owner, if set, is the persona that owns the thread from now on.
	Owner string
}

// ErrRevised says that a chat message has changed during its ingestion. It is still pending.
var ErrRevised = errors.New("the message has changed")

// Ingest stores an ingestion in one transaction.
func (s *Store) Ingest(ctx context.Context, now time.Time, ingestion Ingestion) error {
	first, last := ingestion.Inbound[0], ingestion.Inbound[len(ingestion.Inbound)-1]
	batch := cmp.Or(first.Batch, first.Seq)
	return s.transact(ctx, now, func(t *tx) {
		t.touch(last.By)
		for _, inbound := range ingestion.Inbound {
			if !t.exec("UPDATE heard SET pending = 0, batch = ? WHERE seq = ? AND revision = ?", batch, inbound.Seq, inbound.Revision) {
				t.err = cmp.Or(t.err, ErrRevised)
				return
			}
		}
		if ingestion.Owner != "" {
			t.exec("REPLACE INTO threads (place, owner, at) VALUES (?, ?, ?)", last.Place.String(), ingestion.Owner, last.At.UnixMicro())
		}
		for _, m := range ingestion.Messages {
			if !t.add(m.Message) {
				continue
			}
			m.batch = batch
			t.addChatMessage(m, last.Direct)
			if t.queueOverLimit(m.To) {
				m.Refusal = ErrQueueFull.Error()
			}
			if m.Refusal != "" {
				t.finish(m.ID, message.Outcome{State: message.Failed, Reason: m.Refusal})
				continue
			}
			t.exec(`INSERT INTO looks (place, persona, at, heard) VALUES (?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET at = max(at, excluded.at), heard = max(heard, excluded.heard)`, last.Place.String(), m.To, last.At.UnixMicro(), last.Seq)
		}
		t.addMentions(ingestion.Mentions)
		for _, notice := range ingestion.Notices {
			t.enqueuePost(notice)
		}
	})
}

// ThreadOwner returns the persona that owns a thread, if any does.
func (s *Store) ThreadOwner(ctx context.Context, thread place.Place) (string, error) {
	owners, err := collect(ctx, s.db, func(owner *string) []any { return []any{owner} }, "SELECT owner FROM threads WHERE place = ?", thread.String())
	return cmp.Or(owners...), err
}

// Threads returns the last limit threads that a persona owns on a service and that were active after since.
func (s *Store) Threads(ctx context.Context, service place.Service, persona string, since time.Time, limit int) ([]place.Place, error) {
	return collect(ctx, s.db, func(thread *place.Place) []any { return []any{textual{thread}} },
		"SELECT place FROM threads WHERE owner = ? AND at > ? AND place LIKE ? || ':%' ORDER BY at DESC LIMIT ?",
		persona, since.UnixMicro(), service, limit)
}

// ReadCursor is the last message in a place that a persona was given. It is zero if there was none.
type ReadCursor struct {
	At  time.Time
	Seq int64
}

// ReadCursor returns how far a persona has read in a place.
func (s *Store) ReadCursor(ctx context.Context, in place.Place, persona string) (ReadCursor, error) {
	cursors, err := collect(ctx, s.db, func(cursor *ReadCursor) []any { return []any{micros{&cursor.At}, &cursor.Seq} },
		"SELECT at, heard FROM looks WHERE place = ? AND persona = ?", in.String(), persona)
	return cmp.Or(cursors...), err
}
