package store

import (
	"context"
	"database/sql"
	"time"
)

// tx is a transaction that keeps its first error. After an error, exec does nothing and the transaction is rolled back.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	now int64
	err error

	change    Change
	committed func() // if set, it is called after the commit and before the change is announced
}

// transact runs work in a transaction, commits it unless work has set an error, and notifies the subscribers.
func (s *Store) transact(ctx context.Context, now time.Time, work func(*tx)) error {
	ctx = context.WithoutCancel(ctx) // a caller that has gone must not leave the result in doubt
	t := tx{ctx: ctx, now: now.UnixMilli()}
	if err := s.runAndCommit(&t, work); err != nil {
		return explain(err)
	}
	if t.committed != nil {
		t.committed()
	}
	s.announce(t.change)
	return nil
}

// runAndCommit runs work and commits it. It releases the store's only connection on every path, even if work panics.
func (s *Store) runAndCommit(t *tx, work func(*tx)) error {
	conn, err := s.db.Conn(t.ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	t.sql, err = s.begin(t.ctx, conn)
	if err != nil {
		return err
	}
	defer func() { _ = t.sql.Rollback() }() // after a commit it does nothing
	work(t)
	if t.err != nil {
		return t.err
	}
	err = t.sql.Commit()
	s.commits.Add(1) // a commit that reports an error may have been written all the same
	return err
}

// exec runs a statement, and reports whether it changed a row.
func (t *tx) exec(query string, args ...any) bool {
	if t.err != nil {
		return false
	}
	result, err := t.sql.ExecContext(t.ctx, query, args...)
	if err != nil {
		t.err = err
		return false
	}
	changed, _ := result.RowsAffected()
	return changed > 0
}
