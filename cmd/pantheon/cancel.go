package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
	"pantheon/internal/message"
)

func (a *app) cancelCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cancel {ID... | --all NAME}",
		Short: "Cancel messages that are still waiting",
		Long:  "Cancel messages that are still waiting. The start of an ID is enough, if no other message has it.",
	}
	all := command.Flags().String("all", "", "cancel every message that waits for this persona")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if (*all == "") == (len(args) == 0) {
			return control.UsageError(errors.New("give the ids of messages, which `pantheon messages` lists, or else --all NAME"))
		}
		request := control.Cancel{Persona: *all}
		for _, id := range args {
			request.IDs = append(request.IDs, message.ID(id))
		}
		cancelled, err := a.client().Cancel(command.Context(), request)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cancelled)
		} else {
			fmt.Fprintf(os.Stderr, "Messages cancelled: %d.\n", len(cancelled.IDs))
		}
		if len(args) > 0 && len(cancelled.TooLate) > 0 {
			return fmt.Errorf("these had started or ended already: %s. `pantheon interrupt NAME` stops a running turn", cancelled.TooLate)
		}
		return err
	}
	return command
}
