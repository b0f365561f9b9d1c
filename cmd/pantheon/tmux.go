package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/home"
	"pantheon/internal/tmux"
)

func (a *app) tmuxCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "tmux ARGS...",
		Short:              "Run tmux on the private server",
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "--help" || args[0] == "-h" {
				return command.Help()
			}
			// -N: a server started from here would have this shell's whole environment.
			return a.execTmux(os.Environ(), append([]string{"-N"}, args...)...)
		},
	}
}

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

// execTmux replaces this process, so tmux has the terminal and gives the exit status.
func (a *app) execTmux(env []string, args ...string) error {
	program, err := exec.LookPath("tmux")
	if err != nil {
		return fmt.Errorf("%w: install tmux 3.2 or later", err)
	}
	return syscall.Exec(program, append([]string{"tmux"}, a.tmux().Args(args...)...), env)
}
