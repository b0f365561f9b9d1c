package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) peekCommand() *cobra.Command {
	command := &cobra.Command{Use: "peek NAME", Short: "Print what a persona's pane shows", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		target, err := a.paneTarget(command.Context(), args)
		if err != nil {
			return err
		}
		text, err := a.tmux().Text(command.Context(), target)
		if err != nil {
			return err
		}
		text = strings.Trim(text, "\n")
		if *asJSON {
			return printJSON(struct {
				Persona string `json:"persona"`
				Text    string `json:"text"`
			}{args[0], text})
		}
		fmt.Println(text)
		return nil
	}
	return command
}
