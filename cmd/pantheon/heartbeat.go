package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) heartbeatCommand() *cobra.Command {
	command := &cobra.Command{Use: "heartbeat [NAME]", Short: "Check the jobs inside the sessions now, and mend them", Args: cobra.MaximumNArgs(1)}
	reset := command.Flags().Bool("reset", false, "drop NAME's learned jobs, and apply its harness again")
	command.RunE = func(command *cobra.Command, names []string) error {
		verb := control.Heartbeat
		if *reset {
			if verb = control.HeartbeatReset; len(names) == 0 {
				return control.UsageError(errors.New("--reset needs a persona's name"))
			}
		}
		_, names, err := a.named(names)
		for _, name := range names {
			done, failure := a.client().Command(command.Context(), name, verb)
			if errors.Is(failure, control.ErrUnreachable) {
				return failure
			} else if err = errors.Join(err, failure); failure == nil {
				fmt.Println(done.Note + ".")
			}
		}
		return err
	}
	return command
}
