package telegram

import (
	"context"

	botapi "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
	"pantheon/internal/config"
)

var _ chat.MenuBot = (*Bot)(nil)

// SetMenu replaces the commands that Telegram offers in each of the bot's chats.
func (b *Bot) SetMenu(ctx context.Context, commands []config.MenuCommand) error {
	var params botapi.SetMyCommandsParams
	for _, command := range commands {
		params.Commands = append(params.Commands, models.BotCommand{Command: command.Name, Description: command.Description})
	}
	_, err := b.api.SetMyCommands(ctx, &params)
	return b.classify(err)
}
