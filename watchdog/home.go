package watchdog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/gofrs/flock"
	"gopkg.in/natefinch/lumberjack.v2"

	"pantheon/internal/home"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/upkeep"
)

// withHome takes the home's lock, opens the log and the store, finishes any pending rename or removal, and calls work.
// If work returns with a new change pending, withHome finishes that and calls work again, so that every service
// starts with the new names.
func withHome(ctx context.Context, options Options, work func(*slog.Logger, *store.Store) error) error {
	h := home.Home(options.Home)
	if err := errors.Join(h.Create(), h.LinkSockets()); err != nil {
		return err
	}
	lock, err := takeLock(h)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := h.Watchdog().Write(proc.Identify(os.Getpid())); err != nil {
		return err
	}

	file := &lumberjack.Logger{Filename: h.Log(), MaxSize: 10, MaxBackups: 3}
	defer file.Close()
	var output io.Writer = file
	if options.Console != nil {
		output = io.MultiWriter(file, options.Console)
	}
	handler := upkeep.CollapseRepeats(slog.NewTextHandler(output, nil))
	defer handler.Flush()

	for {
		err := withStore(ctx, options, slog.New(handler), work)
		if errors.Is(err, context.Canceled) && ctx.Err() != nil {
			return nil // being stopped during the start is no failure
		}
		if err != nil || ctx.Err() != nil || !h.HasPendingChange() {
			return err
		}
	}
}

// withStore opens the store for one run of work, whose subscriptions end with it.
func withStore(ctx context.Context, options Options, log *slog.Logger, work func(*slog.Logger, *store.Store) error) error {
	db, err := store.Open(ctx, home.Home(options.Home).Database())
	if err != nil {
		return err
	}
	defer db.Close()
	if err := finishChange(ctx, options, log, db); err != nil {
		return err
	}
	return work(log, db)
}

// takeLock tries for a second, because a watchdog that has just been killed may take a moment to let go.
func takeLock(h home.Home) (*flock.Flock, error) {
	lock := flock.New(h.Lock())
	trying, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	locked, err := lock.TryLockContext(trying, 10*time.Millisecond)
	if locked {
		return lock, nil
	}
	if trying.Err() == nil {
		return nil, err
	}
	holder, _ := h.Watchdog().Read() // without it, the error names pid 0
	return nil, fmt.Errorf("another watchdog (pid %d) is already running for %s: use that one, or stop it with `pantheon down`", holder.PID, h)
}
