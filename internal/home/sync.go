package home

import (
	"errors"
	"os"
)

// SyncFolder waits until the disk has the names of a folder's files.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
