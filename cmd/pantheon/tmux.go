package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"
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

// execTmux replaces this process, so tmux has the terminal and gives the exit status.
func (a *app) execTmux(env []string, args ...string) error {
	program, err := exec.LookPath("tmux")
	if err != nil {
		return fmt.Errorf("%w: install tmux 3.2 or later", err)
	}
	return syscall.Exec(program, append([]string{"tmux"}, a.tmux().Args(args...)...), env)
}
