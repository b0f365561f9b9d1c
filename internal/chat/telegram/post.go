package telegram

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	botapi "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

const (
	repeatMark = "(possible repeat)"
	// typingTime is a little less than the time for which Telegram shows that a bot is typing.
	typingTime = 4 * time.Second
)

// Post sends one part. Telegram cannot tell whether an earlier try arrived, so a part that may have been sent is
// marked as a possible repeat.
func (b *Bot) Post(ctx context.Context, post chat.Post) (chat.Posted, error) {
	parts := render(post.Text)
	if post.Edits != "" {
		if len(parts) == 0 {
			return chat.Posted{}, &chat.Error{Kind: chat.Refused, Text: "Telegram does not let a post be edited to have no text"}
		}
		return chat.Posted{}, b.edit(ctx, post, parts[len(parts)-1])
	}
	mark := ""
	if post.Unsure {
		mark = repeatMark + "\n"
	}
	var reply *models.ReplyParameters
	if post.Part == 0 {
		reply = replyTo(post.ReplyTo)
	}
	isFileNext := post.Part >= len(parts)
	hasPhoto := post.File != "" && isPhoto(post.File)
	switch {
	case isFileNext && hasPhoto:
		return b.sendPhoto(ctx, post, part{html: mark, plain: mark}, reply)
	case isFileNext:
		return chat.Posted{}, b.upload(ctx, post, strings.TrimSpace(mark))
	case hasPhoto && fitsCaption(parts):
		return b.sendPhoto(ctx, post, part{html: mark + parts[0].html, plain: mark + parts[0].plain}, reply)
	}
	posted := chat.Posted{More: post.Part+1 < len(parts) || post.File != ""}
	err := b.reach(post.Place, func(group string, topic int) error {
		message := &botapi.SendMessageParams{
			ChatID:              group,
			MessageThreadID:     topic,
			ReplyParameters:     reply,
			Text:                mark + parts[post.Part].html,
			ParseMode:           models.ParseModeHTML,
			LinkPreviewOptions:  &models.LinkPreviewOptions{IsDisabled: botapi.True()},
			DisableNotification: post.Silent,
		}
		if !posted.More && len(post.Buttons) > 0 {
			message.ReplyMarkup = keyboard(post.Buttons)
		}
		sent, err := b.api.SendMessage(ctx, message)
		if errors.Is(err, botapi.ErrorBadRequest) {
			// Telegram may have refused the HTML, so try the plain text.
			message.Text = mark + parts[post.Part].plain
			message.ParseMode = ""
			sent, err = b.api.SendMessage(ctx, message)
		}
		if err == nil {
			posted.ID = strconv.Itoa(sent.ID)
		}
		return err
	})
	return posted, err
}

// HonoursSilent makes the bot a chat.SilentBot.
func (*Bot) HonoursSilent() {}

// replyTo returns nil if there is no message to reply to.
func replyTo(messageID string) *models.ReplyParameters {
	id, _ := strconv.Atoi(messageID)
	if id == 0 {
		return nil
	}
	return &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
}

// keyboard gives each button a row, so that a phone shows its whole label.
func keyboard(buttons []approval.Button) *models.InlineKeyboardMarkup {
	var markup models.InlineKeyboardMarkup
	for _, button := range buttons {
		markup.InlineKeyboard = append(markup.InlineKeyboard, []models.InlineKeyboardButton{{Text: button.Label, CallbackData: button.Value}})
	}
	return &markup
}

func (b *Bot) edit(ctx context.Context, post chat.Post, content part) error {
	id, _ := strconv.Atoi(post.Edits)
	return b.reach(post.Place, func(group string, _ int) error {
		_, err := b.api.EditMessageText(ctx, &botapi.EditMessageTextParams{
			ChatID:             group,
			MessageID:          id,
			Text:               content.html,
			ParseMode:          models.ParseModeHTML,
			LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: botapi.True()},
		})
		return err
	})
}

// reach makes a call with a place's chat id and topic. If the group has become a supergroup, and so has a new id,
// it remembers that id and repeats the call.
func (b *Bot) reach(to place.Place, call func(group string, topic int) error) error {
	topic, _ := strconv.Atoi(to.Thread)
	group := to.Channel
	if known, moved := b.moved.Load(group); moved {
		group, _ = known.(string)
	}
	err := call(group, topic)
	if moved, ok := errors.AsType[*botapi.MigrateError](err); ok {
		group = strconv.Itoa(moved.MigrateToChatID)
		b.moved.Store(to.Channel, group)
		err = call(group, topic)
	}
	return b.classify(err)
}

func (b *Bot) upload(ctx context.Context, post chat.Post, caption string) error {
	if post.File == "" {
		return nil // the text had nothing to show
	}
	return b.reach(post.Place, func(group string, topic int) error {
		file, err := os.Open(post.File)
		if err != nil {
			return &chat.Error{Kind: chat.Refused, Text: err.Error()}
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > maxUpload {
			return &chat.Error{Kind: chat.Refused, Text: "the file is over Telegram's limit of 50 MB"}
		}
		_, err = b.transfer.SendDocument(ctx, &botapi.SendDocumentParams{
			ChatID:              group,
			MessageThreadID:     topic,
			Caption:             caption,
			DisableNotification: post.Silent,
			Document:            &models.InputFileUpload{Filename: filepath.Base(post.File), Data: file},
		})
		return err
	})
}

// SetReaction shows the bot as typing while the persona works, and reacts to a message that has ended without a reply.
func (b *Bot) SetReaction(ctx context.Context, at place.Place, id string, _, to chat.Reaction) (time.Duration, error) {
	number, _ := strconv.Atoi(id)
	switch {
	case to == chat.Working:
		err := b.reach(at, func(group string, topic int) error {
			_, err := b.api.SendChatAction(ctx, &botapi.SendChatActionParams{ChatID: group, MessageThreadID: topic, Action: models.ChatActionTyping})
			return err
		})
		return typingTime, err
	case to == chat.Quiet && number != 0:
		_, err := b.api.SetMessageReaction(ctx, &botapi.SetMessageReactionParams{ChatID: at.Channel, MessageID: number, Reaction: []models.ReactionType{
			{Type: models.ReactionTypeTypeEmoji, ReactionTypeEmoji: &models.ReactionTypeEmoji{Emoji: "👌"}},
		}})
		return 0, b.classify(err)
	}
	return 0, nil
}
