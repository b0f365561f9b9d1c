package main

import (
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/approval"
)

func (a *app) denyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "deny ID [REASON...]",
		Short: "Deny a request; the model reads the reason",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.decide(command, approval.Reply{Request: args[0], Verdict: approval.Deny, Reason: strings.Join(args[1:], " ")})
		},
	}
}
