package telegram

import (
	"context"
	"errors"
	"strconv"
	"strings"

	botapi "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

var errProgressLost = &chat.Error{Kind: chat.Refused, Text: "it may have been posted already, and Telegram lets no bot look for a message"}

// ShowProgress posts a progress message without a sound, or edits it. It does not repeat a try that may have arrived,
// since that could leave a row of messages that nothing can remove.
func (b *Bot) ShowProgress(ctx context.Context, progress chat.Progress) (chat.Progress, error) {
	if progress.ChatID != "" {
		return progress, b.editProgress(ctx, progress)
	}
	if progress.Unsure {
		return progress, errProgressLost
	}
	err := b.reach(progress.Place, func(group string, topic int) error {
		sent, err := b.api.SendMessage(ctx, &botapi.SendMessageParams{
			ChatID:              group,
			MessageThreadID:     topic,
			ReplyParameters:     replyTo(progress.ReplyTo),
			Text:                render(progress.Text)[0].html,
			ParseMode:           models.ParseModeHTML,
			LinkPreviewOptions:  &models.LinkPreviewOptions{IsDisabled: botapi.True()},
			DisableNotification: true,
			ReplyMarkup:         progressKeyboard(progress),
		})
		if err == nil {
			progress.ChatID = strconv.Itoa(sent.ID)
		}
		return err
	})
	return progress, err
}

func progressKeyboard(progress chat.Progress) models.ReplyMarkup {
	if len(progress.Buttons) == 0 {
		return nil
	}
	return keyboard(progress.Buttons)
}

func (b *Bot) editProgress(ctx context.Context, progress chat.Progress) error {
	id, _ := strconv.Atoi(progress.ChatID)
	return b.reach(progress.Place, func(group string, _ int) error {
		_, err := b.api.EditMessageText(ctx, &botapi.EditMessageTextParams{
			ChatID:             group,
			MessageID:          id,
			Text:               render(progress.Text)[0].html,
			ParseMode:          models.ParseModeHTML,
			LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: botapi.True()},
			ReplyMarkup:        progressKeyboard(progress),
		})
		if isRefusedWith(err, "message is not modified") {
			return nil
		}
		return err
	})
}

// RemoveProgress deletes a progress message. Telegram allows that for 48 hours, so an older one is edited to say that it is over.
func (b *Bot) RemoveProgress(ctx context.Context, progress chat.Progress) error {
	if progress.ChatID == "" {
		return nil
	}
	id, _ := strconv.Atoi(progress.ChatID)
	return b.reach(progress.Place, func(group string, _ int) error {
		_, err := b.api.DeleteMessage(ctx, &botapi.DeleteMessageParams{ChatID: group, MessageID: id})
		switch {
		case isRefusedWith(err, "message to delete not found"):
			return nil
		case isRefusedWith(err, "message can't be deleted"):
			return b.editProgress(ctx, chat.Progress{Place: progress.Place, ChatID: progress.ChatID, Text: "This work has ended."})
		}
		return err
	})
}

func isRefusedWith(err error, description string) bool {
	return errors.Is(err, botapi.ErrorBadRequest) && strings.Contains(err.Error(), description)
}
