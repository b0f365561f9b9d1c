package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

const (
	// lockWait is how long a write waits for another program's lock.
	lockWait = 5 * time.Second
	// probeWait is how long IsLockedByOther waits for the store's connection, and then for the lock.
	probeWait = 250 * time.Millisecond
)

// begin starts a transaction, and records since when the store has been waiting for the write lock. The caller holds the
// store's only connection, so only another program can be holding that lock.
func (s *Store) begin(ctx context.Context, conn *sql.Conn) (*sql.Tx, error) {
	s.lockWantedSince.CompareAndSwap(nil, new(time.Now()))
	sqlTx, err := conn.BeginTx(ctx, nil)
	if !isBusy(err) {
		s.lockWantedSince.Store(nil)
	}
	return sqlTx, err
}

// IsLockedByOther reports whether another program blocks writes now. It answers within twice probeWait.
func (s *Store) IsLockedByOther(ctx context.Context) (bool, error) {
	waiting, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	conn, err := s.db.Conn(waiting)
	if err != nil {
		// The connection is in use, perhaps by a write that waits for the lock.
		since := s.lockWantedSince.Load()
		return since != nil && time.Since(*since) > probeWait, nil
	}
	defer conn.Close()
	// probeLock must restore the connection's busy timeout, even if the caller has gone.
	return s.probeLock(context.WithoutCancel(ctx), conn)
}

// probeLock tries to take the write lock, and gives it back at once.
func (s *Store) probeLock(ctx context.Context, conn *sql.Conn) (isLocked bool, err error) {
	if err := setLockWait(ctx, conn, probeWait); err != nil {
		return false, err
	}
	sqlTx, err := s.begin(ctx, conn)
	isLocked = isBusy(err)
	if err == nil {
		_ = sqlTx.Rollback() // it has written nothing
	}
	return isLocked, setLockWait(ctx, conn, lockWait)
}

func setLockWait(ctx context.Context, conn *sql.Conn, wait time.Duration) error {
	_, err := conn.ExecContext(ctx, fmt.Sprintf("PRAGMA busy_timeout = %d", wait.Milliseconds()))
	return err
}
