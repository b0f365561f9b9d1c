package store

import (
	"context"
	"database/sql"
	"time"
)

// tx is a transaction that keeps its first error and does nothing after it.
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
	sqlTx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return explain(err)
	}
	t := tx{ctx: ctx, sql: sqlTx, now: now.UnixMilli()}
	work(&t)
	if t.err != nil {
		_ = sqlTx.Rollback() // the first error is the useful one
		return explain(t.err)
	}
	err = sqlTx.Commit()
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
	result, err := t.sql.ExecContext(t.ctx, query, args...)
	if err != nil {
		t.err = err
		return false
	}
	changed, _ := result.RowsAffected()
	return changed > 0
}
