package upkeep_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/home"
	"pantheon/internal/store"
	"pantheon/internal/upkeep"
)

func homeWith(t *testing.T, names ...string) home.Home {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	return home.Home(dir)
}

func TestACopyIsPrivateAndNamesNoProcess(t *testing.T) {
	wanted := []string{"pantheon.toml", "secrets.env", "outgoing/s/file", "personas/pm/conversation.json", "personas/pm/down", "personas/pm/inbox/files/a/b"}
	h := homeWith(t, append(wanted, "watchdog.json", "watchdog.lock", "logs/watchdog.log",
		"personas/pm/runner.json", "personas/pm/spool/1.json", "personas/pm/telegram/bot.pid")...)
	db, err := store.Open(t.Context(), h.Database())
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.EnqueuePost(t.Context(), time.Now(), store.OutboundPost{Post: chat.Post{File: filepath.Join(h.Outgoing(), "s/file")}}))

	copied := home.Home(t.TempDir())
	require.NoError(t, upkeep.Backup(t.Context(), h, string(copied)))
	var files []string
	require.NoError(t, fs.WalkDir(os.DirFS(string(copied)), ".", func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		if !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	}))
	assert.ElementsMatch(t, append(wanted, "pantheon.db", "backup.json", ".gitignore"), files)

	restored, err := store.Open(t.Context(), copied.Database())
	require.NoError(t, err)
	defer restored.Close()
	require.NoError(t, restored.MoveOutgoing(t.Context(), copied.Outgoing()))
	outgoing, err := restored.OutgoingFiles(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(copied.Outgoing(), "s/file")}, outgoing)
}

func TestARefusedOrFailedCopyLeavesNothing(t *testing.T) {
	h := homeWith(t, "pantheon.toml", "pantheon.db", "outgoing/s/file")
	out := t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(string(h), link))
	for dir, why := range map[string]string{
		filepath.Join(link, "copy"):        "inside the home",
		filepath.Dir(link):                 "not an empty folder",
		filepath.Join(out, "absent", "in"): "make that folder",
		filepath.Join(out, "copy"):         "damaged",
	} {
		require.ErrorContains(t, upkeep.Backup(t.Context(), h, dir), why)
	}
	left, err := os.ReadDir(out)
	require.NoError(t, err)
	assert.Empty(t, left)
}
