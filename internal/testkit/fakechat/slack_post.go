package fakechat

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// slackTextAdvised counts characters in Slack's advice, but bytes where a text is refused or split.
	slackTextAdvised = 4000
	slackTextCut     = 40000
	// slackBlocksBytes limits the text in a message's blocks. Slack does not document the limit, so the fake counts bytes,
	// which is harder on Hangul.
	slackBlocksBytes = 13000
)

type slackMetadata struct {
	Type    string          `json:"event_type"`
	Payload json.RawMessage `json:"event_payload"`
}

var metadataType = regexp.MustCompile(`^[\w-]+$`)

func (s *Slack) postMessage(r slackRequest) slackReply {
	id := r.Args.Get("channel")
	if user := s.users[id]; user != nil {
		id = s.directLocked(user, r.bot).ID
	}
	channel, refusal := s.joinedChannelLocked(r.bot, id)
	if channel == nil {
		return refusal
	}
	message, post, reply := s.composeLocked(r, channel, r.Args.Get("text"))
	if reply.Error != "" {
		return reply
	}
	if strings.TrimSpace(message.Text) == "" && message.Blocks == nil {
		return s.rejectLocked(r.Call, "no_text", "")
	}
	if raw := r.Args.Get("metadata"); raw != "" {
		if json.Unmarshal([]byte(raw), &message.Metadata) != nil || message.Metadata == nil {
			return s.rejectLocked(r.Call, "invalid_metadata_format", raw)
		}
		if !metadataType.MatchString(message.Metadata.Type) || !strings.HasPrefix(string(message.Metadata.Payload), "{") {
			s.addViolationLocked(r.Call, "metadata dropped: "+raw)
			message.Metadata = nil
			reply.Warning = "invalid_metadata_schema"
			reply.Metadata.Warnings = []string{reply.Warning}
		}
	}
	if message.Metadata != nil {
		post.Event = message.Metadata.Type
	}
	pieces := splitText(message.Text)
	if message.Blocks != nil && len(pieces) > 1 {
		s.addViolationLocked(r.Call, "text beside blocks is over 4,000 bytes, and may be split off")
		pieces = []string{message.Text}
	}
	for _, text := range pieces {
		piece := message
		piece.Text = text
		s.publishLocked(channel, &piece)
		if len(pieces) > 1 {
			post.Text = slackVisible(text)
			post.Raw = text
		}
		post.ID = piece.TS
		s.posts = append(s.posts, post)
		// History now owns piece, so the reply takes a copy.
		reply.Channel = encode(channel.ID)
		reply.TS = piece.TS
		reply.Message = new(piece)
	}
	return reply
}

// splitText cuts a long text into the messages that Slack makes of it, after a space or a line where it can.
func splitText(text string) []string {
	var pieces []string
	for len(text) > slackTextAdvised {
		head := strings.ToValidUTF8(text[:slackTextAdvised], "")
		end := cmp.Or(strings.LastIndexAny(head, " \n")+1, len(head), slackTextAdvised)
		pieces = append(pieces, text[:end])
		text = text[end:]
	}
	return append(pieces, text)
}

// update is chat.update. A message keeps its blocks unless the call has other blocks, or an empty list of them.
func (s *Slack) update(r slackRequest) slackReply {
	channel, refusal := s.joinedChannelLocked(r.bot, r.Args.Get("channel"))
	if channel == nil {
		return refusal
	}
	message := channel.message(r.Args.Get("ts"))
	text := r.Args.Get("text")
	switch {
	case message == nil:
		return slackReply{Error: "message_not_found"}
	case message.User != r.bot.User:
		return s.rejectLocked(r.Call, "cant_update_message", "")
	case len(text) > slackTextAdvised:
		return s.rejectLocked(r.Call, "msg_too_long", "")
	}
	if r.Args.Get("blocks") == "" && r.Args.Get("markdown_text") == "" {
		r.Args = maps.Clone(r.Args) // the record of calls shares the original
		r.Args.Set("blocks", string(message.Blocks))
	}
	edit, post, refusal := s.composeLocked(r, channel, text)
	if refusal.Error != "" {
		return refusal
	}
	if strings.TrimSpace(edit.Text) == "" && edit.Blocks == nil {
		return s.rejectLocked(r.Call, "no_text", "")
	}
	previous := *message
	message.Text = edit.Text
	message.Blocks = edit.Blocks
	message.buttons = slices.Concat(edit.buttons, message.buttons)
	s.reviseLocked(message.TS, post)
	s.editedLocked(channel, previous, message)
	return slackReply{Channel: encode(channel.ID), TS: message.TS, Message: new(*message)}
}

// composeLocked checks the thread and the content of a bot's message, and
// returns it as it is stored and as it is read, or else a refusal.
func (s *Slack) composeLocked(r slackRequest, channel *slackChannel, text string) (slackMessage, Post, slackReply) {
	reject := func(code, detail string) (slackMessage, Post, slackReply) {
		return slackMessage{}, Post{}, s.rejectLocked(r.Call, code, detail)
	}
	thread := r.Args.Get("thread_ts")
	blocks := r.Args.Get("blocks")
	markdown := r.Args.Get("markdown_text")
	if blocks == "[]" {
		blocks = ""
	}
	if channel.deletedMessage(thread) != nil {
		thread = "" // Slack posts a reply to a deleted parent at the top level, and reports no error
	}
	if parent := channel.message(thread); thread != "" && (parent == nil || parent.isReply()) {
		return reject("invalid_thread_ts", thread+" is not a parent")
	}
	if length := utf8.RuneCountInString(text); length > slackTextAdvised {
		s.addViolationLocked(r.Call, "text is over 4,000 characters")
		text = string([]rune(text)[:min(length, slackTextCut)])
	}
	message := slackMessage{User: r.bot.User, Text: cmp.Or(text, markdown), ThreadTS: thread}

	var shown slackShown
	switch {
	case markdown != "" && (text != "" || blocks != ""):
		return reject("markdown_text_conflict", "")
	case markdown != "":
		if err := shown.markdown(markdown); err != nil {
			return reject("msg_too_long", err.Error())
		}
	case blocks != "":
		if err := shown.blocks(blocks); err != nil {
			return reject("invalid_blocks", err.Error())
		}
		if shown.text.Len() > slackBlocksBytes {
			return slackMessage{}, Post{}, slackReply{Error: "msg_blocks_too_long"}
		}
		message.Blocks = json.RawMessage(blocks)
		message.buttons = shown.buttons
	case r.Args.Get("mrkdwn") == "false":
		shown.text.WriteString(slackVisible(text))
	default:
		shown.readSpans(text, mrkdwnSpan)
	}
	var labels []string
	for _, button := range shown.buttons {
		labels = append(labels, button.Label.Text)
	}
	linksNames := isTrue(r.Args.Get("link_names")) || r.Args.Get("parse") == "full"
	return message, Post{
		Bot: r.Bot, Channel: channel.ID, Thread: thread, Buttons: labels,
		Text: strings.TrimRight(shown.text.String(), "\n"), Raw: cmp.Or(blocks, message.Text), Bold: shown.bold, Code: shown.code,
		Pings: shown.pings || controlPing.MatchString(text) || linksNames && barePing.MatchString(text),
	}, slackReply{}
}
