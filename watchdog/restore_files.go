package watchdog

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/gofrs/flock"

	"pantheon/internal/proc"
	"pantheon/internal/supervisor"
	"pantheon/internal/tmux"
)

// restoreFiles recreates the watchdog's lock and tmux's socket whenever they are deleted, until ctx ends.
// Without the lock a second watchdog could start, and without tmux's socket no pane can be read.
func (d *daemon) restoreFiles(ctx context.Context, server tmux.Server) {
	for awaitTick(ctx, checkInterval) {
		supervisor.RestoreTmuxSocket(server, d.Home)
		if err := d.restoreLock(d.spareLock); err != nil {
			d.log.Warn("cannot restore the watchdog's lock", "error", err)
		}
	}
}

// restoreLock recreates the lock file and the record of the watchdog's pid, if either is missing.
func (d *daemon) restoreLock(lock *flock.Flock) error {
	if isMissing(lock.Path()) {
		// The lock may be held on a file that was restored earlier, and deleted again.
		if err := lock.Unlock(); err != nil {
			return err
		}
		if locked, err := lock.TryLock(); !locked {
			return cmp.Or(err, errors.New("another process has taken it"))
		}
	}
	if isMissing(string(d.Home.Watchdog())) {
		return d.Home.Watchdog().Write(proc.Identify(os.Getpid()))
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}
