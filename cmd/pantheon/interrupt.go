package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) interruptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "interrupt NAME",
		Short: "Stop a persona's running turn",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			done, err := a.client().Command(command.Context(), args[0], control.Interrupt)
			if err == nil {
				fmt.Fprintln(os.Stderr, cmp.Or(done.Note, args[0]+"'s turn has ended")+".")
			}
			return err
		},
	}
}
