package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/api"
	"pantheon/internal/upkeep"
)

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore DIR",
		Short: "Make a new home from a backup, also on another machine or as another user",
		Args:  cobra.ExactArgs(1),
	}
	oldHome := command.Flags().String("old-home", "", "the HOME that the backup was made under, if it does not say")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := api.Permit(caller(), api.RestoreBackup); err != nil {
			return err
		}
		restored, err := upkeep.Restore(command.Context(), a.home, args[0], *oldHome)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Restored %s to %s.\n", strings.Join(restored.Personas, ", "), a.home)
		if restored.OldUserHome != "" {
			fmt.Fprintf(os.Stderr, "Paths under %s now lead to your HOME.\n", stripControl(restored.OldUserHome))
		}
		fmt.Fprintln(os.Stderr, "\nLeft to do:")
		for _, step := range restored.ToDo {
			fmt.Fprintln(os.Stderr, "- "+stripControl(step))
		}
		fmt.Fprintln(os.Stderr, "- If the old home still runs, stop it there: both would use the same bots.")
		fmt.Fprintln(os.Stderr, "- Run `pantheon up`, and `pantheon install` to start it at each login.")
		return nil
	}
	return command
}
