package slack

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

// Slack lists a channel's messages by when they were written, so a new reply or an edit is found only by reading
// from before the gap.
const (
	// shortGap is the longest gap for which shortLookBack is used. The gap at a connection's regular renewal is well within it.
	shortGap = time.Hour
	// A channel's top level is read from this long before a short gap, or before a long one.
	shortLookBack = 24 * time.Hour
	longLookBack  = 7 * 24 * time.Hour
	// replyLookBack is how long before the gap a reply may have been written for an edit of it to be found.
	replyLookBack = time.Hour
)

// catchUp is one call of Missed. An error from one of its methods ends it; other failures are only noted.
type catchUp struct {
	bot     *Bot
	gap     chat.Gap
	receive func(chat.Inbound) error
	// reportedEdits holds, by key, the time of the edit that the check of an open message has passed on.
	reportedEdits map[string]time.Time
	failures      []string
	retryable     bool
}

// Missed checks the open messages, and then reads every conversation that the bot is in, since a mention can be in
// any. It passes over those that fail, and names up to three of them in its error.
func (b *Bot) Missed(ctx context.Context, gap chat.Gap, receive func(chat.Inbound) error) error {
	const maxNamed = 3
	c := &catchUp{bot: b, gap: gap, receive: receive, reportedEdits: map[string]time.Time{}}
	if err := c.checkOpen(ctx); err != nil {
		return err
	}
	// Each kind of conversation needs its own scope, so each is listed by itself.
	for _, kind := range []string{"im", "mpim", "public_channel", "private_channel"} {
		channels, err := b.pages(ctx, "users.conversations", url.Values{"types": {kind}, "exclude_archived": {"true"}}, "channels")
		if err := c.passOver(ctx, kind, err); err != nil {
			return err
		}
		for _, channel := range channels {
			if err := c.readChannel(ctx, channel.str("id"), channel.is("is_im")); err != nil {
				return err
			}
		}
	}
	if len(c.failures) == 0 {
		return nil
	}
	failure := &chat.Error{Kind: chat.Refused, Text: strings.Join(c.failures[:min(len(c.failures), maxNamed)], "; ")}
	if c.retryable {
		failure.Kind = chat.Retryable
	}
	return failure
}

// passOver records that something could not be read, so that the catch-up can go on. It returns an error only if going
// on is pointless, because ctx has ended or the token is refused.
func (c *catchUp) passOver(ctx context.Context, what string, err error) error {
	if err == nil || isOutOfReach(err) {
		return nil
	}
	failure := chat.ErrorOf(c.bot.classify(err))
	if ctx.Err() != nil || failure.Kind == chat.Unauthorised {
		return failure
	}
	c.failures = append(c.failures, fmt.Sprintf("%s: %v", what, failure))
	c.retryable = c.retryable || failure.Kind != chat.Refused
	return nil
}

// readChannel passes on what was written or edited during the gap in a channel and its threads, oldest first.
func (c *catchUp) readChannel(ctx context.Context, channel string, direct bool) error {
	from := c.gap.Since.Add(-shortLookBack)
	if time.Since(c.gap.Since) > shortGap {
		from = c.gap.Since.Add(-longLookBack)
	}
	messages, err := c.bot.messages(ctx, place.Place{Channel: channel}, from)
	if err != nil {
		return c.passOver(ctx, channel, err)
	}
	since := c.startIn(messages)
	repliesFrom := since.Add(-replyLookBack)
	for _, thread := range c.threadsToRead(channel, messages, from, repliesFrom) {
		replies, err := c.bot.messages(ctx, place.Place{Channel: channel, Thread: thread}, repliesFrom)
		if err := c.passOver(ctx, channel+"/"+thread, err); err != nil {
			return err
		}
		messages = append(messages, replies...)
	}
	for _, m := range speechInOrder(messages) {
		if !m.at().After(since) && !m.editedAt().After(since) {
			continue
		}
		inbound := m.inbound(channel, direct)
		if !inbound.At.After(since) {
			inbound.Change = chat.Edited
		}
		if inbound.Change == chat.Edited && inbound.EditedAt.Equal(c.reportedEdits[inbound.Key]) {
			continue
		}
		if err := c.receive(inbound); err != nil {
			return err
		}
	}
	return nil
}

// startIn returns when the gap begins in a channel. What was said there before the bot joined was not meant for it.
func (c *catchUp) startIn(topLevel []message) time.Time {
	since := c.gap.Since
	for _, m := range topLevel {
		isJoin := m.str("subtype") == "channel_join" || m.str("subtype") == "group_join"
		if isJoin && m.str("user") == c.bot.self.Load().UserID && m.at().After(since) {
			since = m.at()
		}
	}
	return since
}

// threadsToRead returns the threads in topLevel that have replies after repliesFrom. topLevel goes back only to from, so
// it adds the gap's threads that began before that.
func (c *catchUp) threadsToRead(channel string, topLevel []message, from, repliesFrom time.Time) []string {
	var threads []string
	for _, m := range topLevel {
		if latest := m.str("latest_reply"); latest != "" && timeOf(latest).After(repliesFrom) {
			threads = append(threads, m.ts())
		}
	}
	for _, thread := range c.gap.Threads {
		if thread.Channel == channel && thread.Thread != "" && !timeOf(thread.Thread).After(from) {
			threads = append(threads, thread.Thread)
		}
	}
	return threads
}
