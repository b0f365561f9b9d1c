package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/home"
	"pantheon/internal/tmux"
)

func (a *app) tmuxServerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "tmux-server",
		Short:  "Be the tmux server, for a systemd unit",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := errors.Join(a.home.Create(), home.WriteFile(a.home.TmuxConfig(), tmux.Config)); err != nil {
				return err
			}
			// A server from before the service was installed keeps its personas for as long as it lives.
			for a.tmux().Running(command.Context()) {
				select {
				case <-command.Context().Done():
					return nil
				case <-time.After(time.Second):
				}
			}
			return a.execTmux(a.tmux().Env, "-D")
		},
	}
}
