package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/launchagents"
	"pantheon/watchdog"
)

func (a *app) downCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "down [NAME...]",
		Short: "Stop the named personas until `up`, or stop everything",
		RunE: func(command *cobra.Command, names []string) error {
			if len(names) == 0 {
				return a.downAll(command.Context())
			}
			var errs []error
			for _, name := range names {
				if err := a.downOne(command.Context(), name); err != nil {
					errs = append(errs, err)
					continue
				}
				fmt.Fprintf(os.Stderr, "%s is stopped until `pantheon up`.\n", name)
			}
			return errors.Join(errs...)
		},
	}
}

// downOne stops one persona. If the watchdog is absent or frozen, this process ends the persona's processes itself.
func (a *app) downOne(ctx context.Context, name string) error {
	_, err := a.client().Command(ctx, name, control.Down)
	isFrozen := errors.Is(err, control.ErrNoAnswer)
	if !isFrozen && !errors.Is(err, control.ErrUnreachable) {
		return err
	}
	if _, _, err := a.resolvePersonas([]string{name}); err != nil {
		return err
	}
	markErr := a.home.Persona(name).SetDown(true)
	haltErr := watchdog.Halt(ctx, string(a.home), name)
	if isFrozen {
		haltErr = err // Halt can only say that the frozen watchdog holds the lock
	}
	if err := errors.Join(markErr, haltErr); err != nil {
		return fmt.Errorf("%s's processes have ended, but %w", name, err)
	}
	return nil
}

func (a *app) downAll(ctx context.Context) error {
	service, installed := launchagents.Installed(string(a.home))
	if !installed && !a.hasEverRun() {
		fmt.Fprintln(os.Stderr, "Nothing has been started.")
		return nil
	}
	if installed && os.Getenv(home.EnvLaunch) != "" {
		return control.UsageError(errors.New("this would end its own pane half way through: run it outside Pantheon's panes"))
	}
	// Ask a running watchdog first, since it can notify the chats and the callers that wait for an answer. Any process that
	// it leaves running is ended below. If this command runs in a pane, the shutdown signals it too, which must not cancel
	// the request.
	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), watchdogWait)
	defer cancel()
	_ = a.client().Shutdown(shutdownCtx)

	var errs []error
	if installed {
		errs = append(errs, service.StopWatchdog(ctx))
	}
	errs = append(errs, a.endWatchdogProcess(), watchdog.Halt(ctx, string(a.home)))
	if installed {
		errs = append(errs, service.StopTmux(ctx))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the personas' processes have ended, but %w", err)
	}
	fmt.Fprintln(os.Stderr, "Everything is stopped. Queued messages wait for `pantheon up`.")
	return nil
}

// hasEverRun reports whether a watchdog has ever run in this home. It checks several files, because any one of them may
// have been deleted while the processes still run.
func (a *app) hasEverRun() bool {
	traces := []string{a.home.Lock(), string(a.home.Watchdog()), a.home.TmuxConfig(), a.home.Binary()}
	return slices.ContainsFunc(traces, func(path string) bool {
		_, err := os.Lstat(path)
		return !errors.Is(err, os.ErrNotExist)
	})
}
