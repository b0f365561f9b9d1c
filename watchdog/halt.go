package watchdog

import (
	"context"
	"slices"

	"pantheon/internal/home"
	"pantheon/runner"
)

// Halt stops the named personas while no watchdog runs, and interrupts their
// running messages. Without names it stops all, and the tmux server.
func Halt(ctx context.Context, homeDir string, names ...string) error {
	chosen := slices.DeleteFunc(home.Home(homeDir).Personas(), func(folder home.Folder) bool {
		return len(names) > 0 && !slices.Contains(names, folder.Name())
	})
	return withLock(Options{Home: homeDir}, func(d *daemon) error {
		err := d.withStore(ctx, func() error {
			for _, folder := range chosen {
				l := newLoop(d, folder)
				if err := l.load(ctx); err != nil {
					return err
				}
				if err := l.shutDown(ctx); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			// The processes can be ended without the store.
			for _, folder := range chosen {
				runner.Stop(homeDir, folder.Name())
			}
		}
		if len(names) == 0 {
			d.endTmux(ctx)
		}
		return err
	})
}
