// Package store keeps messages, turns, the outbox and each persona's state in SQLite.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Store is an open database.
type Store struct {
	db          *sql.DB
	commits     atomic.Uint64
	subscribers subscribers
	scratch     string // the folder that Close removes, if the database is a temporary copy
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

// opening is the last step in opening a database, which is given the migrations that it lacks.
type opening func(s *Store, ctx context.Context, pending []string) error

func openReader(ctx context.Context, path string, last opening) (*Store, error) {
	if err := checkSize(path); err != nil {
		return nil, err
	}
	// Even a reader makes a log, so a database without one is inspected first.
	// If one has appeared since, a watchdog was writing under the inspection.
	if !hasLog(path) {
		if err := inspect(ctx, path); err != nil && !hasLog(path) {
			return nil, err
		}
	}
	return open(ctx, path, "&mode=ro", last)
}

func open(ctx context.Context, path, options string, last opening) (*Store, error) {
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?_pragma=busy_timeout(5000)"+options)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // writers queue here, and not in SQLite's slow busy handler
	s := &Store{db: db}
	pending, err := s.pendingMigrations(ctx)
	if err == nil {
		err = last(s, ctx, pending)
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

// tx is a transaction that keeps its first error and does nothing after it.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	now int64
	err error

	change    Change
	committed func() // if set, it is called after the commit and before the change is announced
}

func (s *Store) transact(ctx context.Context, now time.Time, work func(*tx)) error {
	ctx = context.WithoutCancel(ctx) // a caller that has gone must not leave the result in doubt
	begun, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return explain(err)
	}
	t := tx{ctx: ctx, sql: begun, now: now.UnixMilli()}
	if work(&t); t.err != nil {
		_ = begun.Rollback() // the first error says more
		return explain(t.err)
	}
	err = begun.Commit()
	s.commits.Add(1) // a commit that reports an error may have been written all the same
	if err != nil {
		return explain(err)
	}
	if t.committed != nil {
		t.committed()
	}
	s.announce(t.change)
	return nil
}

// exec reports whether the statement changed a row.
func (t *tx) exec(query string, args ...any) bool {
	if t.err != nil {
		return false
	}
	var result sql.Result
	if result, t.err = t.sql.ExecContext(t.ctx, query, args...); t.err != nil {
		return false
	}
	changed, _ := result.RowsAffected()
	return changed > 0
}

// querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect scans each row of a query into the fields of a new T.
func collect[T any](ctx context.Context, from querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, explain(rows.Err())
}

// millis scans a stored time, where 0 is none.
type millis struct{ into *time.Time }

func (m millis) Scan(value any) error {
	count, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if count != 0 {
		*m.into = time.UnixMilli(count)
	}
	return nil
}

// micros scans a time that must keep a chat's own precision.
type micros struct{ into *time.Time }

func (m micros) Scan(value any) error {
	count, _ := value.(int64)
	*m.into = time.UnixMicro(count)
	return nil
}

// textual scans a value that is stored as its own text.
type textual struct{ into encoding.TextUnmarshaler }

func (t textual) Scan(value any) error { return t.into.UnmarshalText(fmt.Append(nil, value)) }

// document scans a value that is stored as JSON.
type document[T any] struct{ into *T }

func (d document[T]) Scan(value any) error { return json.Unmarshal(fmt.Append(nil, value), d.into) }
