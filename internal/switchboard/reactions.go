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
	renewals := map[message.ID]time.Time{}
	failures := 0
	var reads pace
	for ctx.Err() == nil {
		pause(ctx, time.Until(reads.next))
		wait, err := conn.setReactions(ctx, renewals, &reads)
		if err != nil {
			failures++
			pause(ctx, conn.sb.Timing.backoff(failures, chat.ErrorOf(err)))
			continue
		}
		failures = 0
		conn.reactions.await(ctx, wait)
	}
}

// setReactions reads the open messages and corrects their reactions, and returns how long the next call can wait. It
// returns after a change as soon as reads allows a new read, because the states may have changed meanwhile. For a short
// list that is after each change.
//
// renewals holds the time at which each Working reaction must be shown again, or the zero time if it never expires.
// A Working reaction that an earlier connection has shown is not in renewals, so it is shown once more.
func (conn *botConn) setReactions(ctx context.Context, renewals map[message.ID]time.Time, reads *pace) (time.Duration, error) {
	open, err := conn.sb.Store.OpenChatMessages(ctx)
	reads.noteRead(len(open))
	wait := idle
	for _, m := range open {
		if m.Persona != conn.persona || m.Place.Service != conn.service {
			continue
		}
		if m.Due == m.Shown {
			renewAt, isKnown := renewals[m.Message]
			neverExpires := isKnown && renewAt.IsZero()
			if m.Due != chat.Working || neverExpires {
				continue
			}
			if time.Until(renewAt) > 0 {
				wait = min(wait, time.Until(renewAt))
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
		switch {
		case m.Due != chat.Working:
			delete(renewals, m.Message)
		case again > 0:
			renewals[m.Message] = time.Now().Add(again)
		default:
			renewals[m.Message] = time.Time{}
		}
		if m.Due != m.Shown {
			if err := conn.sb.Store.MarkReaction(ctx, m.Message, m.Due); err != nil {
				return 0, err
			}
		}
		if reads.isDue() {
			return 0, nil
		}
		wait = 0
	}
	return wait, err
}
