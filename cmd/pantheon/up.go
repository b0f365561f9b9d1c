package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/persona"
)

const readyTimeout = 3 * time.Minute

func (a *app) upCommand() *cobra.Command {
	command := &cobra.Command{Use: "up [NAME...]", Short: "Start the watchdog and the personas, and wait until they are ready"}
	timeout := command.Flags().Duration("timeout", readyTimeout, "how long to wait")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		settings, names, err := a.named(names)
		if err != nil {
			return err
		}
		client := a.client()
		if client.Reload(ctx) != nil {
			if err := a.startOnly(ctx, settings, names); err != nil {
				return err
			}
		}
		for _, name := range names {
			if _, err := client.Command(ctx, name, control.Up); err != nil {
				return err
			}
		}
		err = a.awaitReady(ctx, names, *timeout, *asJSON)
		if server := a.tmux(); !*asJSON && server.Running(ctx) {
			fmt.Printf("\nAttach with `pantheon attach %s`, or: tmux -S %s attach -t %[1]s\n", names[0], shellWord(server.Socket))
		}
		return err
	}
	return command
}

// named checks names against the configuration. No name means all.
func (a *app) named(names []string) (*config.Config, []string, error) {
	settings, err := a.config()
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if _, err := settings.Persona(name); err != nil {
			return nil, nil, wrongCall{err}
		}
	}
	if len(names) == 0 {
		names = settings.Names()
	}
	return settings, names, nil
}

// startOnly starts the watchdog, and keeps it from starting a persona that was not named.
func (a *app) startOnly(ctx context.Context, settings *config.Config, names []string) error {
	for _, name := range settings.Names() {
		folder := a.home.Persona(name)
		if run, _ := folder.Run().Read(); !slices.Contains(names, name) && !folder.IsDown() && !run.Runner.Alive() {
			if err := folder.SetDown(true); err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "%s stays stopped until `pantheon up`.\n", name)
		}
	}
	return a.startWatchdog(ctx)
}

// awaitReady prints the status once each persona is ready or in trouble.
func (a *app) awaitReady(ctx context.Context, names []string, timeout time.Duration, asJSON bool) error {
	deadline := time.Now().Add(timeout)
	firstBackoff := map[string]int{} // one early exit may be followed by a good start
	for {
		status, err := a.client().Status(ctx)
		if err != nil {
			return err
		}
		status.Personas = slices.DeleteFunc(status.Personas, func(p control.Persona) bool { return !slices.Contains(names, p.Name) })
		var unready []string
		settled := true
		for _, p := range status.Personas {
			if p.State == persona.StatusIdle || p.State == persona.StatusBusy {
				continue
			}
			unready = append(unready, fmt.Sprintf("%s (%s)", p.Name, p.State))
			if _, seen := firstBackoff[p.Name]; !seen && p.State == persona.StatusBackoff {
				firstBackoff[p.Name] = p.Restarts
			}
			if p.State == persona.StatusStarting || p.State == persona.StatusBackoff && p.Restarts == firstBackoff[p.Name] {
				settled = false
			}
		}
		if settled || time.Now().After(deadline) {
			if err := printStatus(status, asJSON); err != nil || len(unready) == 0 {
				return err
			}
			return fmt.Errorf("not ready: %s. The watchdog keeps trying, and `pantheon peek NAME` shows a pane", strings.Join(unready, ", "))
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func shellWord(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
