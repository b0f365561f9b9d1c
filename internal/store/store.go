// Package store keeps messages, turns, the outbox and each persona's state in SQLite.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// Some tables are named differently from their Go types: heard holds Inbound, sayings holds OutboundPost,
// questions holds the chat details of a ChatMessage, looks holds ReadCursor, and trails holds Mention.
//
// A condition that looks redundant, such as "batch = ? AND batch != 0", lets SQLite use a partial index.

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Store is an open database.
type Store struct {
	db          *sql.DB
	commits     atomic.Uint64
	subscribers subscribers
	// lockWantedSince is nil unless a transaction waits for the write lock, or the latest one has given up on it.
	lockWantedSince atomic.Pointer[time.Time]
	scratch         string // the folder that Close removes, if the database is a temporary copy
}

// Open opens the database for the watchdog, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	// SQLite gives its side files the mode of the database.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	if err := inspect(ctx, path); err != nil {
		return nil, err
	}
	return open(ctx, path, "&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_txlock=immediate", (*Store).migrate)
}

// OpenReadOnly opens the database beside a watchdog that may be writing it.
// The error is fs.ErrNotExist if no watchdog has ever run.
func OpenReadOnly(ctx context.Context, path string) (*Store, error) {
	older := false
	s, err := openReader(ctx, path, func(_ *Store, _ context.Context, pending []string) error {
		older = len(pending) > 0
		return nil
	})
	if err != nil || !older {
		return s, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return openUpgradedCopy(ctx, path)
}

// openUpgradedCopy lets a command read a database that the watchdog of an older release may still be writing.
// Only a new watchdog upgrades the database itself.
func openUpgradedCopy(ctx context.Context, path string) (*Store, error) {
	scratch, err := os.MkdirTemp("", "pantheon-read-")
	if err != nil {
		return nil, err
	}
	copied := filepath.Join(scratch, filepath.Base(path))
	if err := Copy(ctx, path, copied); err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	s, err := open(ctx, copied, "&_pragma=synchronous(OFF)", (*Store).migrate)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	s.scratch = scratch
	return s, nil
}

// finishOpen is the last step in opening a database. It is given the migrations that the database lacks.
type finishOpen func(s *Store, ctx context.Context, pending []string) error

func openReader(ctx context.Context, path string, finish finishOpen) (*Store, error) {
	if err := checkSize(path); err != nil {
		return nil, err
	}
	// Even a reader creates a write-ahead log, so a database without one is inspected first.
	// If a log has appeared since, a watchdog was writing during the inspection, whose error then means nothing.
	if !hasWAL(path) {
		if err := inspect(ctx, path); err != nil && !hasWAL(path) {
			return nil, err
		}
	}
	return open(ctx, path, "&mode=ro", finish)
}

func open(ctx context.Context, path, options string, finish finishOpen) (*Store, error) {
	db, err := sql.Open("sqlite", fmt.Sprintf("file:%s?_pragma=busy_timeout(%d)%s", (&url.URL{Path: path}).EscapedPath(), lockWait.Milliseconds(), options))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // writers queue here, and not in SQLite's slow busy handler
	s := &Store{db: db}
	pending, err := s.pendingMigrations(ctx)
	if err == nil {
		err = finish(s, ctx, pending)
	}
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("open %s: %w", path, explain(err))
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.db.Close(), os.RemoveAll(s.scratch)) }

// Commits counts this process's writes, so that a reader can tell that nothing has changed.
func (s *Store) Commits() uint64 { return s.commits.Load() }

func (s *Store) pendingMigrations(ctx context.Context) ([]string, error) {
	all, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var version int
	switch err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err != nil:
		return nil, err
	case version < 0:
		return nil, damaged("its format is negative")
	case version > len(all):
		return nil, fmt.Errorf("it has format %d, and this Pantheon knows up to %d: install the newer version again", version, len(all))
	}
	return all[version:], nil
}

func (s *Store) migrate(ctx context.Context, pending []string) error {
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	for _, name := range pending {
		var version int
		if _, err := fmt.Sscanf(name, "migrations/%d", &version); err != nil {
			return err
		}
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return err
		}
		err = s.transact(ctx, time.Time{}, func(t *tx) {
			t.exec(string(script))
			t.exec(fmt.Sprintf("PRAGMA user_version = %d", version))
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
