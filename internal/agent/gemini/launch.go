// Package gemini drives Google's Gemini CLI.
package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// Agent is Gemini CLI.
type Agent struct{ agent.Basic }

const homeVariable = "GEMINI_CLI_HOME"

var approvalModes = map[string]string{
	config.DefaultPermissionMode: "auto_edit", "default": "default", "manual": "default", "plan": "plan", config.BypassPermissions: "yolo",
}

// Traits returns the facts about Gemini CLI 0.61.0.
func (Agent) Traits() agent.Traits {
	return agent.Traits{
		Abilities:     config.Abilities{Name: "gemini", Modes: slices.Sorted(maps.Keys(approvalModes)), Reserved: []string{homeVariable}},
		Title:         "Gemini CLI",
		TestedVersion: "0.61.0",
		Credentials:   []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		LogIn:         "Sign in at the dialog in `pantheon attach PERSONA`, or type /auth there",
		Downgrade:     "`npm install -g @google/gemini-cli@VERSION` installs one.",
		// A timer of 40 ms turns an earlier Enter into a new line, and load stretches it.
		Settle: 200 * time.Millisecond,
		// The title says Ready for as long as Gemini is drawing a long prompt.
		IdleLag: 15 * time.Second,
		// It reads no file that is outside the workspace, or that git ignores.
		InlinesHarness: true,
		Rewrites:       []string{"<", ">"},
	}
}

// Environment gives each persona a home of its own, as no flag installs a hook.
func (Agent) Environment(folder string) config.Variables {
	// Without GEMINI_CLI_NO_RELAUNCH, a launcher starts the real process and passes no signal on to it.
	return config.Variables{homeVariable: filepath.Join(folder, "gemini"), "GEMINI_CLI_NO_RELAUNCH": "true"}
}

func (a Agent) settingsDir(folder string) string {
	return filepath.Join(a.Environment(folder)[homeVariable], ".gemini")
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	Command string `json:"command"`
}

type server struct {
	Command string           `json:"command"`
	Args    []string         `json:"args"`
	Env     config.Variables `json:"env"`
	Timeout int64            `json:"timeout"` // milliseconds
}

const allowOwnTools = `[[rule]]
mcpName = "pantheon"
toolName = "*"
decision = "allow"
priority = 900
`

// Command installs the hooks and the MCP server as an extension, so that Pantheon never has to write settings.json.
func (a Agent) Command(launch agent.Launch) (agent.Command, error) {
	persona := launch.Persona
	dir := filepath.Join(a.settingsDir(launch.Folder), "extensions", "pantheon")
	groups := map[string][]hookGroup{}
	for name := range hookKinds {
		groups[name] = []hookGroup{{Hooks: []hookCommand{{Type: "command", Name: "pantheon", Command: launch.Hook}}}}
	}
	groups["PreCompress"][0].Matcher = "manual" // the automatic trigger fires before every request
	own := server{
		Command: launch.Pantheon,
		Args:    []string{"mcp"},
		Env:     config.Variables{},
		Timeout: (24 * time.Hour).Milliseconds(),
	}
	for _, name := range launch.Identity {
		own.Env[name] = "$" + name
	}
	hooks, hooksErr := json.Marshal(groups)
	servers, serversErr := json.Marshal(own)
	command := agent.Command{
		ResumeArgs: []string{"--resume"},
		Args:       []string{"--approval-mode", approvalModes[persona.PermissionMode], "--include-directories", launch.Inbox},
		Env:        config.Variables{},
		Files: []agent.File{
			{Path: filepath.Join(dir, "gemini-extension.json"), Content: fmt.Appendf(nil, `{"name":"pantheon","version":"1.0.0","mcpServers":{"pantheon":%s}}`, servers)},
			{Path: filepath.Join(dir, "hooks", "hooks.json"), Content: fmt.Appendf(nil, `{"hooks":%s}`, hooks)},
			{Path: filepath.Join(dir, "GEMINI.md"), Content: []byte(launch.Briefing)},
			{Path: filepath.Join(a.settingsDir(launch.Folder), "policies", "pantheon.toml"), Content: []byte(allowOwnTools)},
		},
	}
	trusted := []string{launch.Inbox}
	if persona.TrustWorkspace {
		command.Env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
		command.Fixed = "trusted"
		trusted = append(trusted, persona.Dirs...)
	}
	command.Files = append(command.Files, a.trust(launch.Folder, trusted))
	for _, dir := range persona.Dirs {
		command.Args = append(command.Args, "--include-directories", dir)
	}
	if persona.Model != "" {
		command.Args = append(command.Args, "--model", persona.Model)
	}
	command.Args = append(command.Args, persona.Args...)
	return command, errors.Join(hooksErr, serversErr)
}

// trust returns the file of trusted folders with dirs added, or Gemini would ask about each at every start. A person's earlier answers stand.
func (a Agent) trust(folder string, dirs []string) agent.File {
	file := agent.File{Path: filepath.Join(a.settingsDir(folder), "trustedFolders.json")}
	var stored map[string]string
	data, _ := os.ReadFile(file.Path) // there is none at first, and Gemini would not start with a damaged one
	_ = json.Unmarshal(data, &stored)
	levels := map[string]string{}
	maps.Copy(levels, stored)
	for _, dir := range dirs {
		levels[dir] = cmp.Or(levels[dir], "TRUST_FOLDER")
	}
	file.Content, _ = json.Marshal(levels) // strings always encode
	return file
}

// Login reads the sign-in method that was chosen in the persona's own home, because Gemini has no command that checks a login.
func (Agent) Login(env config.Variables) agent.Login {
	dir := filepath.Join(env[homeVariable], ".gemini")
	var settings struct {
		Security struct{ Auth struct{ SelectedType string } }
	}
	data, _ := os.ReadFile(filepath.Join(dir, "settings.json")) // there is none before the first sign-in
	_ = json.Unmarshal(data, &settings)
	chosen := settings.Security.Auth.SelectedType
	login := agent.Login{Billing: "login", Found: chosen != "", Stamp: chosen + agent.Stamp(filepath.Join(dir, "oauth_creds.json"))}
	switch chosen {
	case "gemini-api-key":
		login.Billing = "api_key"
	case "vertex-ai":
		login.Billing = "cloud"
	}
	return login
}

// Offline points Gemini at a scripted model, and writes the settings that a sign-in would.
func (a Agent) Offline(url, _, folder string) agent.Offline {
	return agent.Offline{Env: config.Variables{"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}, Model: "gemini-2.5-flash", Files: []agent.File{{
		Path: filepath.Join(a.settingsDir(folder), "settings.json"),
		Content: []byte(`{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},"telemetry":{"enabled":false},` +
			`"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false,"maxAttempts":1}}`),
	}}}
}
