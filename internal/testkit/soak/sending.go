package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/store"
)

// maxOpen is how many of a persona's letters may be open before it gets no more. Some must wait, to be joined or edited.
const maxOpen = 6

// send reports whether the letter was accepted.
func (s *soak) send(ctx context.Context, o order, to string) bool {
	l := s.ledger.add(o, to)
	var printed string
	var err error
	switch o.via {
	case byCLI:
		printed, err = s.Run(ctx, "send", to, l.text())
		l.id = message.ID(strings.TrimSpace(printed))
	case byJob:
		_, err = s.Run(ctx, "jobs", "add", to, l.text(), "--in", "2s")
	case bySlack, byTelegram:
		l.chatChannel, l.chatID = s.rooms[o.via].say(o.speaker, to, l.text())
	}
	if err != nil {
		return false
	}
	l.accepted = true
	s.unended = append(s.unended, l)
	if o.afterthought != "" {
		sent := *l
		s.afterthoughts.Go(func() { s.thinkAgain(ctx, sent) })
	}
	return true
}

// thinkAgain carries out a letter's afterthought.
func (s *soak) thinkAgain(ctx context.Context, l letter) {
	time.Sleep(l.pause)
	switch {
	case l.afterthought == edits:
		s.rooms[l.via].Edit(l.chatChannel, l.chatID, l.editedText())
	case l.afterthought == deletes:
		s.slack.Delete(l.chatChannel, l.chatID)
	case l.via == byCLI:
		_, _ = s.Run(ctx, "cancel", string(l.id)) // it fails if the turn has started, or if the watchdog is dead
	default:
		// This takes back all that the person has waiting for the persona.
		s.record(incident{cause: cancelCommandOf(l.speaker), persona: l.to, at: time.Now()})
		s.rooms[l.via].say(speaker{via: l.via, from: l.from}, l.to, "!cancel "+l.to)
	}
}

// dropEnded removes the letters that have ended from s.unended. If the store cannot be read, it removes none.
func (s *soak) dropEnded(ctx context.Context) {
	// Far fewer letters than this are on their way to the store at any time.
	const newest = 200
	latest, err := s.db.Latest(ctx, "", newest)
	if err != nil {
		return
	}
	stillOpen, err := s.db.OpenMessages(ctx)
	if err != nil {
		return
	}
	ids := map[token]message.ID{}
	for _, m := range latest {
		ids[tokenIn(m.Text)] = m.ID
	}
	s.unended = slices.DeleteFunc(s.unended, func(l *letter) bool {
		if l.id == "" {
			l.id = ids[l.token]
		}
		if l.id == "" {
			return l.afterthought == deletes // it may never be stored
		}
		return !slices.ContainsFunc(stillOpen, func(m store.OpenMessage) bool { return m.ID == l.id })
	})
}

// runningInChat returns a letter from a chat whose turn is running, if there is one.
func (s *soak) runningInChat(ctx context.Context) (*letter, bool) {
	s.dropEnded(ctx)
	for _, m := range s.running(ctx) {
		if at := slices.IndexFunc(s.unended, func(l *letter) bool { return l.id == m.ID && l.inChat() }); at >= 0 {
			return s.unended[at], true
		}
	}
	return nil, false
}

// running returns the messages whose turns are running. It returns none if the store cannot be read.
func (s *soak) running(ctx context.Context) []store.OpenMessage {
	open, _ := s.db.OpenMessages(ctx)
	return slices.DeleteFunc(open, func(m store.OpenMessage) bool { return m.State != message.Started })
}

// addressee returns the persona with the fewest open letters, unless it has too many.
// So the others stay busy while one recovers, and the faults spread over the whole run.
func (s *soak) addressee(ctx context.Context) (name string, hasRoom bool) {
	s.dropEnded(ctx)
	open := map[string]int{}
	for _, l := range s.unended {
		open[l.to]++
	}
	name = slices.MinFunc(s.personas, func(a, b string) int { return open[a] - open[b] })
	return name, open[name] < maxOpen
}
