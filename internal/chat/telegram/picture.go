package telegram

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unicode/utf16"

	botapi "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

const (
	maxPhoto = 10 << 20
	// maxCaption leaves room for the mark of a repeat in Telegram's 1,024 units.
	maxCaption = 1000
)

// photoTypes leaves out GIF, which would lose its animation as a photo.
var photoTypes = []string{"image/jpeg", "image/png", "image/webp"}

func isPhoto(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() <= maxPhoto && slices.Contains(photoTypes, chat.PictureType(path))
}

// fitsCaption reports whether a whole text can go under a photo.
func fitsCaption(parts []part) bool {
	return len(parts) == 1 && len(utf16.Encode([]rune(parts[0].plain))) <= maxCaption
}

// sendPhoto sends a post's file as a photo. If Telegram refuses that, as it does for a very long screenshot, the file goes as a document.
func (b *Bot) sendPhoto(ctx context.Context, post chat.Post, caption part, reply *models.ReplyParameters) (chat.Posted, error) {
	var posted chat.Posted
	refused := false
	err := b.reach(post.Place, func(group string, topic int) error {
		file, err := os.Open(post.File)
		if err != nil {
			return &chat.Error{Kind: chat.Refused, Text: err.Error()}
		}
		defer file.Close()
		sent, err := b.transfer.SendPhoto(ctx, &botapi.SendPhotoParams{
			ChatID:              group,
			MessageThreadID:     topic,
			ReplyParameters:     reply,
			Caption:             caption.html,
			DisableNotification: post.Silent,
			ParseMode:           models.ParseModeHTML,
			Photo:               &models.InputFileUpload{Filename: filepath.Base(post.File), Data: file},
		})
		if err == nil {
			posted.ID = strconv.Itoa(sent.ID)
		}
		refused = errors.Is(err, botapi.ErrorBadRequest)
		return err
	})
	if refused {
		return posted, b.upload(ctx, post, caption.plain)
	}
	return posted, err
}
