package main

import (
	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) restartCommand() *cobra.Command {
	command := &cobra.Command{Use: "restart NAME", Short: "Replace a persona's process, and keep its conversation", Args: cobra.ExactArgs(1)}
	fresh := command.Flags().Bool("fresh", false, "start a new conversation too")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		verb := control.Restart
		if *fresh {
			verb = control.RestartFresh
		}
		if _, err := a.client().Command(command.Context(), names[0], verb); err != nil {
			return err
		}
		return a.awaitReady(command.Context(), names, readyTimeout, *asJSON)
	}
	return command
}
