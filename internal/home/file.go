package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// File is the path of a JSON file that is replaced atomically.
type File[T any] string

// Read returns the content, or the zero value if there is no file.
func (f File[T]) Read() (T, error) {
	var value T
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged (%w): remove it", f, err)
	}
	return value, nil
}

// Write replaces the content.
func (f File[T]) Write(value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(string(f), data)
}

// WriteUnsynced is like Write, but does not wait for the disk. A power cut may leave the file damaged.
func (f File[T]) WriteUnsynced(value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	temporary := string(f) + ".new"
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		return errors.Join(err, remove(temporary))
	}
	return os.Rename(temporary, string(f))
}

// Remove deletes the file, if there is one.
func (f File[T]) Remove() error { return remove(string(f)) }

// WriteFile replaces a private file atomically.
func WriteFile(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// WriteFileAndFolder is like WriteFile, but first makes the folders above the file.
func WriteFileAndFolder(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return WriteFile(path, data)
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
