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
		return a.awaitChange(ctx) // the watchdog has begun it, and has not lived to say so
	}
	return watchdog.Change(ctx, a.home, change)
}

// awaitChange returns when the watchdog has made the pending change and answers again. If the watchdog ends, it takes over.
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

// finishCutOffChange runs before each command, so that none finds a persona half renamed.
// The change ends that persona's processes, so it is left to the commands that a person gives.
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
