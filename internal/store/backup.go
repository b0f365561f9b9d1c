package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Copy writes a snapshot of the database to a new private file. A watchdog may be writing the database meanwhile.
// Copy also accepts an older format, so that a backup can be made before an upgrade.
func Copy(ctx context.Context, path, to string) error {
	s, err := openReader(ctx, path, func(*Store, context.Context, []string) error { return nil })
	if err != nil {
		return err
	}
	defer s.Close()
	file, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = s.db.ExecContext(ctx, "VACUUM INTO ?", to)
	err = explain(err)
	switch {
	case errors.Is(err, errDiskFull):
		return errors.New("the disk is full: make room for the copy, or choose another place")
	case err != nil:
		return fmt.Errorf("copy %s: %w", path, err)
	}
	return file.Sync()
}

// OutgoingFiles returns the paths of the files that pending posts will upload.
func (s *Store) OutgoingFiles(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, oneText, "SELECT file FROM sayings WHERE state = 'waiting' AND file != ''")
}

// MoveOutgoing points the files of pending posts at their folders in dir. Without it, a
// home that was restored elsewhere would post, and then delete, the original's files.
func (s *Store) MoveOutgoing(ctx context.Context, dir string) error {
	files, err := s.OutgoingFiles(ctx)
	if err != nil {
		return err
	}
	return s.transact(ctx, time.Time{}, func(t *tx) {
		for _, file := range files {
			if moved := filepath.Join(dir, filepath.Base(filepath.Dir(file)), filepath.Base(file)); moved != file {
				t.exec("UPDATE sayings SET file = ? WHERE state = 'waiting' AND file = ?", moved, file)
			}
		}
	})
}
