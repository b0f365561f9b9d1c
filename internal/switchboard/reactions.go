package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// keepReacting makes each message's reaction match its state until ctx ends. A reaction that is out of date before
// it can be shown is skipped.
func (conn *botConn) keepReacting(ctx context.Context) {
	lapses := map[message.ID]time.Time{}
	failures := 0
	for ctx.Err() == nil {
		wait, err := conn.setReactions(ctx, lapses)
		if err != nil {
			failures++
			pause(ctx, conn.sb.Timing.backoff(failures, chat.ErrorOf(err)))
			continue
		}
		failures = 0
		conn.reactions.await(ctx, wait)
	}
}

// setReactions changes one reaction at most, and returns how long the next change can wait. lapses holds the time
// at which each short-lived reaction must be shown again.
func (conn *botConn) setReactions(ctx context.Context, lapses map[message.ID]time.Time) (time.Duration, error) {
	open, err := conn.sb.Store.OpenChatMessages(ctx)
	wait := idle
	for _, m := range open {
		if m.Persona != conn.persona || m.Place.Service != conn.service {
			continue
		}
		if m.Due == m.Shown {
			lapse, lapsing := lapses[m.Message]
			if !lapsing {
				continue
			}
			if time.Until(lapse) > 0 {
				wait = min(wait, time.Until(lapse))
				continue
			}
		}
		again, err := conn.bot.SetReaction(ctx, m.Place, m.ChatID, m.Shown, m.Due)
		if err != nil {
			// A reaction that cannot be shown is not worth holding up the others.
			if kind := chat.ErrorOf(err).Kind; kind != chat.Refused && kind != chat.Unauthorised {
				return 0, err
			}
		}
		delete(lapses, m.Message)
		if again > 0 {
			lapses[m.Message] = time.Now().Add(again)
		}
		if m.Due == m.Shown {
			return 0, nil
		}
		return 0, conn.sb.Store.MarkReaction(ctx, m.Message, m.Due)
	}
	return wait, err
}

// explainDelays tells the sender of each queued message, once, why it is waiting. It does so at once if the wait
// is known to be long, and otherwise after Timing.Patience.
func (s *Switchboard) explainDelays(ctx context.Context) error {
	open, err := s.Store.OpenChatMessages(ctx)
	for _, m := range open {
		if m.Due != chat.Queued || m.Noticed {
			continue
		}
		why, long := s.WhyWaiting(m.Persona)
		if !long && time.Since(m.QueuedAt) < s.Timing.Patience {
			continue
		}
		text := fmt.Sprintf("This is waiting because %s. It will be answered here.", why)
		notice := store.OutboundPost{
			Kind:    store.Delay,
			Persona: m.Persona,
			Message: m.Message,
			Post:    chat.Post{Place: m.Place, ReplyTo: m.ChatID, Text: message.Notice(text)},
		}
		if err := s.Store.Explain(ctx, time.Now(), notice); err != nil {
			return err
		}
	}
	return err
}
