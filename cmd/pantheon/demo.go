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
	command := &cobra.Command{Use: "demo", Short: "Show the real Claude Code with a scripted model: no account, no tokens", Args: cobra.NoArgs}
	program := command.Flags().String("claude", "claude", "the Claude Code program")
	command.RunE = func(command *cobra.Command, _ []string) error {
		kind, _ := agents.Named(config.DefaultAgent) // that one exists
		self, claude, err := programs(kind, *program)
		if err != nil {
			return err
		}
		return demo.Run(command.Context(), os.Stdout, self, claude)
	}
	return command
}

// programs returns the two that a sandbox needs.
func programs(kind agent.Agent, command string) (self, program string, err error) {
	if program, err = exec.LookPath(command); err != nil {
		return "", "", fmt.Errorf("%w: install %s, or give its path with --%s", err, kind.Traits().Title, kind.Traits().Name)
	}
	if program, err = filepath.Abs(program); err != nil {
		return "", "", err
	}
	self, err = os.Executable()
	return self, program, err
}
