package claude

import (
	"cmp"
	"path/filepath"
	"runtime"

	"pantheon/internal/config"
)

// usersSettings is what Pantheon needs to know of one of the user's settings files.
type usersSettings struct {
	DisableAllHooks  *bool  `json:"disableAllHooks"`
	OnlyManagedHooks bool   `json:"allowManagedHooksOnly"`
	Renderer         string `json:"tui"`
	Model            string `json:"model"`
	Env              struct {
		Model string `json:"ANTHROPIC_MODEL"`
	} `json:"env"`
}

// settingsFiles returns the files that apply in a workspace. A later one outranks an earlier one.
func settingsFiles(workspace string, env config.Variables) []string {
	return []string{
		filepath.Join(settingsDir(env), "settings.json"),
		filepath.Join(workspace, ".claude", "settings.json"),
		filepath.Join(workspace, ".claude", "settings.local.json"),
		managedSettings(),
	}
}

// managedSettings is the file in which an administrator sets rules for every user.
func managedSettings() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode/managed-settings.json"
	}
	return "/etc/claude-code/managed-settings.json"
}

// hooksOff names the setting that switches Pantheon's hooks off, or returns "". Claude Code applies it at once.
// Pantheon does not overrule it, as that would also switch the user's own hooks on again.
func hooksOff(workspace string, env config.Variables) string {
	cause := ""
	for _, path := range settingsFiles(workspace, env) {
		var file usersSettings
		readJSON(path, &file)
		switch {
		case file.OnlyManagedHooks && path == managedSettings():
			cause = "allowManagedHooksOnly is set in " + path
		case file.DisableAllHooks != nil && *file.DisableAllHooks:
			cause = "disableAllHooks is set in " + path
		case file.DisableAllHooks != nil:
			cause = ""
		}
	}
	return cause
}

// renderer returns the renderer that the user has chosen, or else the default of a new installation.
// While none is set, Claude Code interrupts a session to offer one.
func renderer(workspace string, env config.Variables) string {
	chosen := "fullscreen"
	for _, path := range settingsFiles(workspace, env) {
		var file usersSettings
		readJSON(path, &file)
		if file.Renderer == "default" || file.Renderer == "fullscreen" {
			chosen = file.Renderer
		}
	}
	return chosen
}

// usersModel returns the model that a new conversation gets without --model.
func usersModel(workspace string, env config.Variables) string {
	variable, setting := env["ANTHROPIC_MODEL"], "default"
	for _, path := range settingsFiles(workspace, env) {
		var file usersSettings
		readJSON(path, &file)
		variable = cmp.Or(file.Env.Model, variable)
		setting = cmp.Or(file.Model, setting)
	}
	return cmp.Or(variable, setting)
}
