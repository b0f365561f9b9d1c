package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/api"
	"pantheon/internal/upkeep"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [DIR]",
		Short: "Write a consistent copy of the home and its conversations to a new folder, and print its path",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := api.Permit(caller(), api.MakeBackup); err != nil {
				return err
			}
			dir := time.Now().Format("pantheon-backup-2006-01-02-150405")
			if len(args) > 0 {
				dir = args[0]
			}
			if err := upkeep.Backup(command.Context(), a.home, dir); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "The copy holds your tokens and conversations: keep it private. Git ignores it.")
			_, err := fmt.Println(dir)
			return err
		},
	}
}
