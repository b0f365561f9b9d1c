package fakechat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Say returns the new message's ts. Text that starts with a slash is taken for
// a slash command: nothing is posted, and the ts is empty.
func (s *Slack) Say(saying Saying) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := s.draftLocked(saying, must(s.users[saying.User], saying.User).ID)
	if strings.HasPrefix(message.Text, "/") {
		return ""
	}
	return s.sendLocked(saying, message)
}

// SayAsApp posts as a third party's bot, which has a name and no user. It ignores saying.User.
func (s *Slack) SayAsApp(name string, saying Saying) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := s.draftLocked(saying, "")
	message.Subtype = "bot_message"
	message.BotID = s.idLocked("B")
	message.Username = name
	return s.sendLocked(saying, message)
}

// ShareFromOutside is Say in a Slack Connect channel, where a message gives only the id of each file.
func (s *Slack) ShareFromOutside(saying Saying) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := s.draftLocked(saying, must(s.users[saying.User], saying.User).ID)
	for i, file := range message.Files {
		message.Files[i] = slackFile{ID: file.ID, Access: "check_file_info"}
	}
	return s.sendLocked(saying, message)
}

// Thread returns id: a thread goes by the ts of its parent.
func (s *Slack) Thread(_, id string) string { return id }

// Edit replaces a saying's Text, in which <@id> may also name a bot. Its Mentions stay, and those given are added.
func (s *Slack) Edit(channel, id, text string, mentions ...Bot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := must(s.channelLocked(channel), channel)
	message := must(c.message(id), id)
	previous := *message
	for _, bot := range s.bots {
		text = strings.ReplaceAll(text, "<@"+bot.User+">", "@"+bot.Handle)
	}
	for _, bot := range mentions {
		if !slices.Contains(message.mentions, bot.User) {
			message.mentions = append(message.mentions, bot.User)
		}
	}
	message.Text = s.encodeTypedLocked(message.mentions, text)
	message.Blocks = withRichText(message.Blocks, message.Text)
	s.editedLocked(c, previous, message)
}

// Unfurl adds the preview of a link to a message, as Slack does a moment after it was sent. attachment is a JSON object.
func (s *Slack) Unfurl(channel, id, attachment string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := must(s.channelLocked(channel), channel)
	message := must(c.message(id), id)
	previous := *message
	message.Attachments = append(message.Attachments, json.RawMessage(attachment))
	s.changedLocked(c, previous, *message, slackMessage{})
}

// draftLocked makes the message of a saying. Only what a user types is repeated in a rich_text block.
func (s *Slack) draftLocked(saying Saying, user string) *slackMessage {
	message := &slackMessage{User: user, Files: s.attachLocked(saying.Files)}
	if saying.MentionedUser != "" {
		message.mentions = []string{must(s.users[saying.MentionedUser], saying.MentionedUser).ID}
	}
	for _, bot := range saying.Mentions {
		message.mentions = append(message.mentions, bot.User)
	}
	message.Text = s.encodeTypedLocked(message.mentions, saying.Text)
	if user != "" {
		message.Blocks = withRichText(nil, message.Text)
	}
	if len(message.Files) > 0 {
		message.Subtype = "file_share"
	}
	if saying.Fields != "" {
		message.addFields(saying.Fields)
	}
	if saying.Forward != nil {
		message.Attachments = append(message.Attachments, s.forwardLocked(*saying.Forward))
	}
	return message
}

func (s *Slack) sendLocked(saying Saying, message *slackMessage) string {
	channel := must(s.channelLocked(saying.Channel), saying.Channel)
	if saying.Thread != "" {
		message.ThreadTS = must(channel.message(saying.Thread), saying.Thread).root()
	}
	s.publishLocked(channel, message)
	return message.TS
}

func (s *Slack) attachLocked(files []File) []slackFile {
	var described []slackFile
	for _, file := range files {
		described = append(described, s.storeLocked(file).describe(s.origin))
	}
	return described
}

// addFields adds the fields of a JSON object to the message. Blocks, text and attachments go into the message's own
// fields, because an edit or an unfurl changes them later. The others are sent as they were given.
func (m *slackMessage) addFields(object string) {
	if err := json.Unmarshal([]byte(object), &m.extra); err != nil {
		panic(fmt.Sprintf("fakechat: Fields is no JSON object: %v", err))
	}
	if blocks, given := m.extra["blocks"]; given {
		m.Blocks = blocks
		delete(m.extra, "blocks")
	}
	var text string
	if json.Unmarshal(m.extra["text"], &text) == nil {
		m.Text = text
		delete(m.extra, "text")
	}
	if json.Unmarshal(m.extra["attachments"], &m.Attachments) == nil {
		delete(m.extra, "attachments")
	}
}

