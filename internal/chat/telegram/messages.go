package telegram

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

// shortestPiece is the fewest UTF-16 units that a piece of a cut text has, unless it is the last. A client cuts at
// 4,096, or at a line break or a space as far back as half of that, and then trims the piece.
const shortestPiece = 2000

// longestPiece is the length at which a client cuts a text that has no better place for it.
const longestPiece = 4096

var (
	leadingMention = regexp.MustCompile(`^@\w+[\s:,]*`)
	startCommand   = regexp.MustCompile(`^/start(?: +\S+)?$`)
	handleForm     = regexp.MustCompile(`^\w+$`)
)

// inboundOf converts a message with what it points at. It reports false for one that nobody wrote, such as a join or
// a new topic.
func (b *Bot) inboundOf(m *message) (chat.Inbound, bool) {
	if m.isService() || m.sender() == 0 {
		return chat.Inbound{}, false
	}
	inbound := b.convert(m)
	inbound.Quoted = b.quotedBy(m)
	inbound.Excerpt = excerptOf(m)
	return inbound, true
}

// convert converts a message without what it replies to. The result always has content: if nothing can be read,
// Unreadable says so.
func (b *Bot) convert(m *message) chat.Inbound {
	inbound := headerOf(m)
	c := contentOf(m)
	if len(c.paragraphs) == 0 && len(c.files) == 0 {
		c.unreadable = cmp.Or(c.unreadable, "a message of an unknown kind")
	}
	inbound.Key = b.keyOf(m, c)
	inbound.Unreadable = c.unreadable
	if m.ForwardOrigin != nil {
		// The sender passes these words on, and addresses nobody with them.
		inbound.Forwarded = []chat.Inbound{m.ForwardOrigin.authorOf(c)}
		return inbound
	}
	inbound.Text = c.markdown()
	inbound.Files = c.files
	inbound.Mentions = c.mentions
	inbound.Addressee = c.addressee
	return inbound
}

// headerOf returns who sent a message, where and when.
func headerOf(m *message) chat.Inbound {
	inbound := chat.Inbound{
		Place:       placeOf(m.Chat.ID),
		ID:          strconv.Itoa(m.ID),
		At:          time.Unix(m.Date, 0),
		FromBot:     m.From.IsBot || m.SenderChat.ID != 0,
		Anonymous:   m.SenderChat.ID == m.Chat.ID && m.Chat.isGroup(),
		UserName:    cmp.Or(m.SenderChat.name(), nameOf(m.From)),
		ChannelName: m.Chat.Title,
		Album:       m.Album,
		Direct:      m.Chat.Type == models.ChatTypePrivate,
		Follows:     m.Chat.Type != models.ChatTypePrivate,
		OwnID:       m.Chat.Type != models.ChatTypeSupergroup,
	}
	if m.sender() != 0 {
		inbound.User = strconv.FormatInt(m.sender(), 10)
	}
	if m.InTopic {
		inbound.Place.Thread = strconv.Itoa(m.Thread)
	}
	if m.EditDate != 0 {
		inbound.EditedAt = time.Unix(m.EditDate, 0)
	}
	return inbound
}

func placeOf(chatID int64) place.Place {
	return place.Place{Service: place.Telegram, Channel: strconv.FormatInt(chatID, 10)}
}

// sender returns the id of the user who sent m, or else that of the chat in whose name it was sent, or 0.
func (m *message) sender() int64 { return cmp.Or(m.From.ID, m.SenderChat.ID) }

// opensChat reports whether m is what a client sends when a person presses Start.
func (m *message) opensChat() bool {
	return m.Chat.Type == models.ChatTypePrivate && m.ForwardOrigin == nil && startCommand.MatchString(m.Text)
}

// mayContinue reports whether more may belong to m, given the message that came next in the same poll. A comment on a
// forward comes first, as a message of its own.
func (m *message) mayContinue(next *message) bool {
	isComment := next.ForwardOrigin != nil && next.sender() == m.sender() && next.Chat.ID == m.Chat.ID
	return isComment || m.ForwardOrigin != nil || len(utf16.Encode([]rune(m.Text))) >= shortestPiece
}

// keyOf returns the key that every copy of a message shares. In a basic group each bot numbers the messages for
// itself, so there the key is made from the sender, the time and the content.
func (b *Bot) keyOf(m *message, c *content) string {
	switch m.Chat.Type {
	case models.ChatTypeSupergroup:
		return fmt.Sprintf("telegram:%d:%d", m.Chat.ID, m.ID)
	case models.ChatTypePrivate:
		bot, _, _ := strings.Cut(b.settings.Token, ":")
		return fmt.Sprintf("telegram:%d:%s:%d", m.Chat.ID, bot, m.ID)
	default:
		return fmt.Sprintf("telegram:%d:%d:%d:%.8x", m.Chat.ID, m.sender(), m.Date, fingerprint(m, c))
	}
}

// fingerprint tells apart what one person sends within a second. Keys are stored, so what it takes from typed words
// and from files must not change with the way that they are formatted for a model.
func fingerprint(m *message, c *content) []byte {
	hash := sha256.New()
	switch {
	case m.Text != "":
		fmt.Fprint(hash, withEntities(m.Text, m.Entities).onlyLinks().markdown())
	case m.Caption != "":
		fmt.Fprint(hash, withEntities(m.Caption, m.CaptionEntities).onlyLinks().markdown())
	default:
		fmt.Fprint(hash, c.markdown(), c.unreadable)
	}
	for _, file := range c.files {
		fmt.Fprint(hash, file.Name, file.Size)
	}
	if from := m.ForwardOrigin; from != nil {
		fmt.Fprintln(hash, from.Date, from.User.ID, from.HiddenName, from.Group.ID, from.Channel.ID, from.PostID)
		for _, file := range c.files {
			fmt.Fprintln(hash, file.ID)
		}
	}
	return hash.Sum(nil)
}

// Read returns a message's plain text. It makes no call, as an update carries the names.
func (b *Bot) Read(_ context.Context, inbound chat.Inbound) chat.PlainText {
	text := strings.TrimSpace(inbound.Text)
	return chat.PlainText{Speaker: inbound.UserName, Text: text, Rest: leadingMention.ReplaceAllString(text, "")}
}

// Locate returns a group's name, and a link only for a supergroup. Every group counts as private.
func (b *Bot) Locate(_ context.Context, inbound chat.Inbound) chat.Location {
	location := chat.Location{Name: inbound.ChannelName}
	if group, super := strings.CutPrefix(inbound.Place.Channel, "-100"); super && !inbound.OwnID {
		location.Link = fmt.Sprintf("https://t.me/c/%s/%s", group, inbound.ID)
	}
	return location
}
