package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pantheon/internal/api"
	"pantheon/internal/cli/setup"
	"pantheon/internal/control"
	"pantheon/internal/message/place"
)

// chatCommand builds the command for a chat service, with its one subcommand, setup.
func (a *app) chatCommand(service place.Service, short string, addFlags func(*cobra.Command, *setup.Chat)) *cobra.Command {
	parent := &cobra.Command{Use: string(service), Short: "Put a persona on " + service.Title(), Args: cobra.NoArgs}
	parent.RunE = func(*cobra.Command, []string) error {
		return control.UsageError(errors.New("say which persona to set up: pantheon " + string(service) + " setup NAME"))
	}
	command := &cobra.Command{Use: "setup NAME", Short: short, Args: cobra.ExactArgs(1)}
	chat := setup.Chat{Service: service}
	addFlags(command, &chat)
	command.Flags().BoolVar(&chat.Wait, "wait", term.IsTerminal(int(os.Stdin.Fd())), "end with a round trip: wait for a direct message and its answer")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := api.Permit(caller(), api.SetUpBot); err != nil {
			return err
		}
		chat.Home = a.home
		chat.Persona = args[0]
		chat.Out = os.Stdout
		chat.Client = a.client()
		chat.Start = func(ctx context.Context) error {
			if err := a.client().Reload(ctx); !errors.Is(err, control.ErrUnreachable) {
				return err
			}
			return a.startWatchdog(ctx)
		}
		chat.AwaitPairing = a.awaitPairing
		if !term.IsTerminal(int(os.Stdin.Fd())) {
			signal.Reset() // Ctrl+C must end a wait for input
		}
		return chat.Run(command.Context(), setup.NewDialogue(os.Stdin, os.Stderr, false))
	}
	parent.AddCommand(command)
	return parent
}
