// Package rearrange renames and removes personas.
//
// Whoever holds the home's lock first records the change, and then takes steps that are each safe to repeat.
// So after a crash, the next holder of the lock takes them all again.
package rearrange

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/store"
)

// Holdings is what a home has under a persona's name.
type Holdings struct {
	store.Belongings
	IsConfigured, HasFolder, HasConversation bool
	// Tokens are the names of its chat tokens.
	Tokens []string
}

func (h Holdings) isEmpty() bool {
	return !h.IsConfigured && !h.HasFolder && len(h.Tokens) == 0 && h.Belongings == store.Belongings{}
}

// Check returns what the persona has, or says why the change cannot be made. It changes nothing, and needs no lock.
func Check(ctx context.Context, h home.Home, change home.Change) (Holdings, error) {
	for _, name := range change.Names() {
		if err := config.CheckName(name); err != nil {
			return Holdings{}, control.UsageError(err)
		}
	}
	drafts, err := config.ReadDrafts(h.Config(), h.Secrets())
	if err != nil {
		return Holdings{}, control.UsageError(err)
	}
	held, err := holdingsOf(ctx, h, drafts, change.Persona)
	if err != nil {
		return held, err
	}
	if held.isEmpty() {
		return held, control.UsageError(fmt.Errorf("there is no persona %q, and nothing is left of one: `pantheon status` lists the personas", change.Persona))
	}
	if !change.Remove {
		target, err := holdingsOf(ctx, h, drafts, change.NewName)
		if err != nil {
			return held, err
		}
		if err := checkRename(change, held, target); err != nil {
			return held, control.UsageError(err)
		}
	}
	return held, control.UsageError(checkFiles(h, drafts, change))
}

func holdingsOf(ctx context.Context, h home.Home, drafts config.Drafts, name string) (Holdings, error) {
	_, folderErr := os.Stat(string(h.Persona(name)))
	conversation, _ := h.Persona(name).Conversation().Read() // a damaged record cannot be resumed
	held := Holdings{
		IsConfigured:    drafts.HasPersona(name),
		HasFolder:       folderErr == nil,
		HasConversation: conversation.Resumable,
		Tokens:          drafts.OwnTokens(name),
	}
	db, err := store.OpenReadOnly(ctx, h.Database())
	if errors.Is(err, fs.ErrNotExist) {
		return held, nil
	}
	if err != nil {
		return held, err
	}
	defer db.Close()
	held.Belongings, err = db.BelongingsOf(ctx, name)
	return held, err
}

// checkRename accepts a table under the old name, or under the new one if a person has renamed it already.
func checkRename(change home.Change, held, target Holdings) error {
	from, to := change.Persona, change.NewName
	hasLeftovers := target.HasConversation || target.Belongings != store.Belongings{}
	switch {
	case from == to:
		return fmt.Errorf("%s has that name already", from)
	case held.IsConfigured && target.IsConfigured:
		return fmt.Errorf("there is a persona %s already: choose another name", to)
	case !held.IsConfigured && !target.IsConfigured:
		return fmt.Errorf("pantheon.toml has neither %s nor %s: add a table for %[2]s first", from, to)
	case held.IsConfigured && hasLeftovers:
		return fmt.Errorf("an earlier persona %s has left its conversation, jobs or memory: delete them with `pantheon remove %[1]s`, or choose another name", to)
	}
	return nil
}

// checkFiles makes sure that the edited files would be valid and can be saved, and that no workspace is in the way.
func checkFiles(h home.Home, drafts config.Drafts, change home.Change) error {
	folder := h.Persona(change.Persona)
	if err := checkBeforeEdit(drafts, folder, change); err != nil {
		return err
	}
	if err := edit(h, drafts, change); err != nil {
		return err
	}
	after, err := drafts.Source().Parse(agents.Abilities())
	if err != nil {
		return fmt.Errorf("nothing was changed, because the configuration would be wrong after %s: %w", change, err)
	}
	return errors.Join(checkOutside(folder, workPaths(after)), checkSavable(drafts.Secrets), checkSavable(drafts.Settings))
}

// checkBeforeEdit refuses to remove the only persona, or to move a folder that holds files that a persona works with.
// It must see the paths before the edit, since the renamed paths do not exist yet.
func checkBeforeEdit(drafts config.Drafts, folder home.Folder, change home.Change) error {
	lastLaunch, _ := folder.Spec().Read() // it names the workspace of a persona whose table is gone, if it can be read
	paths := []string{lastLaunch.Dir}
	if before, err := drafts.Source().Parse(agents.Abilities()); err == nil {
		if change.Remove && slices.Equal(before.Names(), []string{folder.Name()}) {
			return fmt.Errorf("%s is the only persona, and a home needs one: add another first, or stop it with `pantheon down %[1]s`", folder.Name())
		}
		paths = append(paths, workPaths(before)...)
	}
	return checkOutside(folder, paths)
}

// workPaths returns the user's own files and folders that the personas work with.
func workPaths(settings *config.Config) (paths []string) {
	for _, p := range settings.Personas {
		paths = slices.Concat(paths, []string{p.Workspace}, p.Dirs, p.Markdown())
	}
	return paths
}

func checkOutside(folder home.Folder, paths []string) error {
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		if err == nil && strings.HasPrefix(target+"/", withoutLinks(string(folder))+"/") {
			return fmt.Errorf("a persona works with %s, which would go with %s's folder: move it elsewhere first", path, folder.Name())
		}
	}
	return nil
}
