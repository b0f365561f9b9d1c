// Package claude drives Claude Code.
package claude

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/policy"
)

// Agent is Claude Code.
type Agent struct{}

type settings struct {
	Hooks       map[string][]hookGroup `json:"hooks"`
	Plugins     map[string]bool        `json:"enabledPlugins,omitempty"`
	Permissions struct {
		Allow []string `json:"allow"`
		Deny  []string `json:"deny,omitempty"`
		// Unlike --add-dir, this asks no trust question at each start, and loads no skills from the folders.
		Dirs []string `json:"additionalDirectories,omitempty"`
	} `json:"permissions"`

	// After a limit Pantheon sends the message again, so Claude Code must not take the work up as well.
	ContinueAtLimit bool `json:"autoContinueAtUsageLimit"`
	// Messages from other sessions would get round Pantheon's roles, its hop limit and its caps.
	FromOtherSessions string `json:"crossSessionInbound"`
	Renderer          string `json:"tui"`
	// The mode for screen readers draws no input box.
	ScreenReader bool `json:"axScreenReader"`
	// Accepting the warning at the pane would write this key to the user's own settings.
	SkipBypassWarning bool   `json:"skipDangerousModePermissionPrompt,omitempty"`
	AutoMemory        string `json:"autoMemoryDirectory,omitempty"`
	// The env in the user's settings outranks the process's environment, and this one outranks both. It holds no secret.
	Env config.Variables `json:"env"`
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"` // seconds
}

const (
	// settingsRevision changes when running sessions need a restart to get new settings of Pantheon's.
	settingsRevision = "settings 2"
	week             = 7 * 24 * 60 * 60
	telegramPlugin   = "telegram@claude-plugins-official"
	// hookGuard refuses MCP calls while the hook's program is missing. Claude Code lets a call through if its hook cannot run.
	hookGuard = `test -x "$PANTHEON_HOME/bin/pantheon" || { echo "Pantheon is missing, so its policy cannot allow this call." >&2; exit 2; }`
)

var ruleEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "(", `\(`, ")", `\)`)

// Command installs hooks and permissions through --settings, so that they apply to this process alone.
func (Agent) Command(launch agent.Launch) (agent.Command, error) {
	persona := launch.Persona
	content, err := json.MarshalIndent(launchSettings(launch), "", "  ")
	if err != nil {
		return agent.Command{}, err
	}

	settingsFile := agent.File{Path: filepath.Join(launch.Folder, settingsName(launch)), Content: content}
	briefingFile := agent.File{Path: filepath.Join(launch.Folder, "briefing.md"), Content: []byte(launch.Briefing)}
	files := []agent.File{settingsFile, briefingFile}
	// These first flags take every word up to the next flag, so none of them may be the last flag.
	var args []string
	env := launchEnv(persona)
	if launch.ModSocket != "" {
		mod, err := modFiles(launch.Folder)
		if err != nil {
			return agent.Command{}, err
		}
		files = append(files, mod...)
		args = append(args, modFlag, filepath.Join(launch.Folder, modFolder))
		env[modSocketVariable] = launch.ModSocket
	}
	if len(persona.Channels) > 0 {
		args = append(append(args, "--channels"), persona.Channels...)
	}
	if len(launch.Servers.Servers) > 0 {
		servers, err := json.Marshal(launch.Servers)
		if err != nil {
			return agent.Command{}, err
		}
		serversFile := agent.File{Path: filepath.Join(launch.Folder, "mcp.json"), Content: servers}
		files = append(files, serversFile)
		args = append(args, "--mcp-config", serversFile.Path)
	}
	if persona.Tools.NoBuiltIns {
		args = append(args, "--tools", "")
	}
	if persona.Tools.Policy == policy.Own {
		args = append(args, "--strict-mcp-config")
	}
	args = append(args,
		"--name", persona.Name,
		"--settings", settingsFile.Path,
		"--permission-mode", persona.PermissionMode,
		"--append-system-prompt-file", briefingFile.Path,
		// Otherwise a resumed conversation keeps its first briefing.
		"--system-prompt-snapshot", "off",
	)
	fixed := fixedSettings(persona)
	switch {
	case persona.Model != "":
		args = append(args, "--model", persona.Model)
	case launch.MixesModels:
		// Without the flag, a conversation that is resumed keeps the model of its last answer.
		args = append(args, "--model", usersModel(persona.Workspace, launch.Env))
		fixed += ", named model"
	}
	return agent.Command{
		Args:       append(args, persona.Args...),
		ResumeArgs: []string{"--resume"},
		Env:        env,
		Files:      files,
		Fixed:      fixed,
	}, nil
}

// fixedSettings returns Command.Fixed. It leaves out whether the launch has the mod, because a session that works by
// keys need not restart to get it.
func fixedSettings(persona config.Persona) string {
	fixed := settingsRevision + ", auto memory " + string(persona.AutoMemory)
	if persona.Delivery == config.KeysDelivery {
		fixed += ", keys only"
	}
	return fixed
}

// settingsName returns one file name for a launch with the mod and another for a launch without it. A runner that starts
// during a switch between the two then never pairs the flags of one with the hooks of the other.
func settingsName(launch agent.Launch) string {
	if launch.ModSocket != "" {
		return "settings-mod.json"
	}
	return "settings.json"
}

