package switchboard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/panics"
	"pantheon/internal/store"
)

// ingestOrGiveUp ingests a batch. If that panics, it tells the sender and stores the batch as ingested, so that it is
// not tried again.
func (s *Switchboard) ingestOrGiveUp(ctx context.Context, batch []store.Inbound) error {
	err := panics.Contain(s.Log, func() error { return s.ingest(ctx, batch) })
	if !errors.Is(err, panics.ErrContained) {
		return err
	}
	in := ingestion{Inbound: batch[0], result: store.Ingestion{Inbound: batch}}
	in.notify(in.By, fmt.Sprintf("This was not passed on: %v.", err))
	return s.Store.Ingest(ctx, time.Now(), in.result)
}

// postPartOrGiveUp sends the next part of a post. If that panics, it ends the post as refused, and queues a notice for
// the same place.
func (conn *botConn) postPartOrGiveUp(ctx context.Context, post store.OutboundPost) error {
	err := panics.Contain(conn.log, func() error { return conn.postPart(ctx, post) })
	if !errors.Is(err, panics.ErrContained) {
		return err
	}
	post.State = store.Refused
	post.Reason = err.Error()
	var result store.PostResult
	if post.Kind != store.Notice { // a notice about a notice could go on for ever
		text := fmt.Sprintf("A post could not be made here: %v.", err)
		if post.Message != "" {
			text += fmt.Sprintf(" `pantheon messages %s` has the answer.", post.Message)
		}
		notice := chat.Post{Place: post.Place, ReplyTo: post.ReplyTo, Text: message.Notice(text)}
		result.Notices = []store.OutboundPost{{Kind: store.Notice, Persona: post.Persona, Post: notice}}
	}
	return conn.sb.Store.EndPost(ctx, time.Now(), post, result)
}
