package main

import (
	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) delegateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "delegate NAME TASK|- --context TEXT",
		Short: "In a pane: hand the present request to another persona",
		Args:  cobra.MinimumNArgs(2),
	}
	var request control.Delegation
	command.Flags().StringVar(&request.Context, "context", "", "the decisions so far, and why")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Task, err = messageText(args[1:])
		if err != nil {
			return err
		}
		request.To = args[0]
		request.Context = unmark(request.Context)
		receipt, err := a.client().Delegate(command.Context(), request)
		return printText(receipt.Note, err)
	}
	return command
}
