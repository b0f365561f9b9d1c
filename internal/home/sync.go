package home

import (
	"errors"
	"os"
)

// SyncFolder flushes a folder's entries to disk, so that new and renamed files survive a power cut.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
