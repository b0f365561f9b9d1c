package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

const (
	pageSize = 200
	// lookBack is how old a thread may be for a new reply in it to be found through its channel.
	lookBack = 7 * 24 * time.Hour
)

// Missed reads every conversation that the bot is in, since a mention can be in any. It skips those that it may
// not read, and names up to three of them in its error.
func (b *Bot) Missed(ctx context.Context, gap chat.Gap, receive func(chat.Inbound) error) error {
	since, threads := gap.Since, gap.Threads
	var refusals []string
	skipRefused := func(what string, err error) error {
		if err != nil && chat.ErrorOf(err).Kind == chat.Refused {
			refusals = append(refusals, fmt.Sprintf("%s: %v", what, err))
			return nil
		}
		return err
	}
	// Each kind of conversation needs its own scope, so each is listed by itself.
	for _, kind := range []string{"im", "mpim", "public_channel", "private_channel"} {
		channels, err := pages(ctx, b, func(cursor string) ([]slackapi.Channel, string, error) {
			return b.api.GetConversationsForUserContext(ctx, &slackapi.GetConversationsForUserParameters{
				Types: []string{kind}, ExcludeArchived: true, Limit: pageSize, Cursor: cursor,
			})
		})
		if err := skipRefused(kind, err); err != nil {
			return err
		}
		for _, channel := range channels {
			missed, err := b.missedIn(ctx, channel.ID, since, threads)
			if err := skipRefused(channel.ID, err); err != nil {
				return err
			}
			for _, m := range missed {
				if err := receive(inboundOf(channel.ID, channel.IsIM, m.Msg)); err != nil {
					return err
				}
			}
		}
	}
	if len(refusals) > 0 {
		return &chat.Error{Kind: chat.Refused, Text: strings.Join(refusals[:min(len(refusals), 3)], "; ")}
	}
	return nil
}

// missedIn returns the messages after since in one channel and its threads, oldest first.
func (b *Bot) missedIn(ctx context.Context, channel string, since time.Time, known []place.Place) ([]slackapi.Message, error) {
	from := since.Add(-lookBack)
	messages, err := b.messages(ctx, place.Place{Channel: channel}, from)
	if err != nil {
		return nil, err
	}
	for _, m := range messages {
		// Messages from before the bot joined were not meant for it.
		isJoin := m.SubType == "channel_join" || m.SubType == "group_join"
		joined := timeOf(m.Timestamp)
		if isJoin && m.User == b.self.Load().UserID && joined.After(since) {
			since = joined
		}
	}
	var threads []string
	for _, m := range messages {
		if timeOf(m.LatestReply).After(since) {
			threads = append(threads, m.Timestamp)
		}
	}
	for _, thread := range known {
		if thread.Channel == channel && !timeOf(thread.Thread).After(from) {
			threads = append(threads, thread.Thread)
		}
	}
	for _, thread := range threads {
		replies, err := b.messages(ctx, place.Place{Channel: channel, Thread: thread}, since)
		if err != nil {
			return nil, err
		}
		messages = append(messages, replies...)
	}
	return speechAfter(messages, since), nil
}

// History reads the thread from Slack.
func (b *Bot) History(ctx context.Context, thread place.Place, since time.Time) ([]chat.Inbound, error) {
	replies, err := b.messages(ctx, thread, since)
	var messages []chat.Inbound
	for _, m := range speechAfter(replies, since) {
		messages = append(messages, inboundOf(thread.Channel, false, m.Msg))
	}
	return messages, err
}

// speechAfter returns the written messages after since, oldest first. It drops a thread's first message where
// Slack has repeated it.
func speechAfter(messages []slackapi.Message, since time.Time) []slackapi.Message {
	messages = slices.DeleteFunc(messages, func(m slackapi.Message) bool { return !isSpeech(m.Msg) || !timeOf(m.Timestamp).After(since) })
	slices.SortFunc(messages, func(a, b slackapi.Message) int { return timeOf(a.Timestamp).Compare(timeOf(b.Timestamp)) })
	return slices.CompactFunc(messages, func(a, b slackapi.Message) bool { return a.Timestamp == b.Timestamp })
}

// messages returns the messages of a channel or a thread. A place that is gone, or that the bot is not in, has none.
func (b *Bot) messages(ctx context.Context, in place.Place, since time.Time) ([]slackapi.Message, error) {
	return pages(ctx, b, func(cursor string) (page []slackapi.Message, next string, err error) {
		if in.Thread != "" {
			page, _, next, err = b.api.GetConversationRepliesContext(ctx, &slackapi.GetConversationRepliesParameters{
				ChannelID: in.Channel, Timestamp: in.Thread, Oldest: tsOf(since), Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
			})
		} else {
			var history *slackapi.GetConversationHistoryResponse
			history, err = b.api.GetConversationHistoryContext(ctx, &slackapi.GetConversationHistoryParameters{
				ChannelID: in.Channel, Oldest: tsOf(since), Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
			})
			if err == nil {
				page = history.Messages
				next = history.ResponseMetaData.NextCursor
			}
		}
		if slices.Contains([]string{"channel_not_found", "not_in_channel", "thread_not_found"}, codeOf(err)) {
			err = nil
		}
		return page, next, err
	})
}

// pages fetches every page of a list. After a rate limit it waits and repeats the same page, as starting again
// would only meet the limit again.
func pages[T any](ctx context.Context, b *Bot, fetch func(cursor string) ([]T, string, error)) ([]T, error) {
	var all []T
	cursor := ""
	for {
		page, next, err := fetch(cursor)
		if err != nil {
			failure := chat.ErrorOf(b.classify(err))
			if failure.Wait == 0 {
				return nil, failure
			}
			select {
			case <-ctx.Done():
				return nil, failure
			case <-time.After(failure.Wait):
				continue
			}
		}
		all = append(all, page...)
		if next == "" {
			return all, nil
		}
		cursor = next
	}
}
