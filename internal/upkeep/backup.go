package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/store"
)

const ignoreAll = "# This backup holds tokens and private conversations.\n*\n"

// Backup makes dir a copy of the home and its conversations, whole or not at all. A watchdog may be running.
func Backup(ctx context.Context, h home.Home, dir string) error {
	if _, err := os.Stat(h.Config()); err != nil {
		return fmt.Errorf("there is no home to copy: %w", err)
	}
	dir, err := destination(h, dir)
	if err != nil {
		return control.UsageError(err)
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".pantheon-partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }() // it is gone if all went well
	if err := fillBackup(ctx, h, partial); err != nil {
		return err
	}
	// Unlike os.Rename, this replaces an empty folder.
	if err := syscall.Rename(partial, dir); err != nil {
		return fmt.Errorf("put the copy at %s: %w: name a new folder", dir, err)
	}
	return home.SyncFolder(filepath.Dir(dir))
}

func fillBackup(ctx context.Context, h home.Home, dir string) error {
	// Write .gitignore before any secret is copied. It is written even outside a Git work tree, because the backup may be
	// moved into one later.
	if err := home.WriteFile(filepath.Join(dir, ".gitignore"), []byte(ignoreAll)); err != nil {
		return err
	}
	folders := h.Personas()
	wasChanging := h.HasPendingChange()
	if err := copyState(ctx, h, home.Home(dir)); err != nil {
		return err
	}
	if err := errors.Join(copyAll(ctx, h.Config(), home.Home(dir).Config()), copyAll(ctx, h.Secrets(), home.Home(dir).Secrets())); err != nil {
		return err
	}
	conversations, err := copyConversations(ctx, h, dir)
	if err != nil {
		return err
	}
	hasMoved := func(folder home.Folder) bool { return !exists(string(folder)) }
	if wasChanging || h.HasPendingChange() || slices.ContainsFunc(folders, hasMoved) {
		return errors.New("a persona was being renamed or removed during the copy: try again")
	}
	user, _ := os.UserHomeDir() // without HOME, no path lies under it
	origin := manifest{Format: manifestFormat, UserHome: user, Home: string(h), Conversations: conversations}
	return errors.Join(home.File[manifest](filepath.Join(dir, manifestName)).Write(origin), syncFolders(dir))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// destination returns dir without links, if it is new or empty and lies outside the home.
func destination(h home.Home, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		resolved, err = filepath.EvalSymlinks(filepath.Dir(dir))
		if err != nil {
			return "", fmt.Errorf("%w: make that folder first", err)
		}
		resolved = filepath.Join(resolved, filepath.Base(dir))
	}
	for ancestor := resolved; ancestor != filepath.Dir(ancestor); ancestor = filepath.Dir(ancestor) {
		if sameFile(ancestor, string(h)) {
			return "", fmt.Errorf("%s is inside the home, and would be lost with it: choose a folder elsewhere", dir)
		}
	}
	entries, err := os.ReadDir(resolved)
	unreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
	if len(entries) > 0 || unreadable {
		return "", fmt.Errorf("%s exists, and is not an empty folder: name a new one", dir)
	}
	if sameFile(resolved, ".") {
		return "", errors.New("the copy would replace the current folder: name a new one")
	}
	return resolved, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// copyState copies only the files that it lists. No file with a pid may reach the copy, or a watchdog started there could end
// the original's processes.
func copyState(ctx context.Context, from, to home.Home) error {
	// The copied database must name no file that the copy lacks. A file is written before the record that names it, so
	// files are copied after the database. An outgoing file is deleted once it is posted, so those are copied before it too.
	if err := copyAll(ctx, from.Outgoing(), to.Outgoing()); err != nil {
		return err
	}
	if _, err := os.Stat(from.Database()); !errors.Is(err, fs.ErrNotExist) {
		if err := store.Copy(ctx, from.Database(), to.Database()); err != nil {
			return err
		}
	}
	paths := []string{from.Outgoing()}
	for _, folder := range from.Personas() {
		paths = append(paths, folder.Inbox(), folder.AutoMemory(), string(folder.Conversation()), folder.Path("down"),
			string(folder.FormerNames()), folder.Path("telegram/.env"), folder.Path("telegram/access.json"))
	}
	for _, path := range paths {
		if err := copyAll(ctx, path, filepath.Join(string(to), path[len(from):])); err != nil {
			return err
		}
	}
	return nil
}

func syncFolders(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return home.SyncFolder(path)
	})
}

// copyAll copies a file, or a folder's files. It follows no link within a folder, and passes over what is not there.
func copyAll(ctx context.Context, from, to string) error {
	root, err := filepath.EvalSymlinks(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = copyFile(path, to+path[len(root):])
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return errors.Join(err, ctx.Err())
	})
}

// copyFile copies one file and keeps its modification time, by which old files are pruned.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700))
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, os.Chtimes(to, info.ModTime(), info.ModTime()), copied.Sync(), copied.Close())
}
