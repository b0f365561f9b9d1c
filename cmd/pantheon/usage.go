package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/store"
	"pantheon/internal/usage"
)

func (a *app) usageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "usage [NAME]",
		Short: "Show the subscription's windows, and the tokens by persona, job and day",
		Args:  cobra.MaximumNArgs(1),
	}
	days := command.Flags().Int("days", usage.DefaultDays, "how many days to add up, today included")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		var only string
		if len(args) > 0 {
			only = args[0]
		}
		period := usage.Period{Now: time.Now().In(a.zone()), Days: *days}
		if err := errors.Join(period.Check(), a.checkKnownPersona(only)); err != nil {
			return err
		}
		// Ask for the status first: that makes the watchdog count the latest tokens before the database is read.
		status, err := a.status(command.Context())
		if err != nil {
			return err
		}
		uses, err := readStore(command.Context(), a.home, func(db *store.Store) ([]store.Use, error) {
			return db.UseBetween(command.Context(), period.Day(0), period.Now)
		})
		if err != nil {
			return err
		}
		if status.Watchdog.PID == 0 {
			defer fmt.Fprintln(os.Stderr, "\nThe watchdog is not running, so the figures end where it stopped.")
		}
		report := usage.NewReport(period, status.Personas, uses, only)
		if *asJSON {
			return printJSON(report)
		}
		return printText(report.Text(), nil)
	}
	return command
}
