package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/store"
)

// maxOpen is how many open messages a persona may have before it gets no more. It is above 1 because only a message that
// waits can be joined, edited or cancelled.
const maxOpen = 6

// send makes one try to send a message, and reports whether it was accepted.
func (s *soak) send(ctx context.Context, planned messagePlan, to string) bool {
	sent := s.sentLog.add(planned, to)
	var printed string
	var err error
	switch planned.via {
	case byCLI:
		printed, err = s.Run(ctx, "send", to, sent.text())
		sent.id = message.ID(strings.TrimSpace(printed))
	case byJob:
		_, err = s.Run(ctx, "jobs", "add", to, sent.text(), "--in", "2s")
	case bySlack, byTelegram:
		sent.chatChannel, sent.chatID = s.chats[planned.via].say(planned.speaker, to, sent.text())
	}
	if err != nil {
		return false
	}
	sent.accepted = true
	s.unfinished = append(s.unfinished, sent)
	if planned.afterthought != "" {
		snapshot := *sent // dropEnded may write to the original meanwhile
		s.afterthoughts.Go(func() { s.doAfterthought(ctx, snapshot) })
	}
	return true
}

// doAfterthought edits, deletes or cancels a message, as its plan says.
func (s *soak) doAfterthought(ctx context.Context, sent testMessage) {
	time.Sleep(sent.pause)
	switch {
	case sent.afterthought == edits:
		s.chats[sent.via].Edit(sent.chatChannel, sent.chatID, sent.editedText())
	case sent.afterthought == deletes:
		s.slack.Delete(sent.chatChannel, sent.chatID)
	case sent.via == byCLI:
		_, _ = s.Run(ctx, "cancel", string(sent.id)) // it fails if the turn has started, or if the watchdog is dead
	default:
		// This takes back all that the person has waiting for the persona.
		s.record(incident{cause: cancelCommandOf(sent.speaker), persona: sent.to, at: time.Now()})
		s.chats[sent.via].say(speaker{via: sent.via, from: sent.from}, sent.to, "!cancel "+sent.to)
	}
}

// dropEnded removes the messages that have ended from s.unfinished. If the store cannot be read, it removes none.
func (s *soak) dropEnded(ctx context.Context) {
	// Far fewer messages than this are stored between two calls, so each new one is among the newest.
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
	s.unfinished = slices.DeleteFunc(s.unfinished, func(sent *testMessage) bool {
		if sent.id == "" {
			sent.id = ids[sent.token]
		}
		if sent.id == "" {
			return sent.afterthought == deletes // a message that is deleted in time is never stored
		}
		return !slices.ContainsFunc(stillOpen, func(m store.OpenMessage) bool { return m.ID == sent.id })
	})
}

// runningInChat returns a chat message whose turn is running, if there is one.
func (s *soak) runningInChat(ctx context.Context) (*testMessage, bool) {
	s.dropEnded(ctx)
	for _, m := range s.running(ctx) {
		if at := slices.IndexFunc(s.unfinished, func(sent *testMessage) bool { return sent.id == m.ID && sent.inChat() }); at >= 0 {
			return s.unfinished[at], true
		}
	}
	return nil, false
}

// running returns the messages whose turns are running. It returns none if the store cannot be read.
func (s *soak) running(ctx context.Context) []store.OpenMessage {
	open, _ := s.db.OpenMessages(ctx)
	return slices.DeleteFunc(open, func(m store.OpenMessage) bool { return m.State != message.Started })
}

// leastBusy returns the persona with the fewest open messages, and whether it has room for another. Sending to that one
// keeps the others busy while a persona recovers. The limit keeps the sending, and so the faults, in step with the answers.
func (s *soak) leastBusy(ctx context.Context) (name string, hasRoom bool) {
	s.dropEnded(ctx)
	open := map[string]int{}
	for _, sent := range s.unfinished {
		open[sent.to]++
	}
	name = slices.MinFunc(s.personas, func(a, b string) int { return open[a] - open[b] })
	return name, open[name] < maxOpen
}
