package main

import (
	"github.com/spf13/cobra"

	"pantheon/runner"
)

func (a *app) runnerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "runner NAME",
		Short:  "Be the program in a persona's pane",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runner.Run(command.Context(), string(a.home), args[0])
		},
	}
}
