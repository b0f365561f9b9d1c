// Package codex drives OpenAI's Codex CLI.
package codex

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// Agent is Codex.
type Agent struct{ agent.Basic }

var modeFlags = map[string][]string{
	config.DefaultPermissionMode: {"--sandbox", "workspace-write", "--ask-for-approval", "on-request"},
	"default":                    {"--sandbox", "read-only", "--ask-for-approval", "on-request"},
	"manual":                     {"--sandbox", "read-only", "--ask-for-approval", "on-request"},
	"dontAsk":                    {"--sandbox", "read-only", "--ask-for-approval", "never"},
	config.BypassPermissions:     {"--dangerously-bypass-approvals-and-sandbox"},
}

// Traits returns the facts about Codex 0.169.0.
func (Agent) Traits() agent.Traits {
	return agent.Traits{
		Abilities:     config.Abilities{Name: "codex", Modes: slices.Sorted(maps.Keys(modeFlags)), Approvals: true},
		Title:         "Codex",
		TestedVersion: "0.169.0",
		Inherits:      []string{"CODEX_HOME"},
		Credentials:   []string{"CODEX_HOME"},
		LogIn:         "Run `codex login` and `pantheon restart PERSONA`",
		Downgrade:     "`npm install -g @openai/codex@VERSION` installs one.",
		AllowsLate:    true,
	}
}

// Environment is empty: the user's login and configuration are to apply.
func (Agent) Environment(string) config.Variables { return nil }

// Command passes every setting as a flag, so that nothing is saved in the user's configuration.
func (Agent) Command(launch agent.Launch) (agent.Command, error) {
	persona := launch.Persona
	// With instant_interrupt, a prompt that comes during a turn would cut off the model's request.
	command := agent.Command{ResumeArgs: []string{"resume"}, Args: []string{"--no-daemon", "--disable", "instant_interrupt"}}
	set := func(format string, values ...any) {
		command.Args = append(command.Args, "-c", fmt.Sprintf(format, values...))
	}

	var trusted []string
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		const week = 7 * 24 * 60 * 60 // the watchdog says when a request has waited long enough
		set(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, name, quote(launch.Hook), week)
		// Only Pantheon's hooks are trusted, by their hashes, so Codex still asks the user to review any others.
		identity := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`, hooks[name].key, quote(launch.Hook), week)
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, hooks[name].key, sha256.Sum256([]byte(identity))))
	}
	set("hooks.state={%s}", strings.Join(trusted, ","))
	set(`mcp_servers.pantheon={command=%s,args=["mcp"],env_vars=["%s"],default_tools_approval_mode="approve",tool_timeout_sec=86400}`,
		quote(launch.Pantheon), strings.Join(launch.Identity, `","`))
	set("developer_instructions=%s", quote(launch.Briefing))
	set(`tui.terminal_title=["activity","run-state","thread-id"]`)
	set(`tui.resume_cwd="current"`)
	set("check_for_update_on_startup=false") // the offer is a dialog
	if persona.TrustWorkspace {
		workspace, err := filepath.EvalSymlinks(persona.Workspace)
		if err != nil {
			return command, err
		}
		set(`projects={%s={trust_level="trusted"}}`, quote(workspace))
		command.Fixed = "trusted"
	}
	for _, dir := range persona.Dirs {
		// Codex can read everywhere, and refuses this flag in a mode that may not write.
		if persona.PermissionMode == config.DefaultPermissionMode {
			command.Args = append(command.Args, "--add-dir", dir)
		}
	}
	if persona.Model != "" {
		command.Args = append(command.Args, "--model", persona.Model)
	}
	command.Args = slices.Concat(command.Args, modeFlags[persona.PermissionMode], persona.Args)
	return command, nil
}

// quote gives a string that is the same in TOML and in the JSON that Codex hashes.
func quote(text string) string {
	var quoted strings.Builder
	for _, char := range text {
		switch {
		case char == '"' || char == '\\':
			quoted.WriteString(`\` + string(char))
		case char < ' ' || char == 0x7f:
			fmt.Fprintf(&quoted, `\u%04x`, char)
		default:
			quoted.WriteRune(char)
		}
	}
	return `"` + quoted.String() + `"`
}

// Offline configures the scripted model as a separate provider, because the built-in provider would want a login.
func (Agent) Offline(url, user, _ string) agent.Offline {
	return agent.Offline{Env: config.Variables{"SCRIPTED_KEY": "dummy"}, Model: "scripted", Files: []agent.File{{
		Path: filepath.Join(user, ".codex", "config.toml"),
		Content: fmt.Appendf(nil, `model_provider = "scripted"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
`, url),
	}}}
}
