package main

import (
	"os"

	"github.com/spf13/cobra"

	"pantheon/harness"
	"pantheon/internal/cli/setup"
)

func (a *app) addCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a persona from the workspace's files of that name, or with new ones",
		Args:  cobra.ExactArgs(1),
	}
	var p harness.Found
	flags := command.Flags()
	files := flags.StringArray("harness", nil, "a file of its harness, relative to the workspace (repeatable)")
	flags.StringVar(&p.Definition, "definition", "", "its definition, relative to the workspace")
	flags.StringVar(&p.Description, "description", "", "what the other personas are told about it")
	flags.StringVar(&p.DisplayName, "display-name", "", "its name in any script")
	command.RunE = func(_ *cobra.Command, args []string) error {
		p.Name = args[0]
		if len(*files) > 0 {
			p.Harness = (*files)[0]
			p.MoreHarness = (*files)[1:]
		}
		return setup.Add(a.home, p, setup.NewDialogue(os.Stdin, os.Stderr, true))
	}
	return command
}
