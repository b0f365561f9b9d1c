package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
)

// SentAlert is a trouble that the owner knows of.
type SentAlert struct{ Cause, Persona, Summary string }

func (t *tx) alert(persona, text string) {
	t.enqueuePost(OutboundPost{Kind: Alert, Persona: persona, Post: chat.Post{Text: message.Notice(text)}})
}

// SentAlerts returns the troubles whose end the owner has yet to hear of.
func (s *Store) SentAlerts(ctx context.Context) ([]SentAlert, error) {
	return collect(ctx, s.db, func(t *SentAlert) []any { return []any{&t.Cause, &t.Persona, &t.Summary} }, "SELECT cause, persona, summary FROM alerts")
}

// Raise tells the owner of a trouble, once.
func (s *Store) Raise(ctx context.Context, now time.Time, told SentAlert, text string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.exec("INSERT OR IGNORE INTO alerts (cause, persona, summary) VALUES (?, ?, ?)", told.Cause, told.Persona, told.Summary) {
			t.alert(told.Persona, text)
		}
	})
}

// Clear tells the owner of a trouble's end, once.
func (s *Store) Clear(ctx context.Context, now time.Time, told SentAlert, text string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.exec("DELETE FROM alerts WHERE cause = ?", told.Cause) {
			t.alert(told.Persona, text)
		}
	})
}

// Value returns a single value, or nothing.
func (s *Store) Value(ctx context.Context, name string) (string, error) {
	values, err := collect(ctx, s.db, func(value *string) []any { return []any{value} }, "SELECT value FROM facts WHERE name = ?", name)
	return cmp.Or(values...), err
}

// SetValue records a single value. With it, the owner is told any news.
func (s *Store) SetValue(ctx context.Context, now time.Time, name, value, news string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.exec("REPLACE INTO facts (name, value) VALUES (?, ?)", name, value); news != "" {
			t.alert("", news)
		}
	})
}

// AlertOnce gives the owner a piece of news, unless the last one on that subject had the same id.
func (s *Store) AlertOnce(ctx context.Context, now time.Time, subject, id, news string) error {
	return s.transact(ctx, now, func(t *tx) {
		isNew := t.exec(`INSERT INTO facts (name, value) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2 WHERE value != ?2`, subject, id)
		if isNew && news != "" {
			t.alert("", news)
		}
	})
}

// RunsDue returns those that were due between two times, oldest first.
func (s *Store) RunsDue(ctx context.Context, from, to time.Time) ([]Run, error) {
	return collect(ctx, s.db, runFields, selectRuns+"WHERE r.due > ? AND r.due < ? ORDER BY r.seq", from.UnixMilli(), to.UnixMilli())
}
