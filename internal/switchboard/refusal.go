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

// refused tells those who would otherwise believe that it was posted, and gives its text to whom it was for.
func (l *botConn) refused(ctx context.Context, saying store.OutboundPost, trouble *chat.Error) (err error) {
	saying.State, saying.Reason = store.Refused, trouble.Text
	l.log.Warn("a post was refused", "place", saying.Place, "why", trouble)
	var ending store.PostResult
	if _, awaited := l.sb.awaited.Load(saying.ID); !awaited {
		if ending, err = l.afterRefusal(ctx, saying); err != nil {
			return err
		}
	}
	if err := l.sb.Store.EndPost(ctx, time.Now(), saying, ending); err != nil {
		return err
	}
	if !slices.ContainsFunc(ending.Sayings, func(next store.OutboundPost) bool { return next.File != "" }) {
		discard(saying)
	}
	return nil
}

func (l *botConn) afterRefusal(ctx context.Context, saying store.OutboundPost) (ending store.PostResult, err error) {
	known, err := l.sb.people(ctx, l.service)
	if err != nil || saying.Kind == store.Delay || saying.Kind == store.Relay || saying.Replaces != "" {
		return ending, err
	}
	why := fmt.Sprintf("%s could not post to %s: %s.", l.persona, saying.Place, saying.Reason)
	text, owner := saying.Text, cmp.Or(known.owners...)
	if saying.Kind.IsPersonas() {
		text = message.Notice(why + " Here it is instead.\n\n" + saying.Text)
		l.warn(warning.PostRefused, fmt.Sprintf("was not allowed to post to %s: %s", saying.Place, saying.Reason), "")
	}
	tell := func(kind store.OutboundKind, by, user, text, file string) {
		ending.Sayings = append(ending.Sayings, store.OutboundPost{Kind: kind, Persona: by, Post: chat.Post{
			Place: place.Place{Service: l.service, Channel: user}, Text: text, File: file,
		}})
	}

	if saying.Kind == store.Ask && owner != "" && saying.Place.Channel != owner {
		again := store.OutboundPost{Kind: store.Ask, Persona: l.persona, Request: saying.Request, Post: chat.Post{
			Place: place.Place{Service: l.service, Channel: owner}, Text: saying.Text, Buttons: saying.Buttons,
		}}
		return store.PostResult{Sayings: []store.OutboundPost{again}}, nil
	}
	reader := cmp.Or(saying.Asker, owner)
	if known.role(saying.Place.Channel) != "" {
		// This bot may not write to that person. One that they have written to may.
		reader = saying.Place.Channel
		other, err := l.sb.Store.LastWrittenTo(ctx, l.service, reader, l.persona)
		if err != nil {
			return ending, err
		}
		if l.sb.connOf(other, l.service) != nil {
			tell(store.Relay, other, reader, text, saying.File)
		}
	} else if reader != "" && saying.Kind.IsPersonas() {
		tell(store.Notice, l.persona, reader, text, saying.File)
	}
	if saying.Kind.IsPersonas() && owner != "" && known.role(reader) != message.Owner {
		tell(store.Notice, l.persona, owner, message.Notice(why), "")
	}
	// A persona that is told of its own request might only make it again.
	if saying.Kind == store.Reply || saying.Kind == store.Report {
		m := message.Message{ID: message.NewID(), To: l.persona, From: message.Pantheon, SentAt: time.Now(), Text: fmt.Sprintf(
			"Notice: your reply to message %s was not posted to %s: %s. Do not post it again.", saying.Message, saying.Place, saying.Reason)}
		m.Cause.Chain = m.ID
		ending.Messages = append(ending.Messages, m)
	}
	return ending, nil
}
