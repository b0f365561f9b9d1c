package main

import (
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"pantheon/internal/cli/setup"
	"pantheon/internal/config"
	"pantheon/internal/control"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write the home: adopt DIR's harnesses, or write starter personas",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	yes := flags.BoolP("yes", "y", false, "ask nothing: take every harness, and trust the workspace")
	noTrust := flags.Bool("no-trust", false, "leave Claude Code's trust questions to a person")
	mode := flags.String("permission-mode", config.DefaultPermissionMode, "Claude Code's permission mode")
	dirs := flags.StringArray("dir", nil, "another folder that the personas work in (repeatable)")
	reserve := flags.Int("usage-reserve", 0, "the per cent of each usage window that jobs leave to people")
	envFile := flags.String("env", "", "import *_BOT_TOKEN, *_APP_TOKEN and *_AUTO_CHANNELS from another bridge's file")
	command.RunE = func(_ *cobra.Command, args []string) error {
		workDir, err := os.Getwd()
		if err != nil {
			return err
		}
		choices := setup.Choices{Workspace: workDir, Trust: !*noTrust, PermissionMode: *mode, UsageReserve: *reserve}
		if len(args) > 0 && args[0] != "" {
			choices.Workspace = config.Resolve(workDir, args[0])
		}
		for _, dir := range *dirs {
			choices.Dirs = append(choices.Dirs, config.Resolve(workDir, dir))
		}
		var bridge config.Variables
		if *envFile != "" {
			bridge, err = config.ReadVariables(config.Resolve(workDir, *envFile))
			if err != nil {
				return control.UsageError(err)
			}
		}
		signal.Reset() // Ctrl+C must end a wait for an answer
		dialogue := setup.NewDialogue(os.Stdin, os.Stderr, *yes)
		if err := setup.Init(a.home, choices, dialogue); err != nil {
			return err
		}
		if bridge == nil {
			return nil
		}
		return setup.Import(a.home, bridge, dialogue)
	}
	return command
}
