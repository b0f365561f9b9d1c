package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

// systemSubtypes are the notes that Slack itself writes into a conversation. The list is of what to leave out, so
// that a kind of message that Slack adds later is still heard.
var systemSubtypes = strings.Fields(`
	channel_join channel_leave channel_topic channel_purpose channel_name channel_archive channel_unarchive
	channel_convert_to_private channel_convert_to_public channel_posting_permissions channel_canvas_updated
	group_join group_leave group_topic group_purpose group_name group_archive group_unarchive
	bot_add bot_remove bot_enable bot_disable app_conversation_join app_conversation_leave assistant_app_thread
	pinned_item unpinned_item reminder_add reminder_delete slackbot_response tabbed_canvas_updated
	huddle_thread sh_room_created sh_room_shared joiner_notification joiner_notification_for_inviter
	ekm_access_denied message_changed message_deleted message_replied tombstone`)

var (
	timestamp  = regexp.MustCompile(`^\d+\.\d+$`)
	codeSpan   = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")
	anyMention = regexp.MustCompile(`<(?:@|!subteam\^)([A-Z0-9_]+)(?:\|[^<>]*)?>`)
)

// message is a message as Slack gives it, in an event or in history.
type message struct{ value }

func (m message) ts() string { return m.str("ts") }

func (m message) at() time.Time { return timeOf(m.ts()) }

// editedAt is zero for a message that its sender has not edited.
func (m message) editedAt() time.Time {
	if ts := m.get("edited").str("ts"); ts != "" {
		return timeOf(ts)
	}
	return time.Time{}
}

func (m message) isFromBot() bool { return m.str("bot_id") != "" || m.str("subtype") == "bot_message" }

// isTombstone reports whether it stands in for a deleted message that has replies.
func (m message) isTombstone() bool { return m.str("subtype") == "tombstone" }

// isSpeech reports whether a person or a bot wrote it for others to see.
func (m message) isSpeech() bool {
	hasAuthor := m.str("user") != "" || m.isFromBot()
	return hasAuthor && timestamp.MatchString(m.ts()) && !m.is("hidden") && !slices.Contains(systemSubtypes, m.str("subtype"))
}

// inbound converts a message for which isSpeech is true.
func (m message) inbound(channel string, direct bool) chat.Inbound {
	inbound := inboundAt(channel, m.str("thread_ts"), m.ts())
	inbound.User = m.str("user")
	inbound.UserName = cmp.Or(m.str("username"), m.get("bot_profile").str("name"))
	inbound.FromBot = m.isFromBot()
	inbound.Direct = direct || isDirect(channel)
	inbound.Follows = inbound.Place.Thread != inbound.ID
	inbound.Starter = m.str("parent_user_id")
	inbound.EditedAt = m.editedAt()
	inbound.Mentions, inbound.Addressee = mentionsIn(m.ownWords())

	whenEmpty := "a message with no text or file"
	if subtype := m.str("subtype"); subtype != "" {
		whenEmpty = ofKind("a message", subtype)
	}
	contentOf(m.value, m.list("blocks"), inbound.FromBot).fill(&inbound, whenEmpty)
	if m.isCut() {
		inbound.Unreadable = "content that is nested too deeply"
	}
	return inbound
}

// edit converts a message as the news that it has changed.
func (m message) edit(channel string, direct bool) chat.Inbound {
	inbound := m.inbound(channel, direct)
	inbound.Change = chat.Edited
	return inbound
}

// ownWords returns what the sender typed, without what they pasted or forwarded.
func (m message) ownWords() string {
	if text := escapedText(m.get("text")); strings.TrimSpace(text) != "" {
		return text
	}
	typed := slices.DeleteFunc(slices.Clone(m.list("blocks")), func(block value) bool { return block.str("type") != "rich_text" })
	return joinTexts(typed, "\n")
}

// mentionsIn returns the users and user groups that a text mentions outside code, and the one that it begins with.
func mentionsIn(text string) (mentions []string, addressee string) {
	text = strings.TrimLeft(codeSpan.ReplaceAllString(text, "code"), " \t\n\u00a0*_~")
	for _, match := range anyMention.FindAllStringSubmatchIndex(text, -1) {
		id := text[match[2]:match[3]]
		mentions = append(mentions, id)
		if match[0] == 0 {
			addressee = id
		}
	}
	return mentions, addressee
}

// inboundAt returns the fields that say which message is meant. thread is empty for a message at the top level.
func inboundAt(channel, thread, ts string) chat.Inbound {
	return chat.Inbound{
		Key:   fmt.Sprintf("slack:%s:%s", channel, ts),
		ID:    ts,
		At:    timeOf(ts),
		Place: place.Place{Service: place.Slack, Channel: channel, Thread: cmp.Or(thread, ts)},
	}
}

func deletionAt(channel, thread, ts string) chat.Inbound {
	inbound := inboundAt(channel, thread, ts)
	inbound.Change = chat.Deleted
	return inbound
}

func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }

// timeOf converts a Slack timestamp, which is seconds, a dot and microseconds.
func timeOf(ts string) time.Time {
	seconds, fraction, _ := strings.Cut(ts, ".")
	micros, _ := strconv.ParseInt(seconds+(fraction + "000000")[:6], 10, 64)
	return time.UnixMicro(micros)
}

func tsOf(t time.Time) string {
	micros := max(t.UnixMicro(), 0)
	return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6)
}
