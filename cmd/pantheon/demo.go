package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/offline/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Show the real Claude Code with a scripted model: no account, no tokens",
		Args:  cobra.NoArgs,
	}
	program := command.Flags().String("claude", "claude", "the Claude Code program")
	command.RunE = func(command *cobra.Command, _ []string) error {
		kind, _ := agents.Named(config.DefaultAgent) // the default agent always exists
		self, claude, err := findPrograms(kind, *program)
		if err != nil {
			return err
		}
		return demo.Run(command.Context(), os.Stdout, self, claude)
	}
	return command
}

// findPrograms returns the absolute paths of this program and of the agent's, which a throw-away home needs.
func findPrograms(kind agent.Agent, command string) (self, program string, err error) {
	program, err = exec.LookPath(command)
	if err != nil {
		return "", "", fmt.Errorf("%w: install %s, or give its path with --%s", err, kind.Traits().Title, kind.Traits().Name)
	}
	program, err = filepath.Abs(program)
	if err != nil {
		return "", "", err
	}
	self, err = os.Executable()
	return self, program, err
}
