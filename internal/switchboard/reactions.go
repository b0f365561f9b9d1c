package switchboard

import (
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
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
