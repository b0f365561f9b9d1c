package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/store"
)

// Restored is the result of a restore.
type Restored struct {
	Personas []string
	// OldUserHome is the HOME whose paths now lead to this one. It is empty if that is unknown, or the same.
	OldUserHome string
	// ToDo is what only a person can do.
	ToDo []string
}

// restoration is a backup that has been read and checked.
type restoration struct {
	from, to home.Home
	origin   manifest
	moves    home.Moves
	drafts   config.Drafts
	settings *config.Config
	// current has each persona's record of the conversation to resume.
	current map[string]home.Conversation
	result  Restored
}

// Restore makes a new home from a backup. oldUserHome, if set, overrides the HOME that the backup was made under.
// pantheon.toml is written last, so a restore that is cut off leaves nothing that could start, and can be run again.
func Restore(ctx context.Context, h home.Home, dir, oldUserHome string) (Restored, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Restored{}, err
	}
	r := &restoration{from: home.Home(dir), to: h}
	if err := r.checkPlaces(); err != nil {
		return Restored{}, control.UsageError(err)
	}
	if err := r.read(ctx, oldUserHome); err != nil {
		return Restored{}, control.UsageError(err)
	}
	if err := h.Create(); err != nil {
		return Restored{}, err
	}
	lock := flock.New(h.Lock())
	if locked, err := lock.TryLock(); !locked {
		return Restored{}, errors.Join(control.UsageError(fmt.Errorf("%s is in use by a watchdog or another restore: see `pantheon down`", h)), err)
	}
	defer lock.Close()
	if err := r.write(ctx); err != nil {
		return Restored{}, fmt.Errorf("the restore is not finished: %w. Mend that, and run it again", err)
	}
	r.result.Personas = r.settings.Names()
	r.result.ToDo = append(r.result.ToDo, r.leftToDo()...)
	return r.result, nil
}

// unfinishedMark returns the path of a file that exists while a restore is unfinished. It lets the next try overwrite
// what that restore has written.
func (r *restoration) unfinishedMark() string { return filepath.Join(string(r.to), "restoring") }

func (r *restoration) checkPlaces() error {
	if !exists(r.from.Config()) {
		return fmt.Errorf("%s has no pantheon.toml, so it is no backup: name a folder that `pantheon backup` has written", r.from)
	}
	_, linkErr := os.Lstat(r.to.Config())
	hasData := exists(r.to.Database()) || exists(r.to.Secrets())
	if linkErr == nil || hasData && !exists(r.unfinishedMark()) {
		return fmt.Errorf("%s is in use, and a restore overwrites nothing: run `pantheon down` and move that folder away, "+
			"or set %s to a new one", r.to, home.EnvHome)
	}
	return nil
}

// read finds every mistake that it can before anything is written.
func (r *restoration) read(ctx context.Context, oldUserHome string) (err error) {
	r.drafts, err = config.ReadDrafts(r.from.Config(), r.from.Secrets())
	if err != nil {
		return err
	}
	asWritten, err := r.drafts.Source().Parse(agents.Abilities())
	if err != nil {
		return err
	}
	if err := r.readOrigin(ctx, asWritten, oldUserHome); err != nil {
		return err
	}
	r.drafts.RewriteStrings(r.moves.Apply)
	for _, name := range r.drafts.RewriteSecrets(r.moves.Apply) {
		r.result.ToDo = append(r.result.ToDo, fmt.Sprintf("%s in %s has a path of the old machine. Correct it.", name, r.to.Secrets()))
	}
	r.drafts.Settings.Path = r.to.Config()
	r.drafts.Secrets.Path = r.to.Secrets()
	r.settings, err = r.drafts.Source().Parse(agents.Abilities())
	if err != nil {
		return err
	}
	return r.readCurrentConversations()
}

func (r *restoration) readOrigin(ctx context.Context, asWritten *config.Config, oldUserHome string) error {
	user, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	if oldUserHome != "" && !filepath.IsAbs(oldUserHome) {
		return fmt.Errorf("the old HOME must be a full path, such as /Users/you, and not %q", oldUserHome)
	}
	r.origin, err = readManifest(string(r.from))
	if err != nil {
		return err
	}
	transcripts, err := transcriptPaths(ctx, r.from.Database())
	if err != nil {
		return err
	}
	if r.origin.Format == 0 {
		r.origin.UserHome = guessUserHome(transcripts, asWritten)
	}
	r.origin.UserHome = cmp.Or(oldUserHome, r.origin.UserHome)
	if r.origin.Home == "" && r.origin.UserHome != "" {
		r.origin.Home = filepath.Join(r.origin.UserHome, ".pantheon")
	}
	if r.origin.UserHome != user {
		r.result.OldUserHome = r.origin.UserHome
	}
	r.moves = r.origin.moves(user, r.to)
	return nil
}

// transcriptPaths returns the paths of the transcripts that a database names. It fails for a database that is damaged,
// or that a newer version wrote.
func transcriptPaths(ctx context.Context, database string) ([]string, error) {
	db, err := store.OpenReadOnly(ctx, database)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // no watchdog had run
	}
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.TranscriptPaths(ctx)
}

func (r *restoration) readCurrentConversations() error {
	r.current = map[string]home.Conversation{}
	for _, folder := range r.from.Personas() {
		var current home.Conversation
		path := string(folder.Conversation())
		err := readJSON(path, &current)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && !conversationID.MatchString(current.ID) {
			err = fmt.Errorf("%s is damaged: it has no conversation's id", path)
		}
		if err != nil {
			return fmt.Errorf("%w. Without that file, %s starts a new conversation", err, folder.Name())
		}
		r.current[folder.Name()] = current
	}
	return nil
}

func (r *restoration) write(ctx context.Context) error {
	if err := r.beginWriting(); err != nil {
		return err
	}
	if err := copyState(ctx, r.from, r.to); err != nil {
		return err
	}
	if err := r.writeRecords(ctx); err != nil {
		return err
	}
	if err := errors.Join(home.WriteFile(r.to.Secrets(), r.drafts.Secrets.Bytes()), syncFolders(string(r.to))); err != nil {
		return err
	}
	if err := home.WriteFile(r.to.Config(), r.drafts.Settings.Bytes()); err != nil {
		return err
	}
	return os.Remove(r.unfinishedMark())
}

// beginWriting removes the database of an earlier try, whose paths may have been moved already.
func (r *restoration) beginWriting() error {
	err := errors.Join(home.WriteFile(r.unfinishedMark(), nil), home.SyncFolder(string(r.to)))
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		err = errors.Join(err, os.RemoveAll(r.to.Database()+suffix))
	}
	return err
}

// writeRecords places the conversations, and points the database at this machine's paths.
func (r *restoration) writeRecords(ctx context.Context) (err error) {
	db, err := store.Open(ctx, r.to.Database())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for name, current := range r.current {
		if err := r.to.Persona(name).Conversation().Write(current); err != nil {
			return err
		}
	}
	for _, p := range r.settings.Personas {
		if err := r.restoreConversations(ctx, db, p); err != nil {
			return err
		}
	}
	return errors.Join(db.MovePaths(ctx, r.moves.Apply), db.MoveOutgoing(ctx, r.to.Outgoing()))
}
