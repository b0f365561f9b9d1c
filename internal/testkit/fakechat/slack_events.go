package fakechat

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const channelJoin = "channel_join"

// slackMessage is a message in history and, with the last group of fields, an event.
type slackMessage struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype,omitempty"`
	User        string          `json:"user,omitempty"`
	BotID       string          `json:"bot_id,omitempty"`
	AppID       string          `json:"app_id,omitempty"`
	Text        string          `json:"text"`
	TS          string          `json:"ts"`
	ThreadTS    string          `json:"thread_ts,omitempty"`
	ParentUser  string          `json:"parent_user_id,omitempty"`
	ReplyCount  int             `json:"reply_count,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	Files       []slackFile     `json:"files,omitempty"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Metadata    *slackMetadata  `json:"metadata,omitempty"`
	Edited      slackEdit       `json:"edited,omitzero"`

	Channel     string        `json:"channel,omitempty"`
	ChannelType string        `json:"channel_type,omitempty"`
	EventTS     string        `json:"event_ts,omitempty"`
	Hidden      bool          `json:"hidden,omitempty"`
	Message     *slackMessage `json:"message,omitempty"`
	Previous    *slackMessage `json:"previous_message,omitempty"`

	buttons   []*slackButton // all that it has had, newest first
	mentions  []Bot
	reactions []slackReaction
	events    []slackEvent
}

type slackEdit struct {
	User string `json:"user"`
	TS   string `json:"ts"`
}

type slackReaction struct{ name, user string }

// slackEvent is an Events API payload for one app.
type slackEvent struct {
	Type  string       `json:"type"`
	Team  string       `json:"team_id"`
	App   string       `json:"api_app_id"`
	ID    string       `json:"event_id"`
	Time  int64        `json:"event_time"`
	Event slackMessage `json:"event"`

	bot *slackBot
}

func (m *slackMessage) isReply() bool { return m.ThreadTS != "" && m.ThreadTS != m.TS }

// root is the ts of the message that m's thread hangs from.
func (m *slackMessage) root() string {
	if m.isReply() {
		return m.ThreadTS
	}
	return m.TS
}

// Say returns the new message's ts. Text that starts with a slash is taken for
// a slash command: nothing is posted, and the ts is empty.
func (s *Slack) Say(saying Saying) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	channel := must(s.channelLocked(saying.Channel), saying.Channel)
	message := &slackMessage{
		User:     must(s.users[saying.User], saying.User).ID,
		Text:     s.typedLocked(saying.Mentions, saying.Text),
		mentions: saying.Mentions,
	}
	if strings.HasPrefix(message.Text, "/") {
		return ""
	}
	if saying.Thread != "" {
		message.ThreadTS = must(channel.message(saying.Thread), saying.Thread).root()
	}
	for _, file := range saying.Files {
		message.Subtype = "file_share"
		message.Files = append(message.Files, s.storeLocked(file).describe(s.origin))
	}
	s.publishLocked(channel, message)
	return message.TS
}

// Thread returns id: a thread goes by the ts of its parent.
func (s *Slack) Thread(_, id string) string { return id }

// Edit replaces a saying's Text, in which <@id> may also name a bot. Its Mentions stay.
func (s *Slack) Edit(channel, id, text string, _ ...Bot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := must(s.channelLocked(channel), channel)
	message := must(c.message(id), id)
	previous := *message
	for _, bot := range s.bots {
		text = strings.ReplaceAll(text, "<@"+bot.User+">", "@"+bot.Handle)
	}
	message.Text = s.typedLocked(message.mentions, text)
	s.editedLocked(c, previous, message)
}

// editedLocked stamps an edit and raises its events.
func (s *Slack) editedLocked(c *slackChannel, previous slackMessage, message *slackMessage) {
	message.Edited = slackEdit{User: message.User, TS: s.timestampLocked()}
	current := *message
	s.raiseLocked(c, current, slackMessage{
		Type: "message", Subtype: "message_changed", TS: current.Edited.TS, Hidden: true, Message: &current, Previous: &previous,
	})
}

