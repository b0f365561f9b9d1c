package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// refused ends a post that the service will never accept. Unless its sender is waiting for the result, it queues
// the notices of afterRefusal.
func (conn *botConn) refused(ctx context.Context, post store.OutboundPost, failure *chat.Error) (err error) {
	post.State = store.Refused
	post.Reason = failure.Text
	conn.log.Warn("a post was refused", "place", post.Place, "why", failure)
	var result store.PostResult
	if _, awaited := conn.sb.awaited.Load(post.ID); !awaited {
		result, err = conn.afterRefusal(ctx, post)
		if err != nil {
			return err
		}
	}
	if err := conn.sb.Store.EndPost(ctx, time.Now(), post, result); err != nil {
		return err
	}
	fileStillNeeded := slices.ContainsFunc(result.Notices, func(next store.OutboundPost) bool { return next.File != "" })
	if !fileStillNeeded {
		removeFileCopy(post)
	}
	return nil
}

// afterRefusal returns what follows from a refused post: its text goes to the person that it was for, and those
// who would believe that it was posted are told that it was not.
func (conn *botConn) afterRefusal(ctx context.Context, post store.OutboundPost) (result store.PostResult, err error) {
	known, err := conn.sb.people(ctx, conn.service)
	isRelay := post.Kind == store.Relay || post.Kind == store.UnaskedRelay
	if err != nil || post.Kind == store.Delay || isRelay || post.Replaces != "" {
		return result, err
	}
	why := fmt.Sprintf("%s could not post to %s: %s.", conn.persona, post.Place, post.Reason)
	text := post.Text
	owner := cmp.Or(known.owners...)
	if post.Kind.IsPersonas() {
		text = message.Notice(why + " Here it is instead.\n\n" + post.Text)
		conn.warn(warning.PostRefused, fmt.Sprintf("was not allowed to post to %s: %s", post.Place, post.Reason), "")
	}
	tell := func(kind store.OutboundKind, by, user, text, file string) {
		result.Notices = append(result.Notices, store.OutboundPost{
			Kind:    kind,
			Persona: by,
			Post: chat.Post{
				Place: place.Place{Service: conn.service, Channel: user},
				Text:  text,
				File:  file,
			},
		})
	}

	if post.Kind == store.Ask && owner != "" && post.Place.Channel != owner {
		again := store.OutboundPost{
			Kind:    store.Ask,
			Persona: conn.persona,
			Request: post.Request,
			Post: chat.Post{
				Place: place.Place{Service: conn.service, Channel: owner}, Text: post.Text, Buttons: post.Buttons,
			},
		}
		return store.PostResult{Notices: []store.OutboundPost{again}}, nil
	}
	relay, notice := kindsAfterRefusal(post.Kind)
	recipient := cmp.Or(post.Asker, owner)
	if known.role(post.Place.Channel) != "" {
		// This bot may not write to that person, but a bot that the person has written to may.
		recipient = post.Place.Channel
		other, err := conn.sb.Store.LastWrittenTo(ctx, conn.service, recipient, conn.persona)
		if err != nil {
			return result, err
		}
		if conn.sb.connOf(other, conn.service) != nil {
			tell(relay, other, recipient, text, post.File)
		}
	} else if recipient != "" && post.Kind.IsPersonas() {
		tell(notice, conn.persona, recipient, text, post.File)
	}
	if post.Kind.IsPersonas() && owner != "" && known.role(recipient) != message.Owner {
		tell(notice, conn.persona, owner, message.Notice(why), "")
	}
	// The persona is told only of a refused reply or report. If told of a post that it asked for, it might ask again.
	if post.Message != "" && (post.Kind == store.Reply || post.Kind == store.Report) {
		m := message.Message{
			ID:     message.NewID(),
			To:     conn.persona,
			From:   message.Pantheon,
			SentAt: time.Now(),
			Text: fmt.Sprintf(
				"Notice: your reply to message %s was not posted to %s: %s. Do not post it again.", post.Message, post.Place, post.Reason),
		}
		m.Cause.Chain = m.ID
		result.Messages = append(result.Messages, m)
	}
	return result, nil
}

// kindsAfterRefusal returns the kinds of the posts that stand in for a refused one. If nobody asked for the refused
// post, they are kinds that respect the quiet hours too.
func kindsAfterRefusal(refused store.OutboundKind) (relay, notice store.OutboundKind) {
	if refused.IsUnasked() {
		return store.UnaskedRelay, store.Advisory
	}
	return store.Relay, store.Notice
}
