package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherProgramsLockIsReportedExactlyWhileItIsHeld(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "pantheon.db")
	s, err := Open(ctx, path)
	require.NoError(t, err)
	defer s.Close()
	other, err := Open(ctx, path)
	require.NoError(t, err)
	defer other.Close()
	isLocked := func(s *Store) bool {
		locked, err := s.IsLockedByOther(ctx)
		require.NoError(t, err)
		return locked
	}

	require.NoError(t, other.transact(ctx, time.Now(), func(*tx) {
		assert.False(t, isLocked(other), "a store's own lock is no other program's")
		assert.True(t, isLocked(s), "the lock is reported before any write has waited for it")
		assert.ErrorContains(t, s.transact(ctx, time.Now(), func(*tx) {}), "locked by another program")
	}))
	assert.False(t, isLocked(s), "the end of the lock is reported before any write has succeeded")

	var waitMillis int64
	require.NoError(t, s.db.QueryRowContext(ctx, "PRAGMA busy_timeout").Scan(&waitMillis))
	assert.Equal(t, lockWait.Milliseconds(), waitMillis)
}
