package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/store"
)

// conversationID matches the ids that are safe to use in a path or a glob pattern.
var conversationID = regexp.MustCompile(`^[\w-]+$`)

func conversationsOf(backup, persona string) string {
	return filepath.Join(backup, "conversations", persona)
}

// copyConversations adds each conversation that the copy of the home in dir may resume.
func copyConversations(ctx context.Context, h home.Home, dir string) (map[string]carried, error) {
	all := map[string]carried{}
	db, err := store.OpenReadOnly(ctx, h.Database())
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil // no agent has ever run
	}
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, folder := range h.Personas() {
		program, env, err := agentOf(h, folder)
		if last, _ := folder.Conversation().Read(); err != nil && last.Resumable {
			return nil, fmt.Errorf("%s's conversations cannot be found while the configuration has a mistake: %w", folder.Name(), err)
		}
		if program == nil {
			continue
		}
		ids, err := db.ConversationIDs(ctx, folder.Name())
		if err != nil {
			return nil, err
		}
		current, _ := home.Home(dir).Persona(folder.Name()).Conversation().Read() // a damaged record names no conversation
		var dirs []string
		for _, file := range findConversations(program, env, append(ids, current.ID)) {
			if err := copyAll(ctx, filepath.Join(file.Dir, file.Name), filepath.Join(conversationsOf(dir, folder.Name()), file.Name)); err != nil {
				return nil, err
			}
			if !slices.Contains(dirs, file.Dir) {
				dirs = append(dirs, file.Dir)
			}
		}
		if len(dirs) > 0 {
			all[folder.Name()] = carried{Agent: program.Traits().Name, Dirs: dirs}
		}
	}
	return all, nil
}

func findConversations(program agent.Agent, env config.Variables, ids []string) (files []agent.StoredFile) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if conversationID.MatchString(id) {
			files = append(files, program.FindConversation(env, id)...)
		}
	}
	return files
}

// agentOf returns a persona's agent and its environment. The agent is nil if neither the last launch nor the
// configuration names one. The last launch is preferred, because this shell may not have the watchdog's variables.
func agentOf(h home.Home, folder home.Folder) (agent.Agent, config.Variables, error) {
	spec, _ := folder.Spec().Read() // a damaged one names no agent
	if program, err := agents.Named(spec.Agent); err == nil {
		env := config.Variables{}
		for _, entry := range spec.Env {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		return program, env, nil
	}
	settings, err := config.Load(h.Config(), h.Secrets(), agents.Abilities())
	if err != nil || !slices.Contains(settings.Names(), folder.Name()) {
		return nil, nil, err
	}
	p, _ := settings.Persona(folder.Name()) // it is configured
	program, env := configuredAgent(h, p)
	return program, env, nil
}

func configuredAgent(h home.Home, p config.Persona) (agent.Agent, config.Variables) {
	program, _ := agents.Named(p.Agent) // the configuration has checked it
	return program, launch.Environment(h, p, program)
}
