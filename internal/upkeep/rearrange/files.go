package rearrange

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"pantheon/internal/config"
	"pantheon/internal/home"
)

// edit makes the change in the drafts of pantheon.toml and secrets.env.
func edit(h home.Home, drafts config.Drafts, change home.Change) error {
	if change.Remove {
		drafts.RemoveTokens(change.Persona)
		drafts.RemovePersona(change.Persona)
		return nil
	}
	err := drafts.RenameTokens(change.Persona, change.NewName)
	drafts.RenamePersona(change.Persona, change.NewName)
	drafts.RewriteStrings(movesOf(h, change).Apply)
	return err
}

// movesOf maps the persona's old folder to its new one, as a full path and as ~/….
func movesOf(h home.Home, change home.Change) home.Moves {
	from, to := string(h.Persona(change.Persona)), string(h.Persona(change.NewName))
	moves := home.Moves{from: to}
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(from, user+"/") {
		moves["~"+from[len(user):]] = "~" + to[len(user):]
	}
	return moves
}

func withoutLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// prepare returns the file that will take a draft's place, or nil if nothing has changed.
// It follows a link, which may lead into someone's dotfiles.
func prepare(draft *config.Draft) (*renameio.PendingFile, error) {
	path := withoutLinks(draft.Path)
	if saved, _ := os.ReadFile(path); bytes.Equal(saved, draft.Bytes()) { // secrets.env may be missing
		return nil, nil
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithExistingPermissions())
	if err != nil {
		return nil, fmt.Errorf("%s cannot be replaced: %w", path, err)
	}
	return pending, nil
}

func checkSavable(draft *config.Draft) error {
	pending, err := prepare(draft)
	if pending == nil {
		return err
	}
	return pending.Cleanup()
}

func save(draft *config.Draft) error {
	pending, err := prepare(draft)
	if pending == nil {
		return err
	}
	if _, err := pending.Write(draft.Bytes()); err != nil {
		return errors.Join(err, pending.Cleanup())
	}
	return errors.Join(pending.CloseAtomicallyReplace(), pending.Cleanup(), home.SyncFolder(filepath.Dir(withoutLinks(draft.Path))))
}

// merge moves a file or a folder. Files that the destination folder already has stay, unless one of the same name
// replaces them.
func merge(from, to string) error {
	source, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if target, err := os.Stat(to); err != nil || !target.IsDir() || !source.IsDir() {
		return replace(from, to)
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := merge(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(from)
}

// replace renames a file. A Markdown file that it would overwrite holds an agent's notes, and is kept under another name.
func replace(from, to string) error {
	if _, err := os.Lstat(to); err == nil && filepath.Ext(to) == ".md" {
		if err := os.Rename(to, to+".before-rename"); err != nil {
			return err
		}
	}
	return os.Rename(from, to)
}
