package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// keepShowing makes each message's sign match its state, so a sign that is out of date by its turn is skipped.
func (l *line) keepShowing(ctx context.Context) {
	lapses := map[message.ID]time.Time{}
	for failures := 0; ctx.Err() == nil; {
		wait, err := l.showSigns(ctx, lapses)
		if failures++; err != nil {
			pause(ctx, l.board.Timing.backoff(failures, chat.TroubleOf(err)))
			continue
		}
		failures = 0
		l.signs.await(ctx, wait)
	}
}

// showSigns changes one sign at most, and says how long the next change can wait.
func (l *line) showSigns(ctx context.Context, lapses map[message.ID]time.Time) (time.Duration, error) {
	open, err := l.board.Store.OpenQuestions(ctx)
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
		again, err := l.bot.Show(ctx, q.Place, q.ChatID, q.Shown, q.Due)
		if err != nil {
			// A sign that cannot be shown is not worth holding up the others.
			if kind := chat.TroubleOf(err).Kind; kind != chat.Refused && kind != chat.Unauthorised {
				return 0, err
			}
		}
		if delete(lapses, q.Message); again > 0 {
			lapses[q.Message] = time.Now().Add(again)
		}
		if q.Due == q.Shown {
			return 0, nil
		}
		return 0, l.board.Store.Shown(ctx, q.Message, q.Due)
	}
	return wait, err
}

func (s *Switchboard) explainDelays(ctx context.Context) error {
	open, err := s.Store.OpenQuestions(ctx)
	for _, q := range open {
		if q.Due != chat.Queued || q.Noticed {
			continue
		}
		why, long := s.WhyWaiting(q.Persona)
		if !long && time.Since(q.QueuedAt) < s.Timing.Patience {
			continue
		}
		text := fmt.Sprintf("This is waiting because %s. It will be answered here.", why)
		notice := store.Saying{
			Kind: store.Delay, Persona: q.Persona, Message: q.Message, Post: chat.Post{Place: q.Place, ReplyTo: q.ChatID, Text: message.Notice(text)},
		}
		if err := s.Store.Explain(ctx, time.Now(), notice); err != nil {
			return err
		}
	}
	return err
}
