package main

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pantheon/internal/cli/top"
	"pantheon/internal/control"
)

func (a *app) topCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "top",
		Short: "Watch every persona live, and attach, send, interrupt or restart",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
				return control.UsageError(errors.New("top needs a terminal (over ssh, add -t): use `pantheon status` without one"))
			}
			self, err := os.Executable()
			if err == nil {
				_, err = a.status(command.Context())
			}
			if err != nil {
				return err
			}
			return top.Run(command.Context(), top.Home{
				Client: a.client(),
				Status: a.status,
				Zone:   a.zone(),
				Pane: func(ctx context.Context, name string) (text string) {
					if target, found := a.tmux().OwnPane(ctx, name); found {
						text, _ = a.tmux().Text(ctx, target) // the pane may just have closed
					}
					return text
				},
				Attach: func(name string) *exec.Cmd { return exec.CommandContext(command.Context(), self, "attach", name) },
			})
		},
	}
}
