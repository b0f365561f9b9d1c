package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// keepReacting makes each message's sign match its state, so a sign that is out of date by its turn is skipped.
func (l *botConn) keepReacting(ctx context.Context) {
	lapses := map[message.ID]time.Time{}
	for failures := 0; ctx.Err() == nil; {
		wait, err := l.setReactions(ctx, lapses)
		if failures++; err != nil {
			pause(ctx, l.sb.Timing.backoff(failures, chat.ErrorOf(err)))
			continue
		}
		failures = 0
		l.reactions.await(ctx, wait)
	}
}

// setReactions changes one sign at most, and says how long the next change can wait.
func (l *botConn) setReactions(ctx context.Context, lapses map[message.ID]time.Time) (time.Duration, error) {
	open, err := l.sb.Store.OpenChatMessages(ctx)
	wait := idle
	for _, q := range open {
		if q.Persona != l.persona || q.Place.Service != l.service {
			continue
		}
		if lapse, lapsing := lapses[q.Message]; q.Due == q.Shown && (!lapsing || time.Until(lapse) > 0) {
			if lapsing {
				wait = min(wait, time.Until(lapse))
			}
			continue
		}
		again, err := l.bot.SetReaction(ctx, q.Place, q.ChatID, q.Shown, q.Due)
		if err != nil {
			// A sign that cannot be shown is not worth holding up the others.
			if kind := chat.ErrorOf(err).Kind; kind != chat.Refused && kind != chat.Unauthorised {
				return 0, err
			}
		}
		if delete(lapses, q.Message); again > 0 {
			lapses[q.Message] = time.Now().Add(again)
		}
		if q.Due == q.Shown {
			return 0, nil
		}
		return 0, l.sb.Store.MarkReaction(ctx, q.Message, q.Due)
	}
	return wait, err
}

func (s *Switchboard) explainDelays(ctx context.Context) error {
	open, err := s.Store.OpenChatMessages(ctx)
	for _, q := range open {
		if q.Due != chat.Queued || q.Noticed {
			continue
		}
		why, long := s.WhyWaiting(q.Persona)
		if !long && time.Since(q.QueuedAt) < s.Timing.Patience {
			continue
		}
		text := fmt.Sprintf("This is waiting because %s. It will be answered here.", why)
		notice := store.OutboundPost{
			Kind: store.Delay, Persona: q.Persona, Message: q.Message, Post: chat.Post{Place: q.Place, ReplyTo: q.ChatID, Text: message.Notice(text)},
		}
		if err := s.Store.Explain(ctx, time.Now(), notice); err != nil {
			return err
		}
	}
	return err
}