// Signs returns the names of the reactions now on a message.
func (s *Slack) Signs(channel, id string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, reaction := range s.mustMessageLocked(channel, id).reactions {
		if !slices.Contains(names, reaction.name) {
			names = append(names, reaction.name)
		}
	}
	return names
}

// Mute stops events from being raised. History still records the messages.
func (s *Slack) Mute(muted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.muted = muted
}

// MentionFirst sets whether app_mention comes before message. At first it does not.
func (s *Slack) MentionFirst(first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mentionFirst = first
}

// Redeliver sends a message's events again, as a first retry.
func (s *Slack) Redeliver(channel, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, event := range s.mustMessageLocked(channel, id).events {
		s.deliverLocked(event, 1)
	}
}

// SendUnknown sends bot an event of a type that no client library knows.
func (s *Slack) SendUnknown(bot Bot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliverLocked(s.eventLocked(s.botLocked(bot), slackMessage{Type: "not_yet_invented", EventTS: s.timestampLocked()}), 0)
}

func (s *Slack) mustMessageLocked(channel, id string) *slackMessage {
	return must(must(s.channelLocked(channel), channel).message(id), id)
}

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	typedToken   = regexp.MustCompile(`https?://[^\s<>]*[^\s<>.,;:!?)]|\B@[\pL\pN_-]+|[&<>]`)
)

// typedLocked turns what a person types into the text of a message.
func (s *Slack) typedLocked(mentions []Bot, text string) string {
	text = typedToken.ReplaceAllStringFunc(text, func(token string) string {
		if strings.HasPrefix(token, "http") {
			return "<" + slackEscaper.Replace(token) + ">"
		}
		if bot := find(s.bots, func(b *slackBot) bool { return "@"+b.Handle == token }); bot != nil {
			return "<@" + bot.User + ">"
		}
		return slackEscaper.Replace(token)
	})
	for _, bot := range slices.Backward(mentions) {
		text = strings.TrimSuffix("<@"+bot.User+"> "+text, " ")
	}
	return text
}

// publishLocked stamps message, adds it to history and raises its events.
func (s *Slack) publishLocked(channel *slackChannel, message *slackMessage) {
	message.Type, message.TS = "message", s.timestampLocked()
	if bot := s.botOfUserLocked(message.User); bot != nil && message.Subtype != channelJoin {
		message.BotID, message.AppID = bot.id, bot.app
	}
	if message.isReply() {
		parent := channel.message(message.ThreadTS)
		parent.ThreadTS, parent.LatestReply = parent.TS, message.TS
		parent.ReplyCount++
		message.ParentUser = parent.User
	}
	channel.messages = append(channel.messages, message)
	message.events = s.raiseLocked(channel, *message, *message)
}

// raiseLocked sends inner to every member, and an app_mention to those that message names.
func (s *Slack) raiseLocked(channel *slackChannel, message, inner slackMessage) []slackEvent {
	inner.Channel, inner.EventTS, inner.ChannelType = channel.ID, inner.TS, "channel"
	if channel.IsIM {
		inner.ChannelType = "im"
	}
	mention := message
	mention.Type, mention.Subtype, mention.Channel, mention.EventTS = "app_mention", "", channel.ID, inner.TS

	var events []slackEvent
	for _, bot := range channel.bots {
		if slices.Contains(bot.scopes, channel.scope("history")) {
			events = append(events, s.eventLocked(bot, inner))
		}
		named := strings.Contains(message.Text, "<@"+bot.User+">") && message.Subtype != channelJoin
		if named && !channel.IsIM && slices.Contains(bot.scopes, "app_mentions:read") {
			events = append(events, s.eventLocked(bot, mention))
		}
	}
	if s.mentionFirst {
		slices.Reverse(events)
	}
	for _, event := range events {
		s.deliverLocked(event, 0)
	}
	return events
}

func (s *Slack) eventLocked(bot *slackBot, inner slackMessage) slackEvent {
	return slackEvent{
		Type: "event_callback", Team: slackTeam, App: bot.app, ID: s.idLocked("Ev"), Time: s.lastMicros / 1e6, Event: inner, bot: bot,
	}
}
