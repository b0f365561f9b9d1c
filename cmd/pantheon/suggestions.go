package main

import (
	"errors"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

// suggestions answer the words that people type from habit, and that are no commands of Pantheon's.
var suggestions = map[string]string{
	"start": "`pantheon up [NAME]` starts the personas",
	"stop":  "`pantheon down [NAME]` stops the personas, and `pantheon interrupt NAME` stops only a turn",
	"login": "to log in to Claude, type /login in `pantheon attach NAME`; to sign in to an MCP server, run `pantheon tools login NAME SERVER`; " +
		"and to start at each login, run `pantheon install`",
}

func suggestionCommands() []*cobra.Command {
	var commands []*cobra.Command
	for word, suggestion := range suggestions {
		commands = append(commands, &cobra.Command{
			Use:                word,
			Hidden:             true,
			DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return control.UsageError(errors.New(`there is no command "` + word + `": ` + suggestion))
			},
		})
	}
	return commands
}
