package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/store"
)

// restoreConversations puts a persona's conversations where its agent looks for them. It forgets those that are neither
// in the backup nor on this machine, because the agent would exit at each try to resume one.
func (r *restoration) restoreConversations(ctx context.Context, db *store.Store, p config.Persona) error {
	program, env := configuredAgent(r.to, p)
	dir := program.ConversationDir(env, realPath(p.Workspace))
	ids, err := db.ConversationIDs(ctx, p.Name)
	if err != nil {
		return err
	}
	current := r.current[p.Name]
	// A person may have copied the agent's own folder by hand. Its conversations are filed under the old workspace's path,
	// so copy them to where the agent now looks.
	for _, file := range findConversations(program, env, append([]string{current.ID}, ids...)) {
		if err := placeConversations(ctx, filepath.Join(file.Dir, file.Name), filepath.Join(dir, file.Name)); err != nil {
			return err
		}
	}
	if carried := r.origin.Conversations[p.Name]; carried.Agent == p.Agent {
		if err := placeConversations(ctx, conversationsOf(string(r.from), p.Name), dir); err != nil {
			return err
		}
		for _, old := range carried.Dirs {
			r.moves[old] = dir // so that token counting resumes at the same place in each transcript
		}
	}
	isPresent := func(id string) bool { return len(findConversations(program, env, []string{id})) > 0 }
	if err := db.ForgetConversations(ctx, p.Name, slices.DeleteFunc(ids, isPresent)); err != nil {
		return err
	}
	if !current.Resumable || isPresent(current.ID) {
		return nil
	}
	r.result.ToDo = append(r.result.ToDo, fmt.Sprintf("The backup lacks %s's conversation, so it starts a new one. "+
		"To keep it, restore a backup that this version has made on the old machine.", p.Name))
	return r.to.Persona(p.Name).Conversation().Remove()
}

// placeConversations copies a persona's conversations into its agent's folder.
// A file that is there already stays unless it is shorter, since its conversation may have gone on after the backup.
func placeConversations(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !entry.Type().IsRegular() {
			return errors.Join(err, ctx.Err())
		}
		target := to + path[len(from):]
		if hasAtLeast(target, path) {
			return nil
		}
		// A copy that is cut off must not pass for the conversation.
		if err := copyFile(path, target+".restoring"); err != nil {
			return err
		}
		// Give the copy the present time, because an agent deletes the transcripts that have not changed for a month.
		return errors.Join(os.Chtimes(target+".restoring", time.Now(), time.Now()), os.Rename(target+".restoring", target))
	})
}

// hasAtLeast reports whether the file present is at least as long as the file copied. It compares sizes because a
// transcript only grows, while its modification time may be that of a copy.
func hasAtLeast(present, copied string) bool {
	first, errA := os.Stat(present)
	second, errB := os.Stat(copied)
	return errA == nil && errB == nil && first.Size() >= second.Size()
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
