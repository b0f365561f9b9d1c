package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/watchdog"
)

// makeChange has the watchdog rename or remove a persona, or does that itself if none runs.
func (a *app) makeChange(ctx context.Context, change home.Change) error {
	err := a.client().Change(ctx, change)
	if refusal, _ := errors.AsType[*control.Error](err); refusal != nil && refusal.Status == http.StatusNotFound {
		return errors.New("the watchdog is of an older version: replace it with `pantheon watchdog --restart`, and try again")
	}
	if !errors.Is(err, control.ErrUnreachable) {
		if err != nil {
			return err
		}
		return a.awaitChange(ctx)
	}
	if pending, _ := a.home.PendingChange().Read(); pending == change {
		return a.awaitChange(ctx) // the watchdog recorded the change, but the connection broke before its answer
	}
	return watchdog.Change(ctx, a.home, change)
}

// awaitChange waits until the watchdog has finished the pending rename or removal, and answers requests again.
// If the watchdog exits first, this process finishes the change.
func (a *app) awaitChange(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, readyTimeout, control.ErrNoAnswer)
	defer cancel()
	for {
		if holder, _ := a.home.Watchdog().Read(); !holder.Alive() {
			fmt.Fprintln(os.Stderr, "The watchdog has ended meanwhile. `pantheon up` starts one.")
			return watchdog.FinishChange(ctx, a.home)
		}
		if !a.home.HasPendingChange() {
			if _, err := a.client().Status(ctx); err == nil {
				return nil
			}
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// finishCutOffChange completes a rename or removal that a crash has interrupted. It runs before each command, so that
// no command finds a persona half renamed. Completing the change ends that persona's processes, so only a command that
// a person runs from outside the panes does it.
func finishCutOffChange() {
	isPersons := caller() == "" && len(os.Args) > 1 &&
		!slices.Contains([]string{"watchdog", "runner", "hook", "tmux-server", "demo", "version"}, os.Args[1])
	h, err := home.Find()
	if err != nil || !isPersons || !h.HasPendingChange() {
		return
	}
	if holder, _ := h.Watchdog().Read(); holder.Alive() {
		return
	}
	change, _ := h.PendingChange().Read() // FinishChange reports a damaged record
	if err := watchdog.FinishChange(context.Background(), h); err != nil {
		fmt.Fprintf(os.Stderr, "pantheon: %v\n", err)
		return
	}
	fmt.Fprintf(os.Stderr, "Finished %s, which had been cut off.\n", change)
}
