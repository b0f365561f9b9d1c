package main

import (
	"context"
	"errors"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/home"
	"pantheon/internal/supervisor"
	"pantheon/internal/tmux"
)

func (a *app) tmuxServerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "tmux-server",
		Short:  "Be the tmux server, for a systemd unit",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// Stop catching signals. One that was caught before the exec of tmux would be lost, and systemd would wait for an
			// exit that never comes.
			signal.Reset()
			if err := errors.Join(a.home.Create(), home.WriteFile(a.home.TmuxConfig(), tmux.Config)); err != nil {
				return err
			}
			// A tmux server from before the service was installed may still hold the personas. Wait until it has ended.
			for a.hasTmuxServer(command.Context()) {
				time.Sleep(time.Second)
			}
			select {
			case <-command.Context().Done():
				return nil // the signal came before the reset
			default:
				return a.execTmux(a.tmux().Env, "-D")
			}
		},
	}
}

func (a *app) hasTmuxServer(ctx context.Context) bool {
	server := a.tmux()
	supervisor.RestoreTmuxSocket(server, a.home)
	return server.Running(ctx)
}
