package watchdog

import (
	"context"
	"log/slog"

	"pantheon/internal/home"
	"pantheon/internal/store"
	"pantheon/internal/supervisor"
	"pantheon/internal/upkeep/rearrange"
)

// Change renames or removes a persona while no watchdog runs.
func Change(ctx context.Context, h home.Home, change home.Change) error {
	options := Options{Home: string(h)}
	return withHome(ctx, options, func(log *slog.Logger, db *store.Store) error {
		if err := rearrange.Begin(ctx, h, change); err != nil {
			return err
		}
		return finishChange(ctx, options, log, db)
	})
}

// FinishChange completes a rename or a removal that was cut off, while no watchdog runs.
func FinishChange(ctx context.Context, h home.Home) error {
	return withHome(ctx, Options{Home: string(h)}, func(*slog.Logger, *store.Store) error { return nil })
}

func finishChange(ctx context.Context, options Options, log *slog.Logger, db *store.Store) error {
	h := home.Home(options.Home)
	if !h.HasPendingChange() {
		return nil
	}
	change, _ := h.PendingChange().Read() // Finish reports a damaged record
	log.Info("making a change", "change", change.String())
	panes := supervisor.TmuxPanes(options.tmux(), h)
	site := rearrange.Site{Home: h, Store: db, EndProcesses: func(name string) { supervisor.EndProcesses(ctx, panes(name)) }}
	return site.Finish(ctx)
}
