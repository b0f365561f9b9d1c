package store

import (
	"slices"
	"sync"
)

// Change is what one commit has done, as far as anybody waits for it.
type Change struct {
	// Queued names the personas that have a new message.
	Queued []string
	// Touched names the personas whose messages or posts are new or have moved on. A post that has no bot yet is under "".
	Touched []string
	// Ran names the personas one of whose jobs has a new run.
	Ran []string
}

// subscribers are told of each commit.
type subscribers struct {
	mu  sync.Mutex // guards all
	all []func(Change)
}

// Subscribe has notify called after each commit that changes something of a persona's. It runs in the
// committing goroutine, so it must only wake another one.
func (s *Store) Subscribe(notify func(Change)) {
	s.subscribers.mu.Lock()
	defer s.subscribers.mu.Unlock()
	s.subscribers.all = append(s.subscribers.all, notify)
}

func (s *Store) announce(change Change) {
	if len(change.Touched)+len(change.Ran) == 0 {
		return
	}
	s.subscribers.mu.Lock()
	all := s.subscribers.all
	s.subscribers.mu.Unlock()
	for _, notify := range all {
		notify(change)
	}
}

// touch notes that the transaction has changed a persona's messages or posts.
func (t *tx) touch(persona string) { t.change.Touched = withName(t.change.Touched, persona) }

func withName(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
