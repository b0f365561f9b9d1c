package switchboard

import (
	"context"
	"regexp"
	"slices"
	"time"

	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
)

// maxGapInAct is the longest time between two messages that a client has made of one send, such as the pieces of a long
// paste. It allows for a service that gives times in whole seconds.
const maxGapInAct = 3 * time.Second

// fewPending is how much of a long list is read each time. It is more than one, so that one slow message holds up no other channel.
const fewPending = 8

// pressingCommand matches a stop or a decision, with or without a mention in front. A match only lets the message
// overtake a slow one. Whether it is a command is decided when it is ingested.
var pressingCommand = regexp.MustCompile(`(?i)^\s*(<?@\S+\s+)?(!(stop|approve|deny|answer)|/stop)\b`)

// inFlight is a message that a goroutine is ingesting, or that is next in line for that.
type inFlight struct {
	store.Inbound
	since time.Time
}

func sameChannel(a, b store.Inbound) bool {
	return a.Place.WithoutThread() == b.Place.WithoutThread() && (!a.Direct || a.By == b.By)
}

// isPressing reports whether a message is about work that is under way: a button, a stop, or a decision on a request.
func isPressing(m store.Inbound) bool {
	return m.Button != "" || pressingCommand.MatchString(m.Text)
}

// holdsUp reports whether next must wait for f, to keep their channel's order. After headStart, a slow message
// holds up only its own sender in its own thread. It holds up a button or a stop for a tenth of that time.
func (f inFlight) holdsUp(next store.Inbound, headStart time.Duration) bool {
	if !sameChannel(f.Inbound, next) {
		return false
	}
	if f.Seq != next.Seq && isPressing(next) {
		return time.Since(f.since) < headStart/10
	}
	sameSenderAndThread := f.Place == next.Place && f.User == next.User
	return time.Since(f.since) < headStart || sameSenderAndThread
}

// dispatch starts to ingest each pending message that no earlier one holds up.
func (s *Switchboard) dispatch(ctx context.Context) error {
	// The copy must come before the store is read, or a message that finishes in between would be ingested twice.
	s.mu.Lock()
	ahead := slices.Clone(s.inFlight)
	s.mu.Unlock()
	pending, err := s.readPending(ctx)
	for _, first := range pending {
		s.awaitsClock = true
		if slices.ContainsFunc(ahead, func(f inFlight) bool { return f.holdsUp(first, s.Timing.HeadStart) }) {
			continue
		}
		work := inFlight{first, time.Now()}
		ahead = append(ahead, work)
		batch := s.batchOf(first, pending)
		if s.settling(first.Place.Service) || s.mayGrow(batch) {
			continue
		}
		s.startIngest(ctx, work, batch)
	}
	return err
}

// readPending returns the pending messages, oldest first. Between two full reads of a long list (see pace), it returns
// only the oldest.
func (s *Switchboard) readPending(ctx context.Context) ([]store.Inbound, error) {
	if !s.pendingReads.isDue() {
		oldest, err := s.Store.OldestPendingInbound(ctx, fewPending)
		// If one of them may be part of a batch, the whole list is needed to find the other parts.
		if !slices.ContainsFunc(oldest, mayBeInBatch) {
			return oldest, err
		}
	}
	pending, err := s.Store.PendingInbound(ctx)
	s.pendingReads.noteRead(len(pending))
	return pending, err
}

func mayBeInBatch(m store.Inbound) bool { return m.Batch != 0 || m.Album != "" || m.MayContinue }

// batchOf returns first, and the pending messages that were sent as one with it, such as the rest of an album.
func (s *Switchboard) batchOf(first store.Inbound, pending []store.Inbound) []store.Inbound {
	if first.Batch != 0 {
		return slices.DeleteFunc(slices.Clone(pending), func(m store.Inbound) bool { return m.Batch != first.Batch })
	}
	batch := []store.Inbound{first}
	if !mayBeInBatch(first) {
		return batch
	}
	at := slices.IndexFunc(pending, func(m store.Inbound) bool { return m.Seq == first.Seq })
	for _, next := range pending[at+1:] {
		if next.Batch != 0 || !sameChannel(next, first) || next.User != first.User || next.Place != first.Place {
			continue
		}
		if !s.continues(batch[len(batch)-1], next) {
			break
		}
		batch = append(batch, next)
	}
	return batch
}

// continues reports whether a sender's next message in a place belongs with their last one.
func (s *Switchboard) continues(last, next store.Inbound) bool {
	if last.Album != "" && last.Album == next.Album {
		return true
	}
	personas := s.config.Load().Names()
	_, isCommand := command.Parse(next.Text, personas)
	_, _, isFromMenu := command.ParseSlash(next.Text, personas)
	return last.MayContinue && next.At.Sub(last.At) <= maxGapInAct && next.Button == "" && !isCommand && !isFromMenu
}

// mayGrow reports whether more of a new batch may follow its last message.
func (s *Switchboard) mayGrow(batch []store.Inbound) bool {
	last := batch[len(batch)-1]
	return last.Batch == 0 && (last.Album != "" || last.MayContinue) && time.Since(last.StoredAt) < s.Timing.Album
}

// startIngest ingests a batch in a goroutine, and keeps it in s.inFlight until that ends.
func (s *Switchboard) startIngest(ctx context.Context, work inFlight, batch []store.Inbound) {
	s.mu.Lock()
	s.inFlight = append(s.inFlight, work)
	s.mu.Unlock()
	s.running.Go(func() {
		if err := s.ingestOrGiveUp(ctx, batch); err != nil && ctx.Err() == nil {
			s.storeFailed(err)
			pause(ctx, s.Timing.MaxBackoff)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inFlight = slices.DeleteFunc(s.inFlight, func(f inFlight) bool { return f.Seq == work.Seq })
		s.wake.notify()
	})
}

// settling reports whether a bot on the service may be about to identify itself, or to fetch older messages.
func (s *Switchboard) settling(service place.Service) bool {
	return slices.ContainsFunc(s.allConns(), func(conn *botConn) bool {
		conn.mu.Lock()
		defer conn.mu.Unlock()
		return conn.service == service && time.Now().Before(conn.settleBy)
	})
}