// slackShare is the attachment that holds a forwarded message.
type slackShare struct {
	IsShare    bool              `json:"is_share"`
	IsUnfurl   bool              `json:"is_msg_unfurl"`
	Author     string            `json:"author_id,omitempty"`
	AuthorName string            `json:"author_name,omitempty"`
	Link       string            `json:"from_url"`
	Text       string            `json:"text,omitempty"`
	Fallback   string            `json:"fallback"`
	Footer     string            `json:"footer"`
	Files      []slackFile       `json:"files,omitempty"`
	Blocks     []slackSharedBody `json:"message_blocks,omitempty"`
}

type slackSharedBody struct {
	Message struct {
		Blocks json.RawMessage `json:"blocks"`
	} `json:"message"`
}

func (s *Slack) forwardLocked(original Saying) json.RawMessage {
	share := slackShare{
		IsShare:  true,
		IsUnfurl: true,
		Link:     fmt.Sprintf("%s/archives/%s/p%s", s.origin, s.idLocked("C"), strings.ReplaceAll(s.timestampLocked(), ".", "")),
		Text:     s.encodeTypedLocked(nil, original.Text),
		Footer:   "Slack Conversation",
		Files:    s.attachLocked(original.Files),
	}
	if original.User != "" {
		author := must(s.users[original.User], original.User)
		share.Author = author.ID
		share.AuthorName = author.RealName
	}
	share.Fallback = fmt.Sprintf("[January 1st, 2026 9:00 AM] %s: %s", share.AuthorName, share.Text)
	if share.Text != "" {
		share.Blocks = make([]slackSharedBody, 1)
		share.Blocks[0].Message.Blocks = withRichText(nil, share.Text)
	}
	return encode(share)
}

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	typedToken   = regexp.MustCompile(`https?://[^\s<>]*[^\s<>.,;:!?)]|\B@[\pL\pN_-]+|[&<>]`)
	typedRun     = regexp.MustCompile(`<[^<>]+>|[^<>]+`)
)

// encodeTypedLocked turns what a person types into the text of a message, with the mentions of some users in front.
func (s *Slack) encodeTypedLocked(mentions []string, text string) string {
	text = typedToken.ReplaceAllStringFunc(text, func(token string) string {
		if strings.HasPrefix(token, "http") {
			return "<" + slackEscaper.Replace(token) + ">"
		}
		if bot := find(s.bots, func(b *slackBot) bool { return "@"+b.Handle == token }); bot != nil {
			return "<@" + bot.User + ">"
		}
		return slackEscaper.Replace(token)
	})
	for _, user := range slices.Backward(mentions) {
		text = strings.TrimSuffix("<@"+user+"> "+text, " ")
	}
	return text
}

// typedElement is a node of the rich_text block that Slack's clients send beside a text.
type typedElement struct {
	Type     string         `json:"type"`
	Text     string         `json:"text,omitempty"`
	User     string         `json:"user_id,omitempty"`
	URL      string         `json:"url,omitempty"`
	Elements []typedElement `json:"elements,omitempty"`
}

// withRichText returns blocks with one rich_text block, which says text, in place of any that they had.
func withRichText(blocks json.RawMessage, text string) json.RawMessage {
	var list []json.RawMessage
	_ = json.Unmarshal(blocks, &list) // what is no list has no block to keep
	list = slices.DeleteFunc(list, func(raw json.RawMessage) bool {
		var block struct{ Type string }
		return json.Unmarshal(raw, &block) == nil && block.Type == "rich_text"
	})
	section := typedElement{Type: "rich_text_section"}
	for _, run := range typedRun.FindAllString(text, -1) {
		inner := unescaper.Replace(strings.Trim(run, "<>"))
		element := typedElement{Type: "text", Text: inner}
		if strings.HasPrefix(run, "<@") {
			element = typedElement{Type: "user", User: inner[1:]}
		} else if strings.HasPrefix(run, "<") {
			element = typedElement{Type: "link", URL: inner}
		}
		section.Elements = append(section.Elements, element)
	}
	if text != "" {
		list = slices.Insert(list, 0, encode(typedElement{Type: "rich_text", Elements: []typedElement{section}}))
	}
	if len(list) == 0 {
		return nil
	}
	return encode(list)
}
