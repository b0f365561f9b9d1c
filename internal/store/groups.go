package store

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

// PutGroup records what a persona's bot has learned of a group.
func (s *Store) PutGroup(ctx context.Context, persona string, group chat.Group) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		at := group.Place.String()
		if group.FormerChannel != "" {
			former := place.Place{Service: group.Place.Service, Channel: group.FormerChannel}.String()
			t.exec("REPLACE INTO renumbered_groups (place, former) VALUES (?, ?)", at, former)
			t.exec("UPDATE OR REPLACE memberships SET place = ? WHERE place = ?", at, former)
			t.exec("UPDATE OR IGNORE threads SET place = ? WHERE place = ?", at, former)
		}
		if group.Membership != "" {
			t.exec("REPLACE INTO memberships (persona, place, membership) VALUES (?, ?, ?)", persona, at, group.Membership)
		}
	})
}

// noteMembership records that a bot is a member of the group in which it has received a message. It does not overwrite a
// membership that is already recorded.
func (t *tx) noteMembership(inbound Inbound) {
	if !inbound.Direct && inbound.Button == "" {
		t.exec("INSERT OR IGNORE INTO memberships (persona, place, membership) VALUES (?, ?, ?)", inbound.By, inbound.Place.WithoutThread().String(), chat.Member)
	}
}

// IsPlainMember reports whether a persona's bot is in any group on a service without being its administrator.
func (s *Store) IsPlainMember(ctx context.Context, service place.Service, persona string) (bool, error) {
	found, err := collect(ctx, s.db, oneText, "SELECT place FROM memberships WHERE persona = ? AND place LIKE ? || ':%' AND membership = ? LIMIT 1",
		persona, service, chat.Member)
	return len(found) > 0, err
}

// FormerPlace returns the place that a group had before its id changed. It is zero if the id has never changed.
func (s *Store) FormerPlace(ctx context.Context, group place.Place) (place.Place, error) {
	found, err := collect(ctx, s.db, func(former *place.Place) []any { return []any{textual{former}} },
		"SELECT former FROM renumbered_groups WHERE place = ?", group.String())
	return cmp.Or(found...), err
}
