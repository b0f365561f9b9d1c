package fakechat

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const replyMarker = "reply:"

// groupOwner is the sender of service messages.
var groupOwner = &telegramUser{ID: 4_999_999_999, Name: "Owner"}

type telegramMessage struct {
	ID              int              `json:"message_id"`
	Thread          int              `json:"message_thread_id,omitempty"`
	InTopic         bool             `json:"is_topic_message,omitempty"`
	From            *telegramUser    `json:"from"`
	Chat            *telegramChat    `json:"chat"`
	Date            int64            `json:"date"`
	EditDate        int64            `json:"edit_date,omitempty"`
	ReplyTo         *telegramMessage `json:"reply_to_message,omitempty"`
	Text            string           `json:"text,omitempty"`
	Entities        []entity         `json:"entities,omitempty"`
	Caption         string           `json:"caption,omitempty"`
	CaptionEntities []entity         `json:"caption_entities,omitempty"`
	Keyboard        keyboard         `json:"reply_markup,omitzero"`
	Album           string           `json:"media_group_id,omitempty"`
	Photo           []telegramFile   `json:"photo,omitempty"`
	Document        telegramFile     `json:"document,omitzero"`
	Voice           telegramFile     `json:"voice,omitzero"`
	TopicCreated    telegramTopic    `json:"forum_topic_created,omitzero"`
	MigrateTo       int64            `json:"migrate_to_chat_id,omitempty"`
	MigrateFrom     int64            `json:"migrate_from_chat_id,omitempty"`
}

type telegramTopic struct {
	Name string `json:"name"`
}

type entity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// record is a message in a chat. Its ID is the one that the controls use.
type record struct {
	telegramMessage
	ids       map[*telegramBot]int
	parent    *record
	buttons   []*telegramButton // all that it has had, newest first
	mentions  []Bot
	marks     string
	typing    bool
	reactions map[*telegramBot]string
}

// view is the message with the ids that bot knows.
func (r *record) view(bot *telegramBot) *telegramMessage {
	message := r.telegramMessage
	message.ID = r.ids[bot]
	if r.parent == nil {
		return &message
	}
	message.ReplyTo = r.parent.view(bot)
	message.ReplyTo.ReplyTo = nil
	if !message.InTopic && !r.parent.InTopic {
		message.Thread = cmp.Or(message.ReplyTo.Thread, message.ReplyTo.ID)
	}
	return &message
}

func (c *telegramChat) record(id string) *record {
	return find(c.records, func(r *record) bool { return strconv.Itoa(r.ID) == id })
}

// recordFor looks a message up by the id that bot knows.
func (c *telegramChat) recordFor(bot *telegramBot, id string) *record {
	return find(c.records, func(r *record) bool { return strconv.Itoa(r.ids[bot]) == id })
}

var typedEntity = regexp.MustCompile(`\B@\w+|^/\w+(@\w+)?|https?://\S+`)

func utf16Length(text string) int { return len(utf16.Encode([]rune(text))) }

// setText sets the text, or the caption if the message has a file.
func (m *telegramMessage) setText(mentions []Bot, text string) {
	for _, bot := range slices.Backward(mentions) {
		text = "@" + bot.Handle + " " + text
	}
	text = strings.TrimSpace(text)
	var entities []entity
	for _, at := range typedEntity.FindAllStringIndex(text, -1) {
		kind := "url"
		switch text[at[0]] {
		case '@':
			kind = "mention"
		case '/':
			kind = "bot_command"
		}
		entities = append(entities, entity{kind, utf16Length(text[:at[0]]), utf16Length(text[at[0]:at[1]])})
	}
	if m.Photo != nil || m.Document.ID != "" || m.Voice.ID != "" {
		m.Caption, m.CaptionEntities = text, entities
	} else {
		m.Text, m.Entities = text, entities
	}
}

// Say sends a message for each file, the first with the text, and returns the first one's id.
func (t *Telegram) Say(saying Saying) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[saying.Channel], saying.Channel)
	base := telegramMessage{From: must(t.users[saying.User], saying.User)}
	// Within a topic, a message that replies to nothing replies to the topic's creation.
	var parent *record
	if saying.Thread != "" {
		parent = must(chat.record(strings.TrimPrefix(saying.Thread, replyMarker)), saying.Thread)
		base.InTopic, base.Thread = parent.InTopic, parent.Thread
	}
	messages := t.attachLocked(base, saying.Files)
	messages[0].setText(saying.Mentions, saying.Text)
	first := t.publishLocked(chat, messages[0], parent)
	first.mentions = saying.Mentions
	for _, message := range messages[1:] {
		t.publishLocked(chat, message, parent)
	}
	return strconv.Itoa(first.ID)
}

// Thread returns the Saying.Thread that makes a reply to message id.
func (t *Telegram) Thread(_, id string) string { return replyMarker + id }

// AddTopic returns the Saying.Thread that posts in a new topic of a forum.
func (t *Telegram) AddTopic(channel string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[channel], channel)
	id := len(chat.records) + 1
	t.publishLocked(chat, telegramMessage{From: groupOwner, Thread: id, InTopic: true, TopicCreated: telegramTopic{"Topic"}}, nil)
	return strconv.Itoa(id)
}

// Edit replaces a saying's Text. Its Mentions stay.
func (t *Telegram) Edit(channel, id, text string, _ ...Bot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[channel], channel)
	edited := must(chat.record(id), id)
	edited.setText(edited.mentions, text)
	edited.EditDate = time.Now().Unix()
	t.announceLocked(chat, edited)
}

// Signs returns "typing" if a bot has sent the chat that action since the
// message, and then the reactions now on it.
func (t *Telegram) Signs(channel, id string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[channel], channel)
	message := must(chat.record(id), id)
	var signs []string
	if message.typing {
		signs = append(signs, "typing")
	}
	for _, bot := range chat.bots {
		if emoji := message.reactions[bot]; emoji != "" && !slices.Contains(signs, emoji) {
			signs = append(signs, emoji)
		}
	}
	return signs
}

// publishLocked numbers message, adds it to chat and tells the bots.
func (t *Telegram) publishLocked(chat *telegramChat, message telegramMessage, parent *record) *record {
	message.ID, message.Chat, message.Date = len(chat.records)+1, chat, time.Now().Unix()
	added := &record{telegramMessage: message, parent: parent, ids: map[*telegramBot]int{}, reactions: map[*telegramBot]string{}}
	previous := 0
	for _, bot := range chat.bots {
		added.ids[bot] = message.ID
		if chat.Type != supergroup {
			// Counting on from the previous bot keeps two ids from agreeing by chance.
			bot.lastMessage = max(bot.lastMessage, previous) + 1
			added.ids[bot], previous = bot.lastMessage, bot.lastMessage
		}
		added.ID = added.ids[chat.bots[0]]
	}
	chat.records = append(chat.records, added)
	t.announceLocked(chat, added)
	return added
}
