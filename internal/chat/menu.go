package chat

import (
	"context"

	"pantheon/internal/config"
)

// MenuBot is a Bot whose service shows a menu of commands, and sends the chosen one as a message such as "/stop".
type MenuBot interface {
	// SetMenu replaces the bot's menu.
	SetMenu(ctx context.Context, commands []config.MenuCommand) error
}
