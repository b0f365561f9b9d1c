package switchboard

import (
	"context"
	"slices"
	"time"

	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// inFlight is a message that a goroutine is working on, or that is next to be.
type inFlight struct {
	store.Inbound
	since time.Time
}

func sameChannel(a, b store.Inbound) bool {
	return a.Place.WithoutThread() == b.Place.WithoutThread() && (!a.Direct || a.By == b.By)
}

// holdsUp keeps a channel's order. A message that is slow to take then holds up only its own sender in its own thread.
func (t inFlight) holdsUp(next store.Inbound, headStart time.Duration) bool {
	return sameChannel(t.Inbound, next) && (time.Since(t.since) < headStart || t.Place == next.Place && t.User == next.User)
}

// dispatch starts on each message that no earlier one holds up.
func (s *Switchboard) dispatch(ctx context.Context) error {
	// This comes before the read, or a message that ends in between would be taken twice.
	s.mu.Lock()
	ahead := slices.Clone(s.inFlight)
	s.mu.Unlock()
	pending, err := s.Store.PendingInbound(ctx)
	for _, first := range pending {
		if slices.ContainsFunc(ahead, func(t inFlight) bool { return t.holdsUp(first, s.Timing.HeadStart) }) {
			continue
		}
		work := inFlight{first, time.Now()}
		ahead = append(ahead, work)
		batch := []store.Inbound{first}
		if first.Album != "" {
			batch = slices.DeleteFunc(slices.Clone(pending), func(h store.Inbound) bool { return h.Album != first.Album || !sameChannel(h, first) })
		}
		if s.settling(first.Place.Service) || first.Album != "" && time.Since(batch[len(batch)-1].StoredAt) < s.Timing.Album {
			continue
		}
		s.mu.Lock()
		s.inFlight = append(s.inFlight, work)
		s.mu.Unlock()
		s.running.Go(func() {
			if err := s.ingest(ctx, batch); err != nil && ctx.Err() == nil {
				s.storeFailed(err)
				pause(ctx, s.Timing.MaxBackoff)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.inFlight = slices.DeleteFunc(s.inFlight, func(t inFlight) bool { return t.Seq == first.Seq })
			s.wake.notify()
		})
	}
	return err
}

// settling is true while a bot may be about to tell who it is, or to bring older messages.
func (s *Switchboard) settling(service place.Service) bool {
	return slices.ContainsFunc(s.allConns(), func(l *botConn) bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.service == service && time.Now().Before(l.settleBy)
	})
}
