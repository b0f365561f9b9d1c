package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) heartbeatCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "heartbeat [NAME]",
		Short: "Check the jobs inside the sessions now, and mend them",
		Args:  cobra.MaximumNArgs(1),
	}
	reset := command.Flags().Bool("reset", false, "drop NAME's learned jobs, and apply its harness again")
	command.RunE = func(command *cobra.Command, names []string) error {
		verb := control.Heartbeat
		if *reset {
			verb = control.HeartbeatReset
			if len(names) == 0 {
				return control.UsageError(errors.New("--reset needs a persona's name"))
			}
		}
		_, names, err := a.resolvePersonas(names)
		for _, name := range names {
			done, commandErr := a.client().Command(command.Context(), name, verb)
			if errors.Is(commandErr, control.ErrUnreachable) {
				return commandErr
			}
			err = errors.Join(err, commandErr)
			if commandErr == nil {
				fmt.Println(done.Note + ".")
			}
		}
		return err
	}
	return command
}
