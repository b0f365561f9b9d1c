package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
)

func settingsDir(env config.Variables) string {
	return cmp.Or(env["CLAUDE_CONFIG_DIR"], filepath.Join(env["HOME"], ".claude"))
}

// switches are the keys that turn servers and plugins on and off, in any of the settings files.
type switches struct {
	Disabled []string        `json:"disabledMcpServers"`
	Declined []string        `json:"disabledMcpjsonServers"`
	Plugins  map[string]bool `json:"enabledPlugins"`
}

// UsersServers lists the user's servers from the configuration files, since `claude mcp list` would start each server.
func (Agent) UsersServers(dir string, env config.Variables) []agent.Configured {
	dir = config.RealPath(dir)
	type project struct {
		mcpconfig.File
		switches
	}
	var user struct {
		mcpconfig.File
		Projects map[string]project `json:"projects"`
	}
	readJSON(filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], env["HOME"]), ".claude.json"), &user)
	var local project
	for _, key := range spellings(projectRoot(dir)) {
		if entry, found := user.Projects[key]; found {
			local = entry
			break
		}
	}
	off := slices.Concat(local.Disabled, local.Declined)
	plugins := map[string]bool{}
	for _, path := range settingsFiles(dir, env) {
		var file switches
		readJSON(path, &file)
		off = append(off, file.Declined...)
		maps.Copy(plugins, file.Plugins)
	}

	// Of two servers with one name, the one that is added later wins.
	found := map[string]agent.Configured{}
	signedOut := needingSignIn(env)
	add := func(source agent.Source, prefix string, file mcpconfig.File) {
		for name, definition := range file.Servers {
			name = prefix + name
			if slices.Contains(off, name) {
				continue
			}
			found[name] = agent.Configured{
				Name:        name,
				Source:      source,
				Definition:  definition,
				NeedsSignIn: slices.Contains(signedOut, name),
			}
		}
	}
	for name, file := range pluginServers(env, plugins) {
		add(agent.FromPlugin, "plugin:"+name+":", file)
	}
	add(agent.FromUser, "", user.File)
	for _, folder := range slices.Backward(upwards(dir)) {
		var file mcpconfig.File
		readJSON(filepath.Join(folder, ".mcp.json"), &file)
		add(agent.FromProject, "", file)
	}
	add(agent.FromProject, "", local.File)
	return slices.SortedFunc(maps.Values(found), func(a, b agent.Configured) int { return strings.Compare(a.Name, b.Name) })
}

// upwards returns dir and every folder above it, the nearest first.
func upwards(dir string) []string {
	folders := []string{dir}
	for filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

// projectRoot is the key under which Claude Code keeps a folder's settings.
func projectRoot(dir string) string {
	for _, folder := range upwards(dir) {
		if exists(filepath.Join(folder, ".git")) {
			return folder
		}
	}
	return dir
}

func pluginServers(env config.Variables, enabled map[string]bool) map[string]mcpconfig.File {
	var installed struct {
		Plugins map[string][]struct{ InstallPath string }
	}
	readJSON(filepath.Join(settingsDir(env), "plugins", "installed_plugins.json"), &installed)
	files := map[string]mcpconfig.File{}
	for id, copies := range installed.Plugins {
		if !enabled[id] || len(copies) == 0 {
			continue
		}
		var file mcpconfig.File
		path := filepath.Join(copies[0].InstallPath, ".mcp.json")
		readJSON(path, &file)
		if file.Servers == nil {
			readJSON(path, &file.Servers) // a plugin may leave the outer key out
		}
		readJSON(filepath.Join(copies[0].InstallPath, ".claude-plugin", "plugin.json"), &file)
		name, _, _ := strings.Cut(id, "@")
		files[name] = file
	}
	return files
}

// needingSignIn returns the servers that Claude Code has recorded as needing a sign-in.
// All of the user's sessions share that record, and a sign-in in any of them removes the name.
func needingSignIn(env config.Variables) []string {
	var cache map[string]json.RawMessage
	readJSON(filepath.Join(settingsDir(env), "mcp-needs-auth-cache.json"), &cache)
	return slices.Collect(maps.Keys(cache))
}

// SignIn returns the `mcp login` run for a server. That command sees no --mcp-config, so a persona's own server
// is written into a scratch project. The sign-in is saved by name and definition, so the session finds it.
func (Agent) SignIn(server agent.Configured, folder string, browser bool) agent.Command {
	name, _ := json.Marshal(server.Name) // a string always encodes
	command := agent.Command{Args: []string{"--settings", fmt.Sprintf(`{"enabledMcpjsonServers":[%s]}`, name), "mcp", "login"}}
	if !browser {
		command.Args = append(command.Args, "--no-browser")
	}
	command.Args = append(command.Args, "--", server.Name)
	if server.Source == agent.FromPersona {
		content := fmt.Appendf(nil, `{"mcpServers":{%s:%s}}`, name, server.Definition.RawMessage)
		command.Files = []agent.File{{Path: filepath.Join(folder, ".mcp.json"), Content: content}}
	}
	return command
}