// launchSettings returns the content of the file that --settings names.
func launchSettings(launch agent.Launch) settings {
	persona := launch.Persona
	own := settings{
		Hooks:             hookSettings(launch.Hook),
		FromOtherSessions: "refuse",
		Renderer:          renderer(persona.Workspace, launch.Env),
		SkipBypassWarning: persona.PermissionMode == config.BypassPermissions,
		Env:               launchEnv(persona),
	}
	if launch.ModSocket != "" {
		for _, name := range hooksOfMod {
			delete(own.Hooks, name)
		}
	}
	for name := range persona.Env {
		delete(own.Env, name) // the persona's own choice stands
	}
	if persona.AutoMemory == config.OwnAutoMemory {
		own.AutoMemory = launch.AutoMemory
	}
	if persona.PluginOff {
		own.Plugins = map[string]bool{telegramPlugin: false}
	}
	allow, deny := permissionRules(persona.Tools)
	own.Permissions.Dirs = withTargets(persona.Dirs...)
	own.Permissions.Allow = append(pantheonRules(launch), allow...)
	own.Permissions.Deny = deny
	return own
}

// hookSettings returns the settings that run a shell command for every hook that Pantheon listens to.
func hookSettings(command string) map[string][]hookGroup {
	hooks := map[string][]hookGroup{}
	for name := range hookKinds {
		hooks[name] = []hookGroup{{Hooks: []hookCommand{{Type: "command", Command: command}}}}
	}
	hooks["PermissionRequest"][0].Hooks[0].Timeout = week // the watchdog says when it has waited long enough
	hooks["Notification"][0].Matcher = signedInNotification
	guard := hookGroup{Matcher: "mcp__.*", Hooks: []hookCommand{{Type: "command", Command: hookGuard}}}
	hooks["PreToolUse"] = append(hooks["PreToolUse"], guard)
	return hooks
}

// pantheonRules allow what every persona needs: Pantheon's commands and tools, its inbox and its Markdown.
func pantheonRules(launch agent.Launch) []string {
	rules := []string{
		"Bash(pantheon send:*)", "Bash(pantheon status:*)", "Bash(pantheon jobs:*)", "Bash(pantheon post:*)",
		"Bash(pantheon delegate:*)", "Bash(pantheon reply:*)", "Bash(pantheon thread:*)", "Bash(pantheon memory:*)", "Bash(pantheon trail:*)", "mcp__pantheon",
	}
	// The inbox is resolved through its parent, since it may not have been made yet.
	for _, folder := range withTargets(filepath.Dir(launch.Inbox)) {
		rules = append(rules, "Read(/"+ruleEscapes.Replace(filepath.Join(folder, filepath.Base(launch.Inbox)))+"/**)")
	}
	for _, path := range withTargets(launch.Persona.Markdown()...) {
		rules = append(rules, "Read(/"+ruleEscapes.Replace(path)+")")
	}
	return rules
}

func launchEnv(persona config.Persona) config.Variables {
	env := config.Variables{
		"MCP_CONNECTION_NONBLOCKING": "false",
		// With the cache, a remote server connects only at its first call, and would look dead until then.
		"MCP_DISCOVERY_CACHE": "0",
		// The left arrow would move the conversation into a daemon outside the pane.
		"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
		// A slow MCP call, such as ask, would become a background task that no hook ties to its message.
		"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
		// The survey is a dialog that no hook announces.
		"CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY": "1",
		// Each suggestion costs a request, and nobody reads it.
		"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
		// After a crash Pantheon sends the message again, so Claude Code must not take the work up as well.
		"CLAUDE_CODE_RESUME_INTERRUPTED_TURN": "0",
		// Claude Code would wait out a usage limit inside the turn, which looks like a hang.
		"CLAUDE_CODE_RETRY_WATCHDOG": "0",
		// This variable outranks the setting axScreenReader.
		"CLAUDE_AX_SCREEN_READER": "0",
	}
	if persona.AutoMemory == config.NoAutoMemory {
		env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"
	}
	return env
}

// permissionRules translates a persona's patterns for built-in tools, which the hook does not judge.
// It also denies the MCP tools that a rule can name exactly, which hides them from the model.
func permissionRules(tools config.Tools) (allow, deny []string) {
	for _, pattern := range tools.Allow {
		if pattern.IsBuiltIn() {
			allow = append(allow, string(pattern))
		}
	}
	for _, pattern := range tools.Deny {
		server, tool := pattern.Split()
		rule := strings.TrimSuffix("mcp__"+server+"__"+tool, "__*")
		if pattern.IsBuiltIn() {
			deny = append(deny, string(pattern))
		} else if !strings.Contains(rule, "*") {
			deny = append(deny, rule)
		}
	}
	return allow, deny
}

// OneShot returns the arguments for one question to a small model, without the user's hooks and servers.
func (Agent) OneShot(instructions string) []string {
	return []string{
		"-p", "--model", "haiku", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
		"--settings", `{"disableAllHooks":true}`, "--system-prompt", instructions,
	}
}
