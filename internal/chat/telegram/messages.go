package telegram

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

var leadingMention = regexp.MustCompile(`^@\w+[\s:,]*`)

// inboundOf converts a message. It reports false for one that nobody wrote, such as a join or a new topic.
func (b *Bot) inboundOf(m *models.Message) (chat.Inbound, bool) {
	if m.From == nil {
		return chat.Inbound{}, false
	}
	inbound := chat.Inbound{
		Place:       place.Place{Service: place.Telegram, Channel: strconv.FormatInt(m.Chat.ID, 10)},
		ID:          strconv.Itoa(m.ID),
		At:          time.Unix(int64(m.Date), 0),
		User:        strconv.FormatInt(m.From.ID, 10),
		FromBot:     m.From.IsBot || m.SenderChat != nil,
		UserName:    nameOf(m.From),
		ChannelName: m.Chat.Title,
		Album:       m.MediaGroupID,
		Files:       filesOf(m),
		Direct:      m.Chat.Type == models.ChatTypePrivate,
		OwnID:       m.Chat.Type != models.ChatTypeSupergroup,
	}
	inbound.Follows = !inbound.Direct
	if m.IsTopicMessage {
		inbound.Place.Thread = strconv.Itoa(m.MessageThreadID)
	}
	inbound.Text, inbound.Mentions = wordsOf(m)
	inbound.Key = b.keyOf(m, inbound)
	if m.ForwardOrigin != nil {
		// The sender passes these words on, and addresses nobody with them.
		inbound.Text = strings.TrimSpace("Forwarded, in somebody else's words:\n" + inbound.Text)
		inbound.Mentions = nil
	}
	if m.ReplyToMessage != nil {
		// Each message in a topic seems to reply to the topic's creation, which nobody said.
		if quoted, ok := b.inboundOf(m.ReplyToMessage); ok {
			inbound.Quoted = &quoted
		}
	}
	return inbound, inbound.Text != "" || len(inbound.Files) > 0
}

// keyOf returns the key that every copy of a message shares. In a basic group each bot numbers the messages for
// itself, so there the key is made from the sender, the time and the content.
func (b *Bot) keyOf(m *models.Message, inbound chat.Inbound) string {
	switch m.Chat.Type {
	case models.ChatTypeSupergroup:
		return fmt.Sprintf("telegram:%d:%d", m.Chat.ID, m.ID)
	case models.ChatTypePrivate:
		bot, _, _ := strings.Cut(b.settings.Token, ":")
		return fmt.Sprintf("telegram:%d:%s:%d", m.Chat.ID, bot, m.ID)
	default:
		content := inbound.Text
		for _, file := range inbound.Files {
			content += fmt.Sprint(file.Name, file.Size)
		}
		return fmt.Sprintf("telegram:%d:%d:%d:%.8x", m.Chat.ID, m.From.ID, m.Date, sha256.Sum256([]byte(content)))
	}
}

func nameOf(user *models.User) string {
	return cmp.Or(strings.TrimSpace(user.FirstName+" "+user.LastName), user.Username)
}

// wordsOf returns a message's text and the handles that it mentions. A link's hidden address is written after its
// label.
func wordsOf(m *models.Message) (text string, mentions []string) {
	switch {
	case m.Sticker != nil:
		return strings.TrimSpace("(a sticker) " + m.Sticker.Emoji), nil
	case m.Location != nil:
		return fmt.Sprintf("(a location) %g, %g", m.Location.Latitude, m.Location.Longitude), nil
	case m.Contact != nil:
		return fmt.Sprintf("(a contact) %s %s, %s", m.Contact.FirstName, m.Contact.LastName, m.Contact.PhoneNumber), nil
	case m.Poll != nil:
		return "(a poll) " + m.Poll.Question, nil
	case m.Dice != nil:
		return fmt.Sprintf("(a throw) %s %d", m.Dice.Emoji, m.Dice.Value), nil
	}
	units := utf16.Encode([]rune(m.Text + m.Caption))
	written := 0
	for _, entity := range slices.Concat(m.Entities, m.CaptionEntities) {
		end := entity.Offset + entity.Length
		if entity.Offset < 0 || entity.Length < 0 || end > len(units) {
			continue
		}
		_, handle, addressed := strings.Cut(string(utf16.Decode(units[entity.Offset:end])), "@")
		switch {
		case addressed && (entity.Type == models.MessageEntityTypeMention || entity.Type == models.MessageEntityTypeBotCommand):
			mentions = append(mentions, strings.ToLower(handle))
		case entity.Type == models.MessageEntityTypeTextLink && end >= written:
			text += string(utf16.Decode(units[written:end])) + " (" + entity.URL + ")"
			written = end
		}
	}
	return text + string(utf16.Decode(units[written:])), mentions
}

func filesOf(m *models.Message) []chat.File {
	switch {
	case len(m.Photo) > 0:
		largest := slices.MaxFunc(m.Photo, func(a, b models.PhotoSize) int { return a.Width*a.Height - b.Width*b.Height })
		return []chat.File{{Ref: largest.FileID, Name: "photo-" + largest.FileUniqueID + ".jpg", Type: "image/jpeg", Size: int64(largest.FileSize)}}
	case m.Document != nil:
		return []chat.File{{Ref: m.Document.FileID, Name: m.Document.FileName, Type: m.Document.MimeType, Size: m.Document.FileSize}}
	case m.Voice != nil:
		return []chat.File{{Ref: m.Voice.FileID, Name: "voice.ogg", Type: "audio/ogg", Size: m.Voice.FileSize, Voice: true}}
	case m.VideoNote != nil:
		return []chat.File{{Ref: m.VideoNote.FileID, Name: "note.mp4", Type: "video/mp4", Size: int64(m.VideoNote.FileSize), Voice: true}}
	case m.Audio != nil:
		return []chat.File{{Ref: m.Audio.FileID, Name: cmp.Or(m.Audio.FileName, "audio.mp3"), Type: m.Audio.MimeType, Size: m.Audio.FileSize}}
	case m.Video != nil:
		return []chat.File{{Ref: m.Video.FileID, Name: cmp.Or(m.Video.FileName, "video.mp4"), Type: m.Video.MimeType, Size: m.Video.FileSize}}
	}
	return nil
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
