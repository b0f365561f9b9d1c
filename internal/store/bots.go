package store

import (
	"context"
	"time"

	"pantheon/internal/message/place"
)

// Bot is the identity that a persona's bot had when it last connected.
type Bot struct {
	Persona, User, Handle string
	// SyncedUntil is the time before which every chat message has been received.
	SyncedUntil time.Time
}

// Bots returns a service's bots.
func (s *Store) Bots(ctx context.Context, service place.Service) ([]Bot, error) {
	return collect(ctx, s.db, func(b *Bot) []any { return []any{&b.Persona, &b.User, &b.Handle, millis{&b.SyncedUntil}} },
		"SELECT persona, user, handle, mark FROM bots WHERE service = ?", service)
}

// PutBot records a bot. Its SyncedUntil is stored only if the bot is new, so that a new bot answers no older messages.
func (s *Store) PutBot(ctx context.Context, service place.Service, bot Bot) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec(`INSERT INTO bots (service, persona, user, handle, mark) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET mark = iif(user = excluded.user, mark, excluded.mark), user = excluded.user, handle = excluded.handle`,
			service, bot.Persona, bot.User, bot.Handle, bot.SyncedUntil.UnixMilli())
	})
}

// AdvanceSync moves a bot's SyncedUntil forward, never back.
func (s *Store) AdvanceSync(ctx context.Context, service place.Service, persona string, syncedUntil time.Time) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("UPDATE bots SET mark = ?1 WHERE service = ?2 AND persona = ?3 AND mark < ?1", syncedUntil.UnixMilli(), service, persona)
	})
}

// Pairing is a user who became an owner by sending a pairing code.
type Pairing struct {
	Service place.Service
	User    string
	Name    string
	At      time.Time
}

// Pairings returns the paired owners, oldest first.
func (s *Store) Pairings(ctx context.Context) ([]Pairing, error) {
	return collect(ctx, s.db, func(p *Pairing) []any { return []any{&p.Service, &p.User, &p.Name, millis{&p.At}} },
		"SELECT service, user, name, paired_at FROM pairings ORDER BY paired_at")
}

// AddCode records the digest of a pairing code.
func (s *Store) AddCode(ctx context.Context, digest string, expires time.Time) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("REPLACE INTO pairing_codes (digest, expires_at) VALUES (?, ?)", digest, expires.UnixMilli())
	})
}

// Pair uses up a pairing code, if it is known and has not expired, and makes the sender of inbound an owner.
func (s *Store) Pair(ctx context.Context, now time.Time, digest string, inbound Inbound, welcome OutboundPost) (paired bool, err error) {
	err = s.transact(ctx, now, func(t *tx) {
		paired = t.exec("DELETE FROM pairing_codes WHERE digest = ? AND expires_at > ?", digest, t.now)
		if paired {
			t.exec("REPLACE INTO pairings (service, user, name, paired_at) VALUES (?, ?, ?, ?)", inbound.Place.Service, inbound.User, inbound.UserName, t.now)
			t.ignore(inbound)
			t.enqueuePost(welcome)
		}
	})
	return paired && err == nil, err
}

// Unpair removes a user's pairing, and reports whether there was one.
func (s *Store) Unpair(ctx context.Context, user string) (wasPaired bool, err error) {
	err = s.transact(ctx, time.Time{}, func(t *tx) { wasPaired = t.exec("DELETE FROM pairings WHERE user = ?", user) })
	return wasPaired, err
}

// NamePairing records a paired owner's display name.
func (s *Store) NamePairing(ctx context.Context, service place.Service, user, name string) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		t.exec("UPDATE pairings SET name = ? WHERE service = ? AND user = ?", name, service, user)
	})
}
