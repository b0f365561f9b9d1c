package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"pantheon/internal/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{Use: "demo", Short: "Show the real Claude Code with a scripted model: no account, no tokens", Args: cobra.NoArgs}
	program := command.Flags().String("claude", "claude", "the Claude Code program")
	command.RunE = func(command *cobra.Command, _ []string) error {
		self, claude, err := programs(*program)
		if err != nil {
			return err
		}
		return demo.Run(command.Context(), os.Stdout, self, claude)
	}
	return command
}

// programs returns the two that a sandbox needs.
func programs(agent string) (self, claude string, err error) {
	if claude, err = exec.LookPath(agent); err != nil {
		return "", "", fmt.Errorf("%w: install Claude Code, or give its path with --claude", err)
	}
	if claude, err = filepath.Abs(claude); err != nil {
		return "", "", err
	}
	self, err = os.Executable()
	return self, claude, err
}
