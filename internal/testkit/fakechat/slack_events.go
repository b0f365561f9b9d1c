package fakechat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const (
	channelJoin = "channel_join"
	tombstone   = "tombstone"
)

// slackMessage is a message in the history, or an event about one. Only an event has the fields from Channel to Previous.
type slackMessage struct {
	Type        string            `json:"type"`
	Subtype     string            `json:"subtype,omitempty"`
	User        string            `json:"user,omitempty"`
	BotID       string            `json:"bot_id,omitempty"`
	AppID       string            `json:"app_id,omitempty"`
	Username    string            `json:"username,omitempty"`
	Text        string            `json:"text"`
	TS          string            `json:"ts"`
	ThreadTS    string            `json:"thread_ts,omitempty"`
	ParentUser  string            `json:"parent_user_id,omitempty"`
	ReplyCount  int               `json:"reply_count,omitempty"`
	LatestReply string            `json:"latest_reply,omitempty"`
	Files       []slackFile       `json:"files,omitempty"`
	Blocks      json.RawMessage   `json:"blocks,omitempty"`
	Attachments []json.RawMessage `json:"attachments,omitempty"`
	Metadata    *slackMetadata    `json:"metadata,omitempty"`
	Edited      slackEdit         `json:"edited,omitzero"`

	Channel     string        `json:"channel,omitempty"`
	ChannelType string        `json:"channel_type,omitempty"`
	EventTS     string        `json:"event_ts,omitempty"`
	Hidden      bool          `json:"hidden,omitempty"`
	DeletedTS   string        `json:"deleted_ts,omitempty"`
	Message     *slackMessage `json:"message,omitempty"`
	Previous    *slackMessage `json:"previous_message,omitempty"`

	buttons   []*slackButton             // all that it has had, newest first
	mentions  []string                   // the users who are named in front of its text
	extra     map[string]json.RawMessage // fields that are sent as they were given
	reactions []slackReaction
	events    []slackEvent
}

// MarshalJSON adds the extra fields, which replace any of the same name.
func (m slackMessage) MarshalJSON() ([]byte, error) {
	type withoutMethods slackMessage
	return marshalWithFields(withoutMethods(m), m.extra)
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

// root returns the ts of the first message of m's thread.
func (m *slackMessage) root() string {
	if m.isReply() {
		return m.ThreadTS
	}
	return m.TS
}

// editedLocked stamps an edit and raises its events.
func (s *Slack) editedLocked(c *slackChannel, previous slackMessage, message *slackMessage) {
	message.Edited = slackEdit{User: message.User, TS: s.timestampLocked()}
	s.changedLocked(c, previous, *message, *message)
}

// changedLocked raises message_changed. It also raises an app_mention for each bot that is named in mention, which is the
// zero message if the change mentions nobody anew.
func (s *Slack) changedLocked(c *slackChannel, previous, current, mention slackMessage) {
	s.raiseLocked(c, mention, slackMessage{
		Type: "message", Subtype: "message_changed", TS: s.timestampLocked(), Hidden: true, Message: &current, Previous: &previous,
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

// mustMessageLocked returns a message, even one that has been deleted.
func (s *Slack) mustMessageLocked(channel, id string) *slackMessage {
	c := must(s.channelLocked(channel), channel)
	return must(cmp.Or(c.message(id), c.deletedMessage(id)), id)
}

// publishLocked stamps message, adds it to history and raises its events.
func (s *Slack) publishLocked(channel *slackChannel, message *slackMessage) {
	message.Type = "message"
	message.TS = s.timestampLocked()
	if bot := s.botOfUserLocked(message.User); bot != nil && message.Subtype != channelJoin {
		message.BotID = bot.id
		message.AppID = bot.app
	}
	if message.isReply() {
		parent := channel.message(message.ThreadTS)
		parent.ThreadTS = parent.TS
		parent.LatestReply = message.TS
		parent.ReplyCount++
		message.ParentUser = parent.User
	}
	channel.messages = append(channel.messages, message)
	message.events = s.raiseLocked(channel, *message, *message)
}

// raiseLocked sends the event inner to every bot in the channel, and an app_mention to each bot that message names.
func (s *Slack) raiseLocked(channel *slackChannel, message, inner slackMessage) []slackEvent {
	inner.Channel = channel.ID
	inner.EventTS = inner.TS
	inner.ChannelType = "channel"
	if channel.IsIM {
		inner.ChannelType = "im"
	}
	mention := message
	mention.Type = "app_mention"
	mention.Subtype = ""
	mention.Channel = channel.ID
	mention.EventTS = inner.TS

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
