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

// lead is how long a file may exist before the record that names it.
const lead = time.Hour

// RemoveOldFiles removes inbox files older than keep, and outgoing files that nothing is to post.
func RemoveOldFiles(ctx context.Context, h home.Home, db *store.Store, now time.Time, keep time.Duration) error {
	before := now.Add(-max(keep, lead))
	behind, err := db.Behind(ctx, before.Add(lead))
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
	return errors.Join(err, removeOld(h.Outgoing(), now.Add(-lead), waiting))
}

// removeOld spares dir itself and the entries that it is given. It follows no link.
func removeOld(dir string, before time.Time, spared []string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		info, gone := entry.Info() // before it is emptied, which makes a folder new
		if gone != nil || slices.Contains(spared, entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			err = errors.Join(err, removeOld(path, before, nil))
		}
		if info.ModTime().Before(before) {
			// A folder that is not empty gives ErrExist.
			if failure := os.Remove(path); !errors.Is(failure, fs.ErrExist) && !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
