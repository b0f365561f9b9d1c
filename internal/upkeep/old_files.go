package upkeep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/home"
	"pantheon/internal/store"
)

// gracePeriod is how long a file may exist before the record that names it is written.
const gracePeriod = time.Hour

// RemoveOldFiles removes inbox files older than keep, and outgoing files that no pending post refers to.
func RemoveOldFiles(ctx context.Context, h home.Home, db *store.Store, now time.Time, keep time.Duration) error {
	before := now.Add(-max(keep, gracePeriod))
	// A persona that still has an old open message keeps its whole inbox, which may hold that message's attachments.
	behind, err := db.Behind(ctx, before.Add(gracePeriod))
	if err != nil {
		return err
	}
	waiting, err := db.OutgoingFiles(ctx)
	if err != nil {
		return err
	}
	for _, folder := range h.Personas() {
		if !slices.Contains(behind, folder.Name()) {
			err = errors.Join(err, removeOld(folder.Inbox(), before, nil))
		}
	}
	for i, file := range waiting {
		waiting[i] = filepath.Base(filepath.Dir(file))
	}
	return errors.Join(err, removeOld(h.Outgoing(), now.Add(-gracePeriod), waiting))
}

// removeOld removes the entries of dir that were last changed before the given time, except those named in spared. It keeps dir
// itself, and follows no link.
func removeOld(dir string, before time.Time, spared []string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		info, statErr := entry.Info() // read first, since emptying a folder updates its time
		if statErr != nil || slices.Contains(spared, entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			err = errors.Join(err, removeOld(path, before, nil))
		}
		if info.ModTime().Before(before) {
			// A folder that is not empty gives ErrExist.
			if removeErr := os.Remove(path); !errors.Is(removeErr, fs.ErrExist) && !errors.Is(removeErr, fs.ErrNotExist) {
				err = errors.Join(err, removeErr)
			}
		}
	}
	return err
}
