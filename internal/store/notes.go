package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/memory"
	"pantheon/internal/message"
)

// Note returns a persona's note for a channel. It returns "" if the note has expired, or if conversation has been given it already.
func (s *Store) Note(ctx context.Context, now time.Time, persona, channel, conversation string) (string, error) {
	notes, err := collect(ctx, s.db, func(text *string) []any { return []any{text} }, `SELECT text FROM notes WHERE persona = ?1 AND channel = ?2
		AND used_at > ?3 AND NOT EXISTS (SELECT 1 FROM recalled WHERE conversation = ?4 AND what = ?1 || ' ' || ?2)`,
		persona, channel, now.Add(-memory.NoteLife).UnixMilli(), conversation)
	return cmp.Or(notes...), err
}

// SetNote replaces a persona's note for a channel. An empty text means that there is no note.
func (s *Store) SetNote(ctx context.Context, now time.Time, persona, channel, text string) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("REPLACE INTO notes (persona, channel, used_at, text) VALUES (?, ?, ?, ?)", persona, channel, t.now, text)
		t.exec("DELETE FROM recalled WHERE what = ? || ' ' || ?", persona, channel)
	})
}

// Recalled lists the memories that a conversation was given along with a message in a channel.
type Recalled struct {
	Persona, Conversation, Channel string
	Episodes                       []int64
	Runs                           []message.ID // the runs of jobs that had a conversation of their own
}

// IsEmpty reports whether there is nothing to record.
func (r Recalled) IsEmpty() bool { return r.Channel == "" && len(r.Episodes)+len(r.Runs) == 0 }

// MarkRecalled records that a conversation has these memories, so that it is not given them again.
// It also counts as a use of the channel's note.
func (s *Store) MarkRecalled(ctx context.Context, now time.Time, recalled Recalled) error {
	return s.transact(ctx, now, func(t *tx) {
		const mark = "INSERT OR IGNORE INTO recalled (conversation, what, at) VALUES (?, CAST(? AS TEXT), ?)"
		for _, id := range recalled.Episodes {
			t.exec(mark, recalled.Conversation, id, t.now)
		}
		for _, id := range recalled.Runs {
			t.exec(mark, recalled.Conversation, message.RunThread(id), t.now)
		}
		if t.exec("UPDATE notes SET used_at = ? WHERE persona = ? AND channel = ? AND used_at > ?",
			t.now, recalled.Persona, recalled.Channel, now.Add(-memory.NoteLife).UnixMilli()) {
			t.exec(mark, recalled.Conversation, recalled.Persona+" "+recalled.Channel, t.now)
		}
	})
}

// Mention is a thread that names a work item.
type Mention struct {
	Item  string        `json:"item"`
	Place string        `json:"place"`
	Scope message.Scope `json:"scope"`
	Link  string        `json:"link"`
	At    time.Time     `json:"at"`
}

func (t *tx) addMentions(mentions []Mention) {
	for _, m := range mentions {
		t.exec("REPLACE INTO trails (item, place, scope, link, at) VALUES (?, ?, ?, ?, ?)", m.Item, m.Place, m.Scope, m.Link, t.now)
	}
}

// Trail returns the threads that name an item, the latest first.
func (s *Store) Trail(ctx context.Context, item string) ([]Mention, error) {
	return collect(ctx, s.db, func(m *Mention) []any { return []any{&m.Item, &m.Place, &m.Scope, &m.Link, millis{&m.At}} },
		"SELECT item, place, scope, link, at FROM trails WHERE item = ? ORDER BY at DESC", item)
}
