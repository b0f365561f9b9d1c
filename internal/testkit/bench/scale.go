package main

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"pantheon/internal/store"
)

// history stores :count answered messages for p1, p2 and p3, one every 25 s up to now, with all that a delivery stores.
const history = `
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count)
INSERT INTO messages (id, source_key, persona, state, sender_role, sender_name, origin_route, origin_address, serves, chain, hops, parent, answer_to, sent_at, reply, text)
SELECT 'm' || i, 'old:' || i, 'p' || (i % 3 + 1), 'answered', 'owner', 'owner', 'terminal', '', 'm' || i, 'm' || i, 0, '', '',
	(unixepoch() - (:count - i) * 25) * 1000, hex(randomblob(200)), hex(randomblob(100)) FROM n;
INSERT INTO steps (message, at, text) SELECT messages.id, sent_at, value FROM messages, json_each('["queued", "pasted", "started", "answered"]');
INSERT INTO attempts (message, launch, at) SELECT id, '', sent_at FROM messages;
INSERT INTO turns (persona, id, message, serves, began_at, ended_at, state) SELECT persona, id, id, id, sent_at, sent_at, state FROM messages;
INSERT INTO outbox (message, kind, added_at, sent, state, reason, reply) SELECT id, 'answer', sent_at, 1, state, '', reply FROM messages;`

// scale compares a small home with one that has many personas, and with one that has many stored messages.
// Pantheon's share of a delivery is the time that it adds to a blind paste.
func (b *bench) scale() ([]ratio, error) {
	small, err := b.runningHome(3)
	if err != nil {
		return nil, err
	}
	c, err := b.startBare(small)
	if err != nil {
		return nil, err
	}
	old, err := b.newHome()
	if err != nil {
		return nil, err
	}
	if err := old.storeHistory(100_000); err != nil {
		return nil, err
	}
	if err := old.up(3, ""); err != nil {
		return nil, err
	}
	began := time.Now()
	large, err := b.runningHome(30)
	if err != nil {
		return nil, err
	}
	fmt.Printf("30 personas were up in %s\n", time.Since(began).Round(time.Second))
	time.Sleep(calmAfter)

	ways := func(name string, h *home) (send, status *way) {
		send = &way{name: "send, " + name, home: h, send: h.send}
		status = &way{name: "status, " + name, untilReturn: true, send: func(string) error { return h.run("status") }}
		return send, status
	}
	paste := &way{name: "blind paste, no hooks", home: small, send: c.paste}
	send, status := ways("3 personas", small)
	sendLarge, statusLarge := ways("30 personas", large)
	sendOld, statusOld := ways("100,000 messages", old)
	if err := measure(b.rounds, paste, send, sendLarge, sendOld, status, statusLarge, statusOld); err != nil {
		return nil, err
	}
	share := func(w *way) ratio {
		measured := (w.median() - paste.median()) / (send.median() - paste.median())
		return ratio{name: "Pantheon's share of " + w.name + " / " + send.name, measured: measured, target: 2}
	}
	return []ratio{statusLarge.atMost(2, status), statusOld.atMost(2, status), share(sendLarge), share(sendOld)}, nil
}

// storeHistory stores that many messages. No watchdog may run, since only one process may write the database.
func (h *home) storeHistory(messages int) error {
	// Opening the store makes the tables. The rows go in by SQL, because the store would take a commit for each step.
	empty, err := store.Open(h.ctx, h.Home.Database())
	if err != nil {
		return err
	}
	if err := empty.Close(); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", h.Home.Database())
	if err != nil {
		return err
	}
	_, err = db.ExecContext(h.ctx, history, sql.Named("count", messages))
	return errors.Join(err, db.Close())
}
