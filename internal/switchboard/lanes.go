package switchboard

import (
	"context"
	"slices"
	"time"

	"pantheon/internal/place"
	"pantheon/internal/store"
)

// lane is a channel. Its messages are taken in order, and a slow download or router holds up no other.
type lane struct {
	channel place.Place
	direct  string // the persona, if the channel is its direct messages
}

func laneOf(heard store.Heard) lane {
	if heard.Direct {
		return lane{heard.Place.Outside(), heard.By}
	}
	return lane{channel: heard.Place.Outside()}
}

// dispatch starts on the first message of each lane that is free.
func (s *Switchboard) dispatch(ctx context.Context) error {
	// A lane is free only if it was before the read, or its last message would be taken twice.
	s.mu.Lock()
	passed := map[lane]bool{}
	for busy := range s.lanes {
		passed[busy] = true
	}
	s.mu.Unlock()
	pending, err := s.Store.Pending(ctx)
	for _, first := range pending {
		key := laneOf(first)
		if passed[key] {
			continue
		}
		passed[key] = true
		batch := []store.Heard{first}
		if first.Album != "" {
			batch = slices.DeleteFunc(slices.Clone(pending), func(h store.Heard) bool { return h.Album != first.Album || laneOf(h) != key })
		}
		if s.settling(first.Place.Service) || first.Album != "" && time.Since(batch[len(batch)-1].StoredAt) < s.Timing.Album {
			continue
		}
		s.occupy(key, true)
		s.running.Go(func() {
			defer s.occupy(key, false)
			if err := s.take(ctx, batch); err != nil && ctx.Err() == nil {
				s.storeFailed(err)
				pause(ctx, s.Timing.MaxBackoff)
			}
		})
	}
	return err
}

func (s *Switchboard) occupy(key lane, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lanes[key] = busy; !busy {
		delete(s.lanes, key)
		s.wake.ring()
	}
}

// settling is true while a bot may be about to tell who it is, or to bring older messages.
func (s *Switchboard) settling(service place.Service) bool {
	return slices.ContainsFunc(s.allLines(), func(l *line) bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.service == service && time.Now().Before(l.settleBy)
	})
}
