package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pantheon/internal/api"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/upkeep/rearrange"
)

func (a *app) renameCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rename OLD NEW",
		Short: "Rename a persona, which keeps its conversation, bots, jobs, memory and rules",
		Args:  cobra.ExactArgs(2),
	}
	timeout := command.Flags().Duration("timeout", time.Minute, "how long to wait for a running turn, which is otherwise tried again")
	yes := command.Flags().BoolP("yes", "y", false, "do not ask before a persona that is configured gets the old one's conversation")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := api.Permit(caller(), api.ChangePersona); err != nil {
			return err
		}
		ctx := command.Context()
		change := home.Change{Persona: a.nameOf(args[0]), NewName: args[1]}
		held, err := rearrange.Check(ctx, a.home, change)
		if err != nil {
			return err
		}
		if !held.IsConfigured && !*yes && term.IsTerminal(int(os.Stdin.Fd())) {
			question := fmt.Sprintf("%s will have %s's conversation and rules in place of its own. Go on?", change.NewName, change.Persona)
			if err := confirm(ctx, question, "renamed"); err != nil {
				return err
			}
		}
		if err := a.awaitEndOfTurn(ctx, change.Names(), *timeout); err != nil {
			return err
		}
		if err := a.makeChange(ctx, change); err != nil {
			return err
		}
		if held.IsConfigured {
			fmt.Fprintf(os.Stderr, "%s is now %s.\n", change.Persona, change.NewName)
		} else {
			fmt.Fprintf(os.Stderr, "%s now has all that was %s's.\n", change.NewName, change.Persona)
		}
		fmt.Fprintf(os.Stderr, "Harness files, your scripts and its bots' names are as they were, and may still say %s.\n", change.Persona)
		return nil
	}
	return command
}

// awaitEndOfTurn returns once none of the personas is busy, or the timeout has passed.
func (a *app) awaitEndOfTurn(ctx context.Context, names []string, timeout time.Duration) error {
	isBusy := func() bool {
		status, _ := a.client().Status(ctx) // without a watchdog, nobody can tell
		return slices.ContainsFunc(status.Personas, func(p control.Persona) bool {
			return p.State == persona.StatusBusy && slices.Contains(names, p.Name)
		})
	}
	if !isBusy() {
		return ctx.Err()
	}
	fmt.Fprintf(os.Stderr, "Waiting up to %s for the running turn to end.\n", timeout)
	for deadline := time.Now().Add(timeout); isBusy(); {
		if time.Now().After(deadline) {
			fmt.Fprintln(os.Stderr, "The turn is cut off. Its message is delivered again, marked as a retry.")
			break
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}
