package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"pantheon/internal/control"
	"pantheon/internal/tmux"

	"github.com/spf13/cobra"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach [NAME]",
		Short: "Use a persona's session yourself (Ctrl+b d leaves it running)",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			target, err := a.paneTarget(command.Context(), args)
			if err != nil {
				return err
			}
			if mismatch, found := a.tmux().Mismatch(command.Context()); found {
				fmt.Fprintf(os.Stderr, "Note: %s. %s\n", mismatch, tmux.Remedy)
			}
			if strings.HasPrefix(os.Getenv("TMUX"), a.home.TmuxSocket()+",") {
				return a.execTmux(os.Environ(), "switch-client", "-t", target)
			}
			// tmux refuses to nest while TMUX is set.
			env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TMUX=") })
			return a.execTmux(env, "attach-session", "-t", target)
		},
	}
}

// paneTarget returns the tmux target of the persona in args. With no args, it takes the first persona that has a pane.
func (a *app) paneTarget(ctx context.Context, args []string) (string, error) {
	status, err := a.status(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, p := range status.Personas {
		names = append(names, p.Name)
	}
	if len(args) > 0 {
		if !slices.Contains(names, args[0]) {
			return "", control.UsageError(fmt.Errorf("there is no persona %q: the personas are %s", args[0], strings.Join(names, ", ")))
		}
		names = args
	}
	for _, name := range names {
		if target, found := a.tmux().OwnPane(ctx, name); found {
			return target, nil
		}
	}
	return "", fmt.Errorf("%s is not running: run `pantheon up %[1]s`, which starts it or says what is wrong", names[0])
}
