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
			// A signal that this process caught would be lost when it becomes tmux, and systemd would wait in vain for its end.
			signal.Reset()
			if err := errors.Join(a.home.Create(), home.WriteFile(a.home.TmuxConfig(), tmux.Config)); err != nil {
				return err
			}
			// A server from before the service was installed keeps its personas for as long as it lives.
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
