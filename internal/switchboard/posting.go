package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

const (
	// idle is a pause that a bell is meant to end.
	idle = 5 * time.Second
	// finishLimit lets a post that is under way end before a shutdown, so that its fate is known.
	finishLimit = 2 * time.Second
)

// postBackoff is the failures in a row in one channel.
type postBackoff struct {
	failures int
	until    time.Time
}

// keepPosting keeps each channel's order, and lets no channel hold up another.
func (l *botConn) keepPosting(ctx context.Context) {
	setbacks := map[string]postBackoff{}
	for ctx.Err() == nil {
		wait := idle
		heads, err := l.sb.Store.PendingPosts(ctx)
		if err != nil {
			wait = l.sb.Timing.MaxBackoff // the switchboard's own round warns of it
		}
		for _, saying := range heads {
			channel := saying.Place.Channel
			if saying.Persona != l.persona || saying.Place.Service != l.service || ctx.Err() != nil {
				continue
			}
			if rest := time.Until(setbacks[channel].until); rest > 0 {
				wait = min(wait, rest)
				continue
			}
			wait = 0
			err := l.postPart(ctx, saying)
			if err == nil {
				if delete(setbacks, channel); len(setbacks) == 0 {
					l.clearWarning(warning.CannotPost)
				}
				continue
			}
			trouble, failures := chat.ErrorOf(err), setbacks[channel].failures+1
			setbacks[channel] = postBackoff{failures, time.Now().Add(l.sb.Timing.backoff(failures, trouble))}
			if ctx.Err() == nil && (failures > failuresBeforeWarning || trouble.Kind == chat.Unauthorised) {
				l.warn(warning.CannotPost, fmt.Sprintf("cannot post to %s: %s", saying.Place.WithoutThread(), trouble), "The posts are kept, and it keeps trying.")
			}
			pause(ctx, trouble.Wait) // a limit may hold for the whole bot
		}
		l.posts.await(ctx, wait)
	}
}

// postPart records each try before it is made, so that a crash cannot hide it.
func (l *botConn) postPart(ctx context.Context, saying store.OutboundPost) error {
	db := l.sb.Store
	if saying.Kind == store.Delay {
		if m, err := db.Message(ctx, saying.Message); err == nil && m.State != message.Queued {
			saying.State = store.Dropped
			return db.EndPost(ctx, time.Now(), saying, store.PostResult{})
		}
	}
	if saying.Replaces != "" {
		if first, _ := db.OutboundPost(ctx, saying.Replaces); first.ChatID != "" {
			saying.Edits = first.ChatID
		} else {
			saying.State = store.Dropped
			return db.EndPost(ctx, time.Now(), saying, store.PostResult{})
		}
	}
	tried := saying
	tried.Unsure = true
	if err := db.Progress(ctx, time.Now(), tried, place.Place{}); err != nil {
		return err
	}
	call, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishLimit, cancel) })()
	posted, err := l.bot.Post(call, saying.Post)
	defer l.reactions.notify()
	if err != nil {
		switch trouble := chat.ErrorOf(err); trouble.Kind {
		case chat.Refused:
			return l.refused(ctx, saying, trouble)
		case chat.MaybeSent:
		default:
			_ = db.Progress(ctx, time.Now(), saying, place.Place{}) // at worst the next try is careful for nothing
		}
		return err
	}
	if posted.More {
		saying.Part, saying.Unsure = saying.Part+1, false
		return db.Progress(ctx, time.Now(), saying, posted.Thread)
	}
	if saying.State, saying.ChatID = store.Posted, posted.ID; saying.Kind.IsPersonas() {
		l.clearWarning(warning.PostRefused)
	}
	l.mu.Lock()
	ending := store.PostResult{Thread: posted.Thread, User: l.identity.User}
	l.mu.Unlock()
	if ending.Mentions, err = l.afterPost(context.WithoutCancel(ctx), saying, posted); err != nil {
		return err
	}
	if err := db.EndPost(ctx, time.Now(), saying, ending); err != nil {
		return err
	}
	discard(saying)
	return nil
}
