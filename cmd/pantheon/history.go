package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/api"
	"pantheon/internal/cli/history"
	"pantheon/internal/control"
	"pantheon/internal/store"
)

func (a *app) personaHistoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history NAME",
		Short: "Read a persona's conversation, with the tools that each turn used",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(command)
	limit := limitFlag(command, asJSON)
	command.RunE = func(command *cobra.Command, args []string) error {
		name := args[0]
		if err := api.Permit(caller(), api.ReadHistory); err != nil {
			return err
		}
		if name == "" {
			return control.UsageError(errors.New("the persona's name is empty: `pantheon status` lists the names"))
		}
		if err := a.checkKnownPersona(name); err != nil {
			return err
		}
		entries, err := readStore(command.Context(), a.home, func(db *store.Store) ([]store.HistoryEntry, error) {
			return db.History(command.Context(), name, limit())
		})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(append([]store.HistoryEntry{}, entries...))
		case len(entries) == 0:
			fmt.Fprintf(os.Stderr, "%s has no history yet.\n", name)
			return nil
		}
		return printText(history.Text(name, entries, a.zone()), nil)
	}
	return command
}
