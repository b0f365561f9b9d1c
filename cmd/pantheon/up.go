package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/launchagents"
)

const (
	readyTimeout = 3 * time.Minute
	// minRequestTimeout is how long the watchdog may take over a request, however short --timeout is.
	minRequestTimeout = 5 * time.Second
)

func (a *app) upCommand() *cobra.Command {
	command := &cobra.Command{Use: "up [NAME...]", Short: "Start the watchdog and the personas, and wait until they are ready"}
	timeout := command.Flags().Duration("timeout", readyTimeout, "how long to wait")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		settings, names, err := a.resolvePersonas(names)
		if err != nil {
			return err
		}
		deadline := time.Now().Add(*timeout)
		limit := max(*timeout, minRequestTimeout)
		if err := a.ensureWatchdog(ctx, settings, names, limit); err != nil {
			return err
		}
		started, startErr := a.startAll(ctx, names, limit)
		if len(started) == 0 {
			return startErr
		}
		err = errors.Join(startErr, a.awaitReady(ctx, started, time.Until(deadline), *asJSON))
		if server := a.tmux(); !*asJSON && server.Running(ctx) {
			fmt.Printf("\nAttach with `pantheon attach %s`, or: tmux -S %s attach -t %[1]s\n", names[0], shellescape.Quote(server.Socket))
		}
		if err == nil && !*asJSON {
			a.printNextSteps(settings, names[0])
		}
		return err
	}
	return command
}

// printNextSteps names what is still to be set up, if anything.
func (a *app) printNextSteps(settings *config.Config, name string) {
	hasBot := func(p config.Persona) bool { return len(p.Bots) > 0 }
	if !slices.ContainsFunc(settings.Personas, hasBot) {
		fmt.Fprintf(os.Stderr, "Next: connect a chat with `pantheon slack setup %s` or `pantheon telegram setup %[1]s`.\n", name)
	}
	if _, installed := launchagents.Installed(string(a.home)); !installed {
		fmt.Fprintln(os.Stderr, "Next: `pantheon install` starts the personas at each login.")
	}
}

// ensureWatchdog has the running watchdog read the configuration, or starts one.
func (a *app) ensureWatchdog(ctx context.Context, settings *config.Config, names []string, limit time.Duration) error {
	reloadCtx, cancel := context.WithTimeoutCause(ctx, limit, control.ErrNoAnswer)
	defer cancel()
	err := a.client().Reload(reloadCtx)
	if errors.Is(err, control.ErrUnreachable) {
		return a.startOnly(ctx, settings, names)
	}
	if err != nil {
		return err
	}
	// Under systemd, the watchdog cannot start a tmux server whose unit somebody has stopped.
	if service, installed := launchagents.Installed(string(a.home)); installed && !a.tmux().Running(ctx) {
		return service.StartTmux(ctx)
	}
	return nil
}

// startAll sends the start requests concurrently, so that one stuck persona delays no other. It returns the personas
// whose request has succeeded.
func (a *app) startAll(ctx context.Context, names []string, limit time.Duration) (started []string, err error) {
	client := a.client()
	errs := make([]error, len(names))
	var requests sync.WaitGroup
	for i, name := range names {
		requests.Go(func() {
			timeoutErr := fmt.Errorf("the watchdog did not get to %s within %s: see `pantheon status` and `pantheon logs`", name, limit)
			ctx, cancel := context.WithTimeoutCause(ctx, limit, timeoutErr)
			defer cancel()
			_, errs[i] = client.Command(ctx, name, control.Up)
		})
	}
	requests.Wait()
	for i, name := range names {
		if errs[i] == nil {
			started = append(started, name)
		}
	}
	return started, errors.Join(errs...)
}

// startOnly starts the watchdog, and keeps it from starting a persona that was not named.
func (a *app) startOnly(ctx context.Context, settings *config.Config, names []string) error {
	for _, name := range settings.Names() {
		folder := a.home.Persona(name)
		run, _ := folder.Run().Read()
		if !slices.Contains(names, name) && !folder.IsDown() && !run.Runner.Alive() {
			if err := folder.SetDown(true); err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "%s stays stopped until `pantheon up`.\n", name)
		}
	}
	return a.startWatchdog(ctx)
}

// awaitReady prints the status once each persona is ready or has failed to start, or once the timeout has passed.
func (a *app) awaitReady(ctx context.Context, names []string, timeout time.Duration, asJSON bool) error {
	deadline := time.Now().Add(timeout)
	// One early exit may be followed by a good start, so a persona's first backoff is waited out.
	restartsAtFirstBackoff := map[string]int{}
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
			if _, seen := restartsAtFirstBackoff[p.Name]; !seen && p.State == persona.StatusBackoff {
				restartsAtFirstBackoff[p.Name] = p.Restarts
			}
			inFirstBackoff := p.State == persona.StatusBackoff && p.Restarts == restartsAtFirstBackoff[p.Name]
			if p.State == persona.StatusStarting || inFirstBackoff {
				settled = false
			}
		}
		if settled || time.Now().After(deadline) {
			if err := a.printStatus(status, asJSON); err != nil || len(unready) == 0 {
				return err
			}
			return fmt.Errorf("not ready: %s. The watchdog keeps trying, and `pantheon peek NAME` shows a pane", strings.Join(unready, ", "))
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
