package main

import (
	"github.com/spf13/cobra"
)

func (a *app) replyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reply TEXT|-",
		Short: "In a pane: answer the present message now",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := messageText(args)
			if err != nil {
				return err
			}
			done, err := a.client().Reply(command.Context(), text)
			return printText(done.Note, err)
		},
	}
}
