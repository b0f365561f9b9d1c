package watchdog

import (
	"context"
	"log/slog"
	"slices"
	"time"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/home"
	"pantheon/internal/store"
	"pantheon/internal/supervisor"
)

// Halt stops the named personas while no watchdog runs, and interrupts their running messages. Without names it stops
// every persona, and the tmux server too. It ends the processes even if it returns an error.
func Halt(ctx context.Context, homeDir string, names ...string) error {
	h := home.Home(homeDir)
	options := Options{Home: homeDir}
	server := options.tmux()
	panes := supervisor.TmuxPanes(server, h)
	err := withHome(ctx, options, func(log *slog.Logger, db *store.Store) error {
		return supervisor.Halt(ctx, supervisor.Options{Home: h, Store: db, Log: log, Pane: panes, Agent: agents.Named, Now: time.Now}, withFolders(h, names))
	})
	if err != nil {
		for _, name := range withFolders(h, names) {
			supervisor.EndProcesses(ctx, panes(name))
		}
	}
	if len(names) == 0 {
		endTmux(ctx, server)
	}
	return err
}

// withFolders returns those of the named personas that have a folder, or all that have one.
func withFolders(h home.Home, names []string) (chosen []string) {
	for _, folder := range h.Personas() {
		if len(names) == 0 || slices.Contains(names, folder.Name()) {
			chosen = append(chosen, folder.Name())
		}
	}
	return chosen
}
