package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/home"
	"pantheon/internal/upkeep"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [DIR]",
		Short: "Write a consistent copy of the home to a new folder, and print its path",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if os.Getenv(home.EnvPersona) != "" {
				return wrongCall{errors.New("a persona cannot make a backup, which holds every secret: a person does that in a shell of their own")}
			}
			dir := time.Now().Format("pantheon-backup-2006-01-02-150405")
			if len(args) > 0 {
				dir = args[0]
			}
			if err := upkeep.Backup(command.Context(), a.home, dir); errors.As(err, new(upkeep.Mistake)) {
				return wrongCall{err}
			} else if err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "The copy holds your tokens: keep it private, and out of any repository.")
			_, err := fmt.Println(dir)
			return err
		},
	}
}
