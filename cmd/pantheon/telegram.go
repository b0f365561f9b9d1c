package main

import (
	"github.com/spf13/cobra"

	"pantheon/internal/cli/setup"
	"pantheon/internal/message/place"
)

func (a *app) telegramCommand() *cobra.Command {
	return a.chatCommand(place.Telegram, "Check and store a persona's bot token, and pair its owner", func(command *cobra.Command, chat *setup.Chat) {
		command.Flags().StringVar(&chat.Import, "import", "", "take the token and the allowed senders from the Telegram plugin's state directory")
	})
}
