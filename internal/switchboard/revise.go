package switchboard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/route"
)

// After an edit or a deletion, the chat message is ingested again. The result is compared with the messages that its
// earlier wordings have queued.

// revisionLimit is the longest that an edit with slow attachments holds the waiting messages.
const revisionLimit = time.Minute

// Queues change the messages that wait for personas. Each method reports whether the message was still waiting.
type Queues interface {
	Reword(ctx context.Context, persona string, reword persona.RewordAsked) (bool, error)
	Cancel(ctx context.Context, persona string, cancel persona.CancelAsked) (bool, error)
}

// MayHaveRevisions reports whether news of an edit or a deletion may be on its way to a persona's queue.
func (s *Switchboard) MayHaveRevisions(ctx context.Context, name string) bool {
	current := s.config.Load()
	if current == nil {
		return true
	}
	p, _ := current.Persona(name) // a removed persona gives the zero value, which has no bot
	for _, bot := range p.Bots {
		if !bot.Absent() && (s.connOf(name, bot.Service) == nil || s.settling(bot.Service)) {
			return true
		}
	}
	// The store is read last, because a catch-up stores its news before it ends.
	pending, _ := s.Store.HasPendingRevision(ctx, time.Now().Add(-revisionLimit)) // a loop finds a failing store by itself
	return pending
}

func (in *ingestion) isRevision() bool { return in.Batch != 0 }

// hasOrAwaitsTurn reports whether a message from an earlier wording has had its turn, or may still get it.
func hasOrAwaitsTurn(m store.Derived) bool { return m.State == message.Queued || m.HasStarted }

// earlierFor returns the message that a persona has had or is to get from an earlier wording, if there is one.
func (in *ingestion) earlierFor(name string) (store.Derived, bool) {
	at := slices.IndexFunc(in.earlier, func(m store.Derived) bool { return m.To == name && hasOrAwaitsTurn(m) })
	if at < 0 {
		return store.Derived{}, false
	}
	return in.earlier[at], true
}

// cancelEarlier cancels the waiting messages from earlier wordings. If stays is not nil, it names those that are kept.
func (in *ingestion) cancelEarlier(ctx context.Context, reason string, stays func(store.Derived) bool) error {
	for i, m := range in.earlier {
		if m.State != message.Queued || stays != nil && stays(m) {
			continue
		}
		cancelled, err := in.sb.Queues.Cancel(ctx, m.To, persona.CancelAsked{ID: m.ID, Reason: reason})
		if err != nil {
			return err
		}
		if cancelled {
			in.earlier[i].State = message.Cancelled
		}
	}
	return nil
}

// applyRevision cancels the waiting messages that the new wording is not for. Of the chosen personas, it returns those
// whose message still waits, and those that the revision newly addresses.
func (in *ingestion) applyRevision(ctx context.Context, choice route.Choice) (names []string, err error) {
	isNamed := choice.Rule == route.Prefix || choice.Rule == route.Mention
	// A persona that has only overheard a line has not been asked, so naming it makes a new request.
	isSuperseded := func(m store.Derived) bool { return m.Overheard && isNamed }
	stays := func(m store.Derived) bool { return slices.Contains(choice.To, m.To) && !isSuperseded(m) }
	if err := in.cancelEarlier(ctx, "its sender edited it, and has changed whom it is for", stays); err != nil {
		return nil, err
	}
	// An edit that takes a waiting message from one persona, or that mends a refused one, must not leave it with nobody.
	isLeftWithNobody := len(in.earlier) > 0 && !slices.ContainsFunc(in.earlier, hasOrAwaitsTurn)
	in.earlier = slices.DeleteFunc(in.earlier, isSuperseded)
	isRepliedTo := in.Quoted != nil && in.personaOf(in.Quoted.User) != ""
	isBySender := !in.EditedAt.IsZero() // the service itself changes a message, to add the preview of a link
	for _, name := range choice.To {
		earlier, has := in.earlierFor(name)
		switch {
		case has && earlier.State == message.Queued:
			names = append(names, name)
		case has && earlier.State == message.Started:
			in.tellOfLateEdit(name)
		case !has && (isBySender && (isNamed || isLeftWithNobody) || isRepliedTo):
			names = append(names, name)
		}
	}
	return names, nil
}

// reword gives a waiting message the wording of its revision.
func (in *ingestion) reword(ctx context.Context, earlier store.Derived, revised store.ChatMessage) error {
	if revised.Refusal != "" {
		in.notify(in.By, "Your edit has cancelled the message: "+revised.Refusal+".")
		_, err := in.sb.Queues.Cancel(ctx, earlier.To, persona.CancelAsked{ID: earlier.ID, Reason: revised.Refusal})
		return err
	}
	reword := persona.RewordAsked{ID: earlier.ID, Text: revised.Text, Quoted: revised.Quoted, Context: revised.Context}
	wasWaiting, err := in.sb.Queues.Reword(ctx, earlier.To, reword)
	if !wasWaiting {
		in.tellOfLateEdit(earlier.To)
	}
	return err
}

// tellOfLateEdit tells the sender, once for a message, that its turn has the earlier wording.
func (in *ingestion) tellOfLateEdit(name string) {
	if in.EditedAt.IsZero() {
		return
	}
	notice := in.notice(in.By, fmt.Sprintf("%s had started on this before your edit, and has not seen it. Send the change as a new message.", name))
	notice.ID = digest(in.Key + " late edit")
	in.result.Notices = append(in.result.Notices, notice)
}

// isUnderDeletedQuestion reports whether a post would go into the thread of a question that its sender has deleted.
// Slack would put it at the channel's top level.
func (conn *botConn) isUnderDeletedQuestion(ctx context.Context, post store.OutboundPost) (bool, error) {
	if post.Place.Thread == "" || post.ReplyTo != post.Place.Thread || post.Replaces != "" {
		return false, nil
	}
	return conn.sb.Store.IsDeleted(ctx, post.Place, post.ReplyTo)
}

// divert ends a post whose question is gone. An answer goes to the asker's direct messages, and a request to an owner's.
func (conn *botConn) divert(ctx context.Context, post store.OutboundPost) error {
	const reason = "the question was deleted"
	if post.Kind == store.Ask {
		return conn.refused(ctx, post, &chat.Error{Kind: chat.Refused, Text: reason})
	}
	var result store.PostResult
	if post.Kind == store.Reply && post.Asker != "" {
		direct := post.Place.WithoutThread()
		direct.Channel = post.Asker
		text := message.Notice(fmt.Sprintf("You deleted a message after %s had started on it. This is the answer.\n\n%s", conn.persona, post.Text))
		result.Notices = []store.OutboundPost{{Kind: store.Notice, Persona: conn.persona, Post: chat.Post{Place: direct, Text: text}}}
	}
	post.State = store.Dropped
	post.Reason = reason
	return conn.sb.Store.EndPost(ctx, time.Now(), post, result)
}
