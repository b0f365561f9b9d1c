package slack

import (
	"context"
	"net/url"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

// History reads the thread from Slack. A place that is gone, or that the bot is not in, has no messages.
func (b *Bot) History(ctx context.Context, thread place.Place, since time.Time) ([]chat.Inbound, error) {
	messages, err := b.messages(ctx, thread, since)
	if isOutOfReach(err) {
		return nil, nil
	}
	var said []chat.Inbound
	for _, m := range speechInOrder(messages) {
		if m.at().After(since) {
			said = append(said, m.inbound(thread.Channel, false))
		}
	}
	return said, b.classify(err)
}

// speechInOrder returns what people and bots wrote, oldest first. It drops a thread's first message where Slack has
// repeated it.
func speechInOrder(messages []message) []message {
	messages = slices.DeleteFunc(messages, func(m message) bool { return !m.isSpeech() || m.isProgress() })
	slices.SortStableFunc(messages, func(a, b message) int { return a.at().Compare(b.at()) })
	return slices.CompactFunc(messages, func(a, b message) bool { return a.ts() == b.ts() })
}

// messages returns what a channel's top level or a thread holds after since. A thread's first message comes however
// old it is.
func (b *Bot) messages(ctx context.Context, in place.Place, since time.Time) ([]message, error) {
	method, args := listing(in)
	args.Set("oldest", tsOf(since))
	args.Set("include_all_metadata", "true")
	values, err := b.pages(ctx, method, args, "messages")
	return messagesOf(values), err
}

// between returns one page of the messages from one ts to another, both included.
func (b *Bot) between(ctx context.Context, in place.Place, oldest, latest string) ([]message, error) {
	method, args := listing(in)
	args.Set("oldest", oldest)
	args.Set("latest", latest)
	args.Set("inclusive", "true")
	args.Set("limit", pageSize)
	reply, err := b.callPatiently(ctx, method, args)
	return messagesOf(reply.list("messages")), err
}

// listing returns the method that lists a place's messages, and the arguments that name the place.
func listing(in place.Place) (string, url.Values) {
	if in.Thread == "" {
		return "conversations.history", url.Values{"channel": {in.Channel}}
	}
	return "conversations.replies", url.Values{"channel": {in.Channel}, "ts": {in.Thread}}
}

func messagesOf(values []value) []message {
	messages := make([]message, len(values))
	for i, v := range values {
		messages[i] = message{v}
	}
	return messages
}

// isThreadGone reports whether Slack has looked in the channel and found that the thread does not exist.
func isThreadGone(err error) bool { return codeOf(err) == "thread_not_found" }

// isOutOfReach reports whether a place is gone, or is one that the bot is not in.
func isOutOfReach(err error) bool {
	return isThreadGone(err) || codeOf(err) == "channel_not_found" || codeOf(err) == "not_in_channel"
}
