package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicInATransactionFreesTheConnection(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "pantheon.db"))
	require.NoError(t, err)
	assert.Panics(t, func() { _ = s.transact(t.Context(), time.Now(), func(*tx) { panic("a bug") }) })
	require.Zero(t, s.db.Stats().InUse)
	require.NoError(t, s.Close())
}
