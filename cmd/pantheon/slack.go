package main

import (
	"github.com/spf13/cobra"

	"pantheon/internal/cli/setup"
	"pantheon/internal/message/place"
)

func (a *app) slackCommand() *cobra.Command {
	return a.chatCommand(place.Slack, "Print a persona's app manifest, and check and store its two tokens", func(*cobra.Command, *setup.Chat) {})
}
