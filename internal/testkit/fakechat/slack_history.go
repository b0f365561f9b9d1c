package fakechat

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

var conversationScopes = map[string]string{
	"public_channel": "channels:read", "private_channel": "groups:read", "im": "im:read", "mpim": "mpim:read",
}

// page returns the page of items that the cursor names. It has two or three items at most, however many were asked for,
// so that a client must follow the cursors.
func page[T any](items []T, key func(T) string, args url.Values) ([]T, slackReply) {
	const prefix = "next:"
	if cursor := args.Get("cursor"); cursor != "" {
		start := slices.IndexFunc(items, func(item T) bool { return prefix+key(item) == cursor })
		if start < 0 {
			return nil, slackReply{Error: "invalid_cursor"}
		}
		items = items[start:]
	}
	size := 2 + len(items)%2
	if limit, _ := strconv.Atoi(args.Get("limit")); limit > 0 {
		size = min(size, limit)
	}
	if len(items) <= size {
		return items, slackReply{}
	}
	return items[:size], slackReply{HasMore: true, Metadata: slackResponseMetadata{NextCursor: prefix + key(items[size])}}
}

func (s *Slack) usersConversations(r slackRequest) slackReply {
	var wanted []string
	for kind := range strings.SplitSeq(cmp.Or(r.Args.Get("types"), "public_channel"), ",") {
		scope, known := conversationScopes[kind]
		if !known {
			return s.rejectLocked(r.Call, "invalid_types", kind)
		}
		if !slices.Contains(r.bot.scopes, scope) {
			return missingScope(scope)
		}
		wanted = append(wanted, scope)
	}
	channels := []slackChannel{}
	for _, channel := range s.channels {
		if channel.has(r.bot) && slices.Contains(wanted, channel.scope("read")) {
			channels = append(channels, *channel)
		}
	}
	channels, reply := page(channels, func(c slackChannel) string { return c.ID }, r.Args)
	reply.Channels = channels
	return reply
}

func (s *Slack) history(r slackRequest) slackReply {
	channel, refusal := s.readableChannelLocked(r)
	if channel == nil {
		return refusal
	}
	messages := slices.DeleteFunc(slices.Clone(channel.messages), (*slackMessage).isReply)
	slices.Reverse(messages)
	return s.listLocked(r, nil, messages)
}

func (s *Slack) replies(r slackRequest) slackReply {
	channel, refusal := s.readableChannelLocked(r)
	if channel == nil {
		return refusal
	}
	parent := channel.message(r.Args.Get("ts"))
	if parent == nil {
		return slackReply{Error: "thread_not_found"}
	}
	isOutsideThread := func(m *slackMessage) bool { return !m.isReply() || m.ThreadTS != parent.TS }
	return s.listLocked(r, []*slackMessage{parent}, slices.DeleteFunc(slices.Clone(channel.messages), isOutsideThread))
}

// readableChannelLocked returns a channel whose history the bot may read, or else nil and the refusal.
func (s *Slack) readableChannelLocked(r slackRequest) (*slackChannel, slackReply) {
	channel, refusal := s.joinedChannelLocked(r.bot, r.Args.Get("channel"))
	if channel != nil && !slices.Contains(r.bot.scopes, channel.scope("history")) {
		return nil, missingScope(channel.scope("history"))
	}
	return channel, refusal
}

// listLocked answers with a page of those messages that are in the range asked
// for. Every page starts with head, whatever the range.
func (s *Slack) listLocked(r slackRequest, head, messages []*slackMessage) slackReply {
	oldest, ok := parseTimestamp(r.Args.Get("oldest"))
	if !ok {
		return s.rejectLocked(r.Call, "invalid_ts_oldest", r.Args.Get("oldest"))
	}
	latest, ok := parseTimestamp(r.Args.Get("latest"))
	if !ok {
		return s.rejectLocked(r.Call, "invalid_ts_latest", r.Args.Get("latest"))
	}
	latest = cmp.Or(latest, math.MaxInt64)
	messages = slices.DeleteFunc(messages, func(m *slackMessage) bool {
		at, _ := parseTimestamp(m.TS)
		if isTrue(r.Args.Get("inclusive")) {
			return at < oldest || at > latest
		}
		return at <= oldest || at >= latest
	})
	messages, reply := page(messages, func(m *slackMessage) string { return m.TS }, r.Args)
	reply.Messages = []slackMessage{}
	for _, message := range slices.Concat(head, messages) {
		shown := *message
		if !isTrue(r.Args.Get("include_all_metadata")) {
			shown.Metadata = nil
		}
		reply.Messages = append(reply.Messages, shown)
	}
	return reply
}

// parseTimestamp returns a ts in microseconds, and whether it is valid. The empty ts is zero.
func parseTimestamp(ts string) (int64, bool) {
	seconds, fraction, _ := strings.Cut(ts, ".")
	if len(fraction) > 6 {
		return 0, false
	}
	fraction += strings.Repeat("0", 6-len(fraction))
	value, err := strconv.ParseInt(seconds+fraction, 10, 64)
	return value, err == nil && value >= 0
}
