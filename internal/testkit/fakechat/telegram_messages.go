package fakechat

import (
	"cmp"
	"encoding/json"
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
	SenderChat      *telegramChat    `json:"sender_chat,omitempty"`
	Origin          *forwardOrigin   `json:"forward_origin,omitempty"`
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

	fields map[string]json.RawMessage // from Saying.Fields
}

// MarshalJSON adds the saying's own fields, which take the place of any with the same name.
func (m telegramMessage) MarshalJSON() ([]byte, error) {
	type withoutMethods telegramMessage
	return marshalWithFields(withoutMethods(m), m.fields)
}

type forwardOrigin struct {
	Type string        `json:"type"`
	Date int64         `json:"date"`
	User *telegramUser `json:"sender_user"`
}

type telegramTopic struct {
	Name string `json:"name"`
}

type entity struct {
	Type   string        `json:"type"`
	Offset int           `json:"offset"`
	Length int           `json:"length"`
	User   *telegramUser `json:"user,omitempty"`
	URL    string        `json:"url,omitempty"`
}

// record is a message in a chat. Its ID is the one that tests use, and ids has the one by which each bot knows it.
type record struct {
	telegramMessage
	ids        map[*telegramBot]int
	parent     *record
	buttons    []*telegramButton // all that it has had, newest first
	mentions   []Bot
	mentioned  *telegramUser
	formatting string // to tell whether an edit changes anything
	typing     bool
	deleted    bool
	reactions  map[*telegramBot]string
}

// view returns the message with the ids that bot knows.
func (r *record) view(bot *telegramBot) *telegramMessage {
	message := r.telegramMessage
	message.ID = r.ids[bot]
	message.Document = r.Document.forBot(bot)
	message.Voice = r.Voice.forBot(bot)
	message.Photo = nil
	for _, size := range r.Photo {
		message.Photo = append(message.Photo, size.forBot(bot))
	}
	if r.parent == nil {
		return &message
	}
	// In a basic group a bot has no copy of another bot's message, so a reply to that points at nothing.
	if r.Chat.Type == basicGroup && r.parent.From.IsBot && !r.parent.isFrom(bot) {
		return &message
	}
	message.ReplyTo = r.parent.view(bot)
	message.ReplyTo.ReplyTo = nil
	if !message.InTopic && !r.parent.InTopic {
		message.Thread = cmp.Or(message.ReplyTo.Thread, message.ReplyTo.ID)
	}
	return &message
}

func (r *record) isFrom(bot *telegramBot) bool { return strconv.FormatInt(r.From.ID, 10) == bot.User }

func (c *telegramChat) record(id string) *record {
	return find(c.records, func(r *record) bool { return strconv.Itoa(r.ID) == id })
}

// recordFor looks a message up by the id that bot knows. It finds none that has been deleted.
func (c *telegramChat) recordFor(bot *telegramBot, id string) *record {
	return find(c.records, func(r *record) bool { return !r.deleted && strconv.Itoa(r.ids[bot]) == id })
}

var typedEntity = regexp.MustCompile(`\B@\w+|^/\w+(@\w+)?|https?://\S+`)

func utf16Length(text string) int { return len(utf16.Encode([]rune(text))) }

// setText sets the text, or the caption if the message has a file. If a person is mentioned, the text begins with their name.
func (m *telegramMessage) setText(mentioned *telegramUser, text string) {
	text = strings.TrimSpace(text)
	var entities []entity
	if mentioned != nil {
		entities = append(entities, entity{Type: "text_mention", Length: utf16Length(mentioned.Name), User: mentioned})
	}
	for _, at := range typedEntity.FindAllStringIndex(text, -1) {
		kind := "url"
		switch text[at[0]] {
		case '@':
			kind = "mention"
		case '/':
			kind = "bot_command"
		}
		entities = append(entities, entity{Type: kind, Offset: utf16Length(text[:at[0]]), Length: utf16Length(text[at[0]:at[1]])})
	}
	if m.Photo != nil || m.Document.ID != "" || m.Voice.ID != "" {
		m.Caption = text
		m.CaptionEntities = entities
	} else {
		m.Text = text
		m.Entities = entities
	}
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
	message.ID = len(chat.records) + 1
	message.Chat = chat
	message.Date = time.Now().Unix()
	added := &record{telegramMessage: message, parent: parent, ids: map[*telegramBot]int{}, reactions: map[*telegramBot]string{}}
	previous := 0
	for _, bot := range chat.bots {
		added.ids[bot] = message.ID
		if chat.Type != supergroup {
			// Counting on from the previous bot keeps two ids from agreeing by chance.
			bot.lastMessage = max(bot.lastMessage, previous) + 1
			added.ids[bot] = bot.lastMessage
			previous = bot.lastMessage
		}
		added.ID = added.ids[chat.bots[0]]
	}
	chat.records = append(chat.records, added)
	t.announceLocked(chat, added)
	return added
}
