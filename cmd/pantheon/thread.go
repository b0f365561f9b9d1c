package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) threadCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "thread [PLACE] --as NAME",
		Short: "Read a chat thread through a persona's bot",
		Args:  cobra.MaximumNArgs(1),
	}
	as := command.Flags().String("as", "", "the persona (in a pane: that one)")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		thread, err := a.client().Thread(command.Context(), control.ThreadRequest{Persona: *as, Place: cmp.Or(args...)})
		if err == nil && *asJSON {
			return printJSON(thread)
		}
		return printText(thread.Text, err)
	}
	return command
}
