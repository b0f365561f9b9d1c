package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/approval"
)

func (a *app) approveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "approve ID [ANSWER...]",
		Short: "Allow a request, or answer each of its questions",
		Args:  cobra.MinimumNArgs(1),
	}
	always := command.Flags().Bool("always", false, "and its rule from now on, for this persona")
	wider := command.Flags().Bool("always-wider", false, "and the prefix or the whole tool that the agent suggests, from now on")
	command.MarkFlagsMutuallyExclusive("always", "always-wider")
	command.RunE = func(command *cobra.Command, args []string) error {
		reply := approval.Reply{Request: args[0], Verdict: approval.Allow, Answers: args[1:], Wider: *wider}
		if *always || *wider {
			reply.Verdict = approval.Always
		}
		return a.decide(command, reply)
	}
	return command
}

func (a *app) decide(command *cobra.Command, reply approval.Reply) error {
	done, err := a.client().Decide(command.Context(), reply)
	if done.Note != "" {
		fmt.Fprintln(os.Stderr, done.Note)
	}
	return err
}
