package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// waiter is a person who has messages waiting for a persona in a channel.
type waiter struct{ persona, channel, user string }

// explainDelays tells each sender why their messages are waiting, with one notice for all of them. It does so at once if
// the wait is known to be long, and otherwise after Timing.Patience.
func (s *Switchboard) explainDelays(ctx context.Context) error {
	if !s.delayReads.isDue() {
		s.awaitsClock = true
		return nil
	}
	open, err := s.Store.OpenChatMessages(ctx)
	s.delayReads.noteRead(len(open))
	var waiters []waiter
	waiting := map[waiter][]store.OpenChatMessage{}
	for _, m := range open {
		if m.Due != chat.Queued {
			continue
		}
		s.awaitsClock = true
		who := waiter{m.Persona, m.Place.WithoutThread().String(), m.Asker}
		if waiting[who] == nil {
			waiters = append(waiters, who)
		}
		waiting[who] = append(waiting[who], m)
	}
	for _, who := range waiters {
		if err := s.explainDelay(ctx, waiting[who]); err != nil {
			return err
		}
	}
	return err
}

// explainDelay queues the notice for one waiter's messages, which come oldest first, unless the waiter already has one.
func (s *Switchboard) explainDelay(ctx context.Context, waiting []store.OpenChatMessage) error {
	var unexplained []message.ID
	for _, m := range waiting {
		if !m.Noticed {
			unexplained = append(unexplained, m.Message)
		}
	}
	if len(unexplained) == 0 {
		return nil
	}
	if len(unexplained) < len(waiting) {
		return s.Store.Explain(ctx, time.Now(), unexplained) // the notice of an earlier one covers these
	}
	first := waiting[0]
	why, long := s.WhyWaiting(first.Persona)
	if !long && time.Since(first.WaitingSince) < s.Timing.Patience {
		return nil
	}
	text := fmt.Sprintf("This is waiting because %s. It will be answered here, and `!cancel` takes it back.", why)
	if len(waiting) > 1 {
		text = fmt.Sprintf("Your %d messages are waiting because %s. They will be answered here, and `!cancel` takes them back.", len(waiting), why)
	}
	return s.Store.Explain(ctx, time.Now(), unexplained, store.OutboundPost{
		Kind:    store.Delay,
		Persona: first.Persona,
		Message: first.Message,
		Post:    chat.Post{Place: first.Place, ReplyTo: first.ChatID, Text: message.Notice(text)},
	})
}
