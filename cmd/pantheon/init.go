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
		Short: "Write the home: adopt the personas in DIR, or write starters",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	yes := flags.BoolP("yes", "y", false, "ask nothing: take every harness, and trust the workspace")
	noTrust := flags.Bool("no-trust", false, "leave Claude Code's trust questions to a person")
	dirs := flags.StringArray("dir", nil, "another folder that the personas work in (repeatable)")
	envFile := flags.String("env", "", "take the personas, chat tokens and *_AUTO_CHANNELS of another bridge's file")
	var choices setup.Choices
	flags.StringArrayVar(&choices.Personas, "persona", nil, "take only this persona (repeatable)")
	flags.StringVar(&choices.PermissionMode, "permission-mode", config.DefaultPermissionMode, "Claude Code's permission mode")
	flags.IntVar(&choices.UsageReserve, "usage-reserve", 0, "the per cent of each usage window that jobs leave to people")
	flags.StringVar(&choices.Timezone, "timezone", "", "the time zone of jobs and messages, such as Asia/Seoul")
	flags.StringVar(&choices.Model, "model", "", "the personas' model, such as sonnet")
	flags.BoolVar(&choices.WebSearch, "web-search", false, "let the personas search the web without asking")
	command.RunE = func(_ *cobra.Command, args []string) error {
		workDir, err := os.Getwd()
		if err != nil {
			return err
		}
		choices.Workspace = workDir
		choices.Trust = !*noTrust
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
		return setup.Init(a.home, choices, bridge, setup.NewDialogue(os.Stdin, os.Stderr, *yes))
	}
	return command
}
