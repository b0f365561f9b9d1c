package store

import (
	"slices"
	"sync"
)

// Change tells subscribers which personas one commit has affected.
type Change struct {
	// Queued names the personas that have a new message.
	Queued []string
	// Touched names the personas whose messages or posts are new or have changed. A post that has no bot yet is under "".
	Touched []string
	// Ran names the personas that have a new run of a job.
	Ran []string
}

// subscribers are told of each commit.
type subscribers struct {
	mu        sync.Mutex // guards callbacks
	callbacks []func(Change)
}

// Subscribe registers notify to be called after each commit that affects a persona. It runs in the
// committing goroutine, so it must only wake another one.
func (s *Store) Subscribe(notify func(Change)) {
	s.subscribers.mu.Lock()
	defer s.subscribers.mu.Unlock()
	s.subscribers.callbacks = append(s.subscribers.callbacks, notify)
}

func (s *Store) announce(change Change) {
	if len(change.Touched) == 0 && len(change.Ran) == 0 {
		return
	}
	s.subscribers.mu.Lock()
	callbacks := s.subscribers.callbacks
	s.subscribers.mu.Unlock()
	for _, notify := range callbacks {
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
