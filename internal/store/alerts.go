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

// alert queues a post that tells an owner of something that is not urgent.
func (t *tx) alert(persona, text string) {
	t.enqueuePost(OutboundPost{Kind: Advisory, Persona: persona, Post: chat.Post{Text: message.Notice(text)}})
}

// lastPostKey names the fact that holds the id of the latest post about a problem.
func lastPostKey(alert SentAlert) string { return "last post about " + alert.Cause }

// announce queues the post that says that a problem has begun or ended.
func (t *tx) announce(alert SentAlert, kind OutboundKind, text string) {
	id := string(message.NewID())
	t.enqueuePost(OutboundPost{Kind: kind, Persona: alert.Persona, Post: chat.Post{ID: id, Text: message.Notice(text)}})
	t.exec("REPLACE INTO facts (name, value) VALUES (?, ?)", lastPostKey(alert), id)
}

// withdrawAdvisory drops the latest post about a problem, if that is an advisory which no bot has tried to send. It
// reports whether it did. The owner then needs no correction, because the post before it is accurate again.
func (t *tx) withdrawAdvisory(alert SentAlert) bool {
	return t.exec(`UPDATE sayings SET state = ?, reason = 'it was out of date before it was posted'
		WHERE id = (SELECT value FROM facts WHERE name = ?) AND kind = ? AND state = ? AND part = 0 AND NOT unsure`,
		Dropped, lastPostKey(alert), Advisory, Pending)
}

// SentAlerts returns the alerts that have been raised and not yet cleared.
func (s *Store) SentAlerts(ctx context.Context) ([]SentAlert, error) {
	return collect(ctx, s.db, func(t *SentAlert) []any { return []any{&t.Cause, &t.Persona, &t.Summary} }, "SELECT cause, persona, summary FROM alerts")
}

// Raise alerts the owner to a problem, unless an alert with the same cause is already raised. kind is Alert or Advisory.
func (s *Store) Raise(ctx context.Context, now time.Time, alert SentAlert, kind OutboundKind, text string) error {
	return s.transact(ctx, now, func(t *tx) {
		if !t.exec("INSERT OR IGNORE INTO alerts (cause, persona, summary) VALUES (?, ?, ?)", alert.Cause, alert.Persona, alert.Summary) {
			return
		}
		withdrewAllClear := t.withdrawAdvisory(alert)
		if !withdrewAllClear || kind == Alert {
			t.announce(alert, kind, text)
		}
	})
}

// Clear ends an alert, if it is still raised. Unless text is empty, it tells an owner who has heard of the problem. The
// all-clear has the same kind as the alert's post, so it waits in the same queue and cannot overtake that post.
func (s *Store) Clear(ctx context.Context, now time.Time, alert SentAlert, text string) error {
	kinds, err := collect(ctx, s.db, func(kind *OutboundKind) []any { return []any{kind} },
		"SELECT kind FROM sayings WHERE id = (SELECT value FROM facts WHERE name = ?)", lastPostKey(alert))
	if err != nil {
		return err
	}
	kind := cmp.Or(cmp.Or(kinds...), Alert) // an earlier release did not record the post
	return s.transact(ctx, now, func(t *tx) {
		if !t.exec("DELETE FROM alerts WHERE cause = ?", alert.Cause) {
			return
		}
		withdrewAlert := t.withdrawAdvisory(alert)
		if !withdrewAlert && text != "" {
			t.announce(alert, kind, text)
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
