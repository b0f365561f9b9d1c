// Package exchange accepts messages and gets their answers back to those who
// asked: to a waiter if one is there, and otherwise to a persona as a message.
package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/store"
)

// waiterGrace is how long an answer is kept for a waiter that has yet to connect, or to acknowledge the answer.
const waiterGrace = 5 * time.Second

// ErrRefused marks a message that would deadlock, or that would take its chain of messages between personas over a limit.
var ErrRefused = errors.New("not sent")

// Exchange sends messages and tracks who waits for their answers. It is safe for concurrent use.
type Exchange struct {
	store *store.Store

	mu    sync.Mutex // guards waits
	waits map[message.ID]*wait

	changedMu sync.Mutex    // guards changed; Send commits while it holds mu
	changed   chan struct{} // closed and replaced whenever the store announces a change
}

// wait is someone's claim on a message's answer.
type wait struct {
	from, to  string // from is empty unless a persona waits
	connected int
	until     time.Time
}

// live reports whether the waiter is connected or still within its grace period.
func (w *wait) live() bool { return w.connected > 0 || time.Now().Before(w.until) }

// Request is a message to be sent.
type Request struct {
	To, Text, Key string
	Thread        string
	From          message.Sender
	Asker         message.Cause // the cause of the turn in which a persona sends the message
	Wait          bool
	Waiter        string // the persona that waits, if it is one
}

// New returns an exchange that follows the store's commits.
func New(db *store.Store) *Exchange {
	e := &Exchange{store: db, waits: map[message.ID]*wait{}, changed: make(chan struct{})}
	db.Subscribe(e.storeChanged)
	return e
}

// Send stores a message. Once it returns an id, the message is not lost.
func (e *Exchange) Send(ctx context.Context, request Request) (message.ID, error) {
	m := message.Message{
		ID:        message.NewID(),
		SourceKey: request.Key,
		To:        request.To,
		From:      request.From,
		Text:      request.Text,
		SentAt:    time.Now(),
		Origin:    message.Origin{Route: message.ToTerminal},
		Thread:    request.Thread,
		Scope:     message.OwnerScope,
		IsAwaited: request.Wait,
	}
	m.Cause = message.Cause{Serves: m.ID, Chain: m.ID}
	if m.From.Role == message.Persona {
		m.Origin = message.Origin{Route: message.ToPersona, Address: m.From.Name}
		if _, err := e.joinChain(ctx, &m, request.Asker); err != nil {
			return "", err
		}
	}

	e.mu.Lock() // held until the wait is recorded, so that two senders cannot close a cycle together
	defer e.mu.Unlock()
	if request.Wait && request.Waiter != "" {
		if err := e.checkCycle(ctx, []string{request.Waiter, m.To}); err != nil {
			return "", err
		}
	}
	id, err := e.store.Add(ctx, m)
	if err != nil {
		return "", err
	}
	if request.Wait && e.waits[id] == nil {
		e.waits[id] = &wait{from: request.Waiter, to: m.To, until: time.Now().Add(waiterGrace)}
	}
	return id, nil
}

// checkCycle follows the waits from the end of path, and fails if they lead back to its start.
func (e *Exchange) checkCycle(ctx context.Context, path []string) error {
	last := path[len(path)-1]
	if last == path[0] {
		return fmt.Errorf("%w: waiting would never end (%s); send it without --wait, and the answer comes as a message",
			ErrRefused, strings.Join(path, " waits for "))
	}
	for id, w := range e.waits {
		if w.from != last || !w.live() || slices.Contains(path[1:], w.to) {
			continue
		}
		m, err := e.store.Message(ctx, id)
		if err == nil && !m.State.Ended() {
			err = e.checkCycle(ctx, append(slices.Clip(path), w.to))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Await returns the message once it has ended. waiter is the persona that waits, if it is one.
func (e *Exchange) Await(ctx context.Context, id message.ID, waiter string) (message.Message, error) {
	changed := e.nextChange()
	m, err := e.store.Message(ctx, id)
	if err != nil {
		return m, err
	}
	e.mu.Lock()
	w := cmp.Or(e.waits[id], &wait{from: waiter, to: m.To})
	e.waits[id] = w
	w.connected++
	e.mu.Unlock()

	for err == nil && !m.State.Ended() {
		select {
		case <-changed:
			changed = e.nextChange()
			m, err = e.store.Message(ctx, id)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}

	e.mu.Lock()
	w.connected--
	w.until = time.Now()
	if err == nil {
		w.until = w.until.Add(waiterGrace)
	}
	e.mu.Unlock()
	return m, err
}

// storeChanged wakes everybody who waits for a message to end or for the outbox to grow.
func (e *Exchange) storeChanged(store.Change) {
	e.changedMu.Lock()
	defer e.changedMu.Unlock()
	close(e.changed)
	e.changed = make(chan struct{})
}

func (e *Exchange) nextChange() <-chan struct{} {
	e.changedMu.Lock()
	defer e.changedMu.Unlock()
	return e.changed
}

// Ack records that a waiter has shown a message's answer.
func (e *Exchange) Ack(ctx context.Context, id message.ID) error {
	return e.store.Ack(ctx, time.Now(), id)
}
