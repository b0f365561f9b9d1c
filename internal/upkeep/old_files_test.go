package upkeep_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/store"
	"pantheon/internal/upkeep"
)

func TestOnlyOldFilesThatNothingNeedsAreRemoved(t *testing.T) {
	h := home.Home(t.TempDir())
	outside := t.TempDir()
	written := time.Now()
	now := written.Add(48 * time.Hour)
	write := func(at time.Time, parts ...string) string {
		path := filepath.Join(parts...)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		require.NoError(t, os.Chtimes(path, at, at))
		return path
	}
	inbox := h.Persona("pm").Inbox()
	gone := []string{write(written, inbox, "files/a/old"), write(written, h.Outgoing(), "orphan/file")}
	kept := []string{
		write(written, h.Outgoing(), "waiting/file"), write(now, h.Outgoing(), "being added/file"), write(now, inbox, "files/b/new"),
		write(written, h.Persona("ops").Inbox(), "old"), write(written, outside, "linked"),
	}
	require.NoError(t, os.Symlink(outside, filepath.Join(inbox, "link")))
	db, err := store.Open(t.Context(), h.Database())
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Add(t.Context(), message.Message{ID: "m", To: "ops", SentAt: written})
	require.NoError(t, err)
	require.NoError(t, db.EnqueuePost(t.Context(), written, store.OutboundPost{Post: chat.Post{File: kept[0]}}))

	require.NoError(t, upkeep.RemoveOldFiles(t.Context(), h, db, now, 24*time.Hour))
	for _, path := range gone {
		assert.NoDirExists(t, filepath.Dir(path))
	}
	for _, path := range kept {
		assert.FileExists(t, path)
	}
}
