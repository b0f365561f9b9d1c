// Package all finds the implementation of a chat service.
package all

import (
	"pantheon/internal/chat"
	"pantheon/internal/chat/slack"
	"pantheon/internal/chat/telegram"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
)

// Open returns a bot that has made no call yet.
func Open(settings config.Bot) chat.Bot {
	if settings.Service == place.Telegram {
		return telegram.New(settings)
	}
	return slack.New(settings)
}
