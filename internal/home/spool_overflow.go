package home

import (
	"maps"
	"slices"
	"sync"

	"pantheon/internal/agent"
)

// Spool is a SpoolDir together with the events for which the disk had no room. It is safe for concurrent use.
type Spool struct {
	Dir  SpoolDir
	mu   sync.Mutex // guards held
	held map[string]agent.Event
}

// Hold keeps an event in memory. List sorts it among the events on disk by its time.
func (s *Spool) Hold(event agent.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[string]agent.Event{}
	}
	s.held[eventID(event.At)] = event
}

// List returns the ids of the waiting events, oldest first.
func (s *Spool) List() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, err := s.Dir.List()
	ids = slices.AppendSeq(ids, maps.Keys(s.held))
	return slices.Sorted(slices.Values(ids)), err
}

// Read returns one event.
func (s *Spool) Read(id string) (agent.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if event, held := s.held[id]; held {
		return event, nil
	}
	return s.Dir.Read(id)
}

// Remove deletes an event, if it is still there.
func (s *Spool) Remove(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, id)
	return s.Dir.Remove(id)
}
