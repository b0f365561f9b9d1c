package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"pantheon/internal/cli/table"
	"pantheon/internal/control"

	"github.com/spf13/cobra"
)

func (a *app) pairCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pair",
		Short: "Print a one-time code that makes an owner of whoever sends it to a bot",
		Args:  cobra.NoArgs,
	}
	wait := command.Flags().Bool("wait", false, "wait until somebody has sent it")
	list := command.Flags().Bool("list", false, "list the paired owners")
	remove := command.Flags().String("remove", "", "unpair the owner with this id")
	command.MarkFlagsMutuallyExclusive("wait", "list", "remove")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		if *list {
			return a.listPairings(ctx, *asJSON)
		}
		if command.Flags().Changed("remove") {
			if *remove == "" {
				return control.UsageError(errors.New("--remove needs an id: `pantheon pair --list` gives them"))
			}
			return a.client().Unpair(ctx, *remove)
		}
		requestedAt := time.Now()
		code, err := a.client().PairingCode(ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(code)
		} else {
			fmt.Println(code.Code)
			fmt.Fprintf(os.Stderr, "Send that to one of your bots by direct message before %s. Whoever does becomes an owner.\n", code.Expires.In(a.zone()).Format("15:04"))
			for _, link := range code.Links {
				fmt.Fprintf(os.Stderr, "Or open %s and tap Start.\n", link)
			}
		}
		if err == nil && *wait {
			err = a.awaitPairing(ctx, requestedAt, code.Expires)
		}
		return err
	}
	return command
}

// awaitPairing waits until somebody has been paired after requestedAt, or until the code expires.
func (a *app) awaitPairing(ctx context.Context, requestedAt, expires time.Time) error {
	ctx, cancel := context.WithDeadlineCause(ctx, expires, errors.New("the code has expired unused: run `pantheon pair` for another, "+
		"and `pantheon status` to see whether the bot is connected"))
	defer cancel()
	for {
		paired, _ := a.client().Pairings(ctx) // the watchdog may be restarting
		if last := len(paired) - 1; last >= 0 && paired[last].At.After(requestedAt) {
			owner := paired[last]
			fmt.Fprintf(os.Stderr, "%s (%s) is now an owner on %s.\n", cmp.Or(stripControl(owner.Name), "The sender"), owner.User, owner.Service.Title())
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (a *app) listPairings(ctx context.Context, asJSON bool) error {
	paired, err := a.client().Pairings(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(paired)
	}
	zone := a.zone()
	rows := table.New("SERVICE", "ID", "PAIRED", "NAME")
	for _, owner := range paired {
		rows.Add(string(owner.Service), owner.User, shortTime(owner.At, zone), owner.Name)
	}
	return printTable(rows)
}
