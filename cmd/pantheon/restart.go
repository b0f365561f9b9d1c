package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) restartCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restart NAME",
		Short: "Replace a persona's process, and keep its conversation",
		Args:  cobra.ExactArgs(1),
	}
	fresh := command.Flags().Bool("fresh", false, "start a new conversation too, with a hand-over note from the old one")
	noNote := command.Flags().Bool("no-note", false, "as --fresh, and ask for no note")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		verb := control.Restart
		if *noNote {
			verb = control.RestartBlank
		} else if *fresh {
			verb = control.RestartFresh
		}
		done, err := a.client().Command(command.Context(), names[0], verb)
		if err != nil {
			return err
		}
		if done.Note != "" {
			fmt.Fprintln(os.Stderr, done.Note)
		}
		return a.awaitReady(command.Context(), names, readyTimeout, *asJSON)
	}
	return command
}
