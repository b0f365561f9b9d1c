package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
)

// SentAlert is a problem that the owner has been alerted to.
type SentAlert struct{ Cause, Persona, Summary string }

// alert queues a post that tells an owner about a problem.
func (t *tx) alert(persona, text string) {
	t.enqueuePost(OutboundPost{Kind: Alert, Persona: persona, Post: chat.Post{Text: message.Notice(text)}})
}

// SentAlerts returns the alerts that have been raised and not yet cleared.
func (s *Store) SentAlerts(ctx context.Context) ([]SentAlert, error) {
	return collect(ctx, s.db, func(t *SentAlert) []any { return []any{&t.Cause, &t.Persona, &t.Summary} }, "SELECT cause, persona, summary FROM alerts")
}

// Raise alerts the owner to a problem, unless an alert with the same cause is already raised.
func (s *Store) Raise(ctx context.Context, now time.Time, alert SentAlert, text string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.exec("INSERT OR IGNORE INTO alerts (cause, persona, summary) VALUES (?, ?, ?)", alert.Cause, alert.Persona, alert.Summary) {
			t.alert(alert.Persona, text)
		}
	})
}

// Clear tells the owner that a problem is over, if its alert is still raised.
func (s *Store) Clear(ctx context.Context, now time.Time, alert SentAlert, text string) error {
	return s.transact(ctx, now, func(t *tx) {
		if t.exec("DELETE FROM alerts WHERE cause = ?", alert.Cause) {
			t.alert(alert.Persona, text)
		}
	})
}

// Value returns the value that is stored under a name, or "" if there is none.
func (s *Store) Value(ctx context.Context, name string) (string, error) {
	values, err := collect(ctx, s.db, func(value *string) []any { return []any{value} }, "SELECT value FROM facts WHERE name = ?", name)
	return cmp.Or(values...), err
}

// SetValue stores a value under a name. If notice is not empty, the same transaction sends it to the owner.
func (s *Store) SetValue(ctx context.Context, now time.Time, name, value, notice string) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("REPLACE INTO facts (name, value) VALUES (?, ?)", name, value)
		if notice != "" {
			t.alert("", notice)
		}
	})
}

// AlertOnce sends the owner a notice, unless the last notice on that subject had the same id.
func (s *Store) AlertOnce(ctx context.Context, now time.Time, subject, id, notice string) error {
	return s.transact(ctx, now, func(t *tx) {
		isNew := t.exec(`INSERT INTO facts (name, value) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2 WHERE value != ?2`, subject, id)
		if isNew && notice != "" {
			t.alert("", notice)
		}
	})
}
