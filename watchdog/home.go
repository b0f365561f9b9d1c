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

// withHome runs work as the home's one watchdog, with the log and the store open.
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

	db, err := store.Open(ctx, h.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	return work(slog.New(handler), db)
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
