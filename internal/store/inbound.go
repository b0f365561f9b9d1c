package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// Inbound is a message in a chat, and the persona whose bot heard it first.
type Inbound struct {
	chat.Inbound
	By       string
	Seq      int64
	StoredAt time.Time
}

const selectHeard = "SELECT body, persona, seq, stored_at FROM heard "

func inboundFields(h *Inbound) []any {
	return []any{document[chat.Inbound]{&h.Inbound}, &h.By, &h.Seq, millis{&h.StoredAt}}
}

// Receive keeps a message for Take, and reports whether it is new.
func (s *Store) Receive(ctx context.Context, now time.Time, heard Inbound) (added bool, err error) {
	err = s.transact(ctx, now, func(t *tx) { added = t.receive(heard, true) })
	return added, err
}

// Ignore keeps only a message's key, so that it starts nothing even if its sender is let in later.
func (s *Store) Ignore(ctx context.Context, now time.Time, heard Inbound) (added bool, err error) {
	err = s.transact(ctx, now, func(t *tx) { added = t.ignore(heard) })
	return added, err
}

func (t *tx) ignore(heard Inbound) bool {
	return t.receive(Inbound{By: heard.By, Inbound: chat.Inbound{Key: heard.Key, At: heard.At}}, false)
}

func (t *tx) receive(heard Inbound, pending bool) bool {
	body, err := json.Marshal(heard.Inbound)
	t.err = cmp.Or(t.err, err)
	// A plain INSERT OR IGNORE would write to the disk for each further copy, to count up seq.
	return t.exec(`INSERT INTO heard (key, persona, place, at, stored_at, pending, body)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS (SELECT 1 FROM heard WHERE key = ?1)`,
		heard.Key, heard.By, heard.Place.String(), heard.At.UnixMicro(), t.now, pending, string(body))
}

// PendingInbound returns what has been heard and not taken, in the order in which it was said.
func (s *Store) PendingInbound(ctx context.Context) ([]Inbound, error) {
	return collect(ctx, s.db, inboundFields, selectHeard+"WHERE pending ORDER BY at, seq")
}

// Between returns the last limit messages in a place between two others, oldest first.
func (s *Store) Between(ctx context.Context, in place.Place, after, before int64, limit int) ([]Inbound, error) {
	said, err := collect(ctx, s.db, inboundFields, selectHeard+"WHERE place = ? AND seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?",
		in.String(), after, before, limit)
	slices.Reverse(said)
	return said, err
}

// LastWrittenTo returns the persona, but for one, to which a user last sent a direct message, if there is any.
func (s *Store) LastWrittenTo(ctx context.Context, service place.Service, user, except string) (string, error) {
	personas, err := collect(ctx, s.db, func(persona *string) []any { return []any{persona} }, `SELECT persona FROM heard
		WHERE place LIKE ? || ':%' AND persona != ? AND body ->> 'direct' AND body ->> 'user' = ? ORDER BY seq DESC LIMIT 1`, service, except, user)
	return cmp.Or(personas...), err
}

// ChatMessage is a message to a persona that was heard in a chat.
type ChatMessage struct {
	message.Message
	ChatID, Asker string
	Overheard     bool
	// Refusal, if set, is why it fails at once.
	Refusal string
}

// Ingestion is all that follows from one message in a chat, or from an album.
type Ingestion struct {
	Heard     []Inbound
	Questions []ChatMessage
	Notices   []OutboundPost
	Mentions  []Mention
	// Owner, if set, owns the thread from now on.
	Owner string
}

// Ingest carries out an intake, all or nothing.
func (s *Store) Ingest(ctx context.Context, now time.Time, intake Ingestion) error {
	last := intake.Heard[len(intake.Heard)-1]
	return s.transact(ctx, now, func(t *tx) {
		t.touch(last.By)
		for _, heard := range intake.Heard {
			t.exec("UPDATE heard SET pending = 0 WHERE seq = ?", heard.Seq)
		}
		if intake.Owner != "" {
			t.exec("REPLACE INTO threads (place, owner, at) VALUES (?, ?, ?)", last.Place.String(), intake.Owner, last.At.UnixMicro())
		}
		for _, q := range intake.Questions {
			if !t.add(q.Message) {
				continue
			}
			t.addChatMessage(q, last.Direct)
			if t.overfull(q.To) {
				q.Refusal = ErrQueueFull.Error()
			}
			if q.Refusal != "" {
				t.finish(q.ID, message.Outcome{State: message.Failed, Reason: q.Refusal})
				continue
			}
			t.exec("REPLACE INTO looks (place, persona, at, heard) VALUES (?, ?, ?, ?)", last.Place.String(), q.To, last.At.UnixMicro(), last.Seq)
		}
		t.mention(intake.Mentions)
		for _, notice := range intake.Notices {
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

// ReadCursor returns a persona's last look at a place.
func (s *Store) ReadCursor(ctx context.Context, in place.Place, persona string) (ReadCursor, error) {
	looks, err := collect(ctx, s.db, func(l *ReadCursor) []any { return []any{micros{&l.At}, &l.Seq} },
		"SELECT at, heard FROM looks WHERE place = ? AND persona = ?", in.String(), persona)
	return cmp.Or(looks...), err
}
