package switchboard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

const (
	// idle is how long a goroutine with no work waits, unless a wakeup comes first.
	idle = 5 * time.Second
	// finishLimit lets a post that is under way end before a shutdown, so that its fate is known.
	finishLimit = 2 * time.Second
)

// postBackoff counts the failures in a row in one channel, and says when to try again.
type postBackoff struct {
	failures int
	until    time.Time
}

// keepPosting sends this bot's pending posts until ctx ends. It keeps the order within each channel, and a channel
// that fails does not hold up the others.
func (conn *botConn) keepPosting(ctx context.Context) {
	backoffs := map[string]postBackoff{}
	for ctx.Err() == nil {
		wait := idle
		pending, err := conn.sb.Store.PendingPosts(ctx)
		pending = slices.DeleteFunc(pending, func(post store.OutboundPost) bool {
			return post.Persona != conn.persona || post.Place.Service != conn.service
		})
		if err != nil {
			wait = conn.sb.Timing.MaxBackoff // Run warns of a store that fails
		} else {
			forgetIdleChannels(backoffs, pending)
		}
		if len(backoffs) == 0 {
			conn.clearWarning(warning.CannotPost)
		}
		for _, post := range pending {
			channel := post.Place.Channel
			if ctx.Err() != nil || conn.mannerOf(post) == afterQuietHours {
				continue
			}
			if rest := time.Until(backoffs[channel].until); rest > 0 {
				wait = min(wait, rest)
				continue
			}
			wait = 0
			err := conn.postPartOrGiveUp(ctx, post)
			if err == nil {
				delete(backoffs, channel)
				continue
			}
			failure := chat.ErrorOf(err)
			failures := backoffs[channel].failures + 1
			backoffs[channel] = postBackoff{failures, time.Now().Add(conn.sb.Timing.backoff(failures, failure))}
			if ctx.Err() == nil && (failures > failuresBeforeWarning || failure.Kind == chat.Unauthorised) {
				conn.warn(warning.CannotPost, fmt.Sprintf("cannot post to %s: %s", post.Place.WithoutThread(), failure), "The posts are kept, and it keeps trying.")
			}
			pause(ctx, failure.Wait) // a rate limit may hold for the whole bot
		}
		conn.posts.await(ctx, wait)
	}
}

// forgetIdleChannels drops the backoff of each channel whose posts were withdrawn. It would keep the warning up for ever.
func forgetIdleChannels(backoffs map[string]postBackoff, pending []store.OutboundPost) {
	maps.DeleteFunc(backoffs, func(channel string, _ postBackoff) bool {
		return !slices.ContainsFunc(pending, func(post store.OutboundPost) bool { return post.Place.Channel == channel })
	})
}

// postPart sends the next part of a post. It records each try before making it, so that a crash cannot hide the try.
func (conn *botConn) postPart(ctx context.Context, post store.OutboundPost) error {
	db := conn.sb.Store
	if post.Kind == store.Delay {
		// A delay notice is wrong once its message has left the queue.
		if m, err := db.Message(ctx, post.Message); err == nil && m.State != message.Queued {
			return conn.sb.dropPost(ctx, post)
		}
	}
	isOrphan, err := conn.isUnderDeletedQuestion(ctx, post)
	if err != nil {
		return err
	}
	if isOrphan {
		return conn.divert(ctx, post)
	}
	if post.Replaces != "" {
		original, _ := db.OutboundPost(ctx, post.Replaces)
		if original.ChatID == "" {
			return conn.sb.dropPost(ctx, post)
		}
		post.Edits = original.ChatID
	}
	if post, err = conn.sb.detachPictures(ctx, post); err != nil {
		return err
	}
	if post, err = conn.sb.attachLongText(ctx, post); err != nil {
		return err
	}
	tried := post
	tried.Unsure = true
	if err := db.Progress(ctx, time.Now(), tried, place.Place{}); err != nil {
		return err
	}
	if post.Kind == store.Advisory {
		// It may have been withdrawn since it was read. Now that the try is recorded, it no longer can be.
		if stored, err := db.OutboundPost(ctx, post.ID); err != nil || stored.State != store.Pending {
			return err
		}
	}

	post.Silent = conn.mannerOf(post) == silently
	call, cancel := outliving(ctx)
	defer cancel()
	posted, err := conn.bot.Post(call, post.Post)
	defer conn.reactions.notify()
	if err != nil {
		failure := chat.ErrorOf(err)
		if failure.Kind == chat.Refused {
			return conn.refused(ctx, post, failure)
		}
		if failure.Kind != chat.MaybeSent {
			// Nothing was sent, so take Unsure back. If that fails, the next try is only more careful than it need be.
			_ = db.Progress(ctx, time.Now(), post, place.Place{})
		}
		return err
	}
	if posted.More {
		post.Part++
		post.Unsure = false
		return db.Progress(ctx, time.Now(), post, posted.Thread)
	}
	return conn.finishPost(ctx, post, posted)
}

// outliving returns a context that ends finishLimit after ctx does.
func outliving(ctx context.Context) (context.Context, context.CancelFunc) {
	call, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(finishLimit, cancel) })
	return call, func() {
		stopWatching()
		cancel()
	}
}

// finishPost records that the last part of a post has been sent.
func (conn *botConn) finishPost(ctx context.Context, post store.OutboundPost, posted chat.Posted) error {
	post.State = store.Posted
	post.ChatID = posted.ID
	if post.Kind.IsPersonas() {
		conn.clearWarning(warning.PostRefused)
	}
	result := store.PostResult{Thread: posted.Thread, User: conn.whoAmI().User}
	mentions, err := conn.afterPost(context.WithoutCancel(ctx), post, posted)
	if err != nil {
		return err
	}
	result.Mentions = mentions
	if err := conn.sb.Store.EndPost(ctx, time.Now(), post, result); err != nil {
		return err
	}
	removeFileCopy(post)
	return nil
}

// dropPost ends a post without sending it.
func (s *Switchboard) dropPost(ctx context.Context, post store.OutboundPost) error {
	post.State = store.Dropped
	return s.Store.EndPost(ctx, time.Now(), post, store.PostResult{})
}
