package claude

import (
	"fmt"
	"path/filepath"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// Traits returns the facts about Claude Code 2.1.358.
func (Agent) Traits() agent.Traits {
	return agent.Traits{
		Abilities: config.Abilities{
			Name:        "claude",
			Modes:       config.PermissionModes,
			Servers:     true,
			Rules:       true,
			Approvals:   true,
			SessionJobs: true,
			Threads:     true,
			Channels:    true,
			Routes:      true,
			AutoMemory:  true,
			Mod:         true,
		},
		Title:              "Claude Code",
		TestedVersion:      "2.1.358",
		Inherits:           []string{"CLAUDE_CONFIG_DIR"},
		ReconnectsAllSince: "2.1.328",
		ModSince:           "2.1.328",
		OldestVersion:      "2.1.280",
		Upgrade:            "Upgrade it with `claude update`, or with the package manager that installed it.",
		Keepable:           true,
		Credentials:        []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR"},
		LogIn:              "Type /login in `pantheon attach PERSONA`",
		Downgrade:          "`claude install VERSION` installs one.",
		LastingLogIn:       "run `claude setup-token`, put its token in secrets.env as CLAUDE_CODE_OAUTH_TOKEN, and list that in the persona's `secrets`; such a login has no claude.ai connectors",
		RefusesRoot:        true,
		Tasks:              true,
		Stashes:            true,
		Rewrites:           []string{"system-reminder"},
	}
}

// Environment is empty: the user's login and configuration are to apply.
func (Agent) Environment(string) config.Variables { return nil }

// Login follows Claude Code's order of precedence among credentials. Its stamp does not change with a login that is kept in a keychain.
func (Agent) Login(env config.Variables) agent.Login {
	login := agent.Login{
		Billing: "login",
		Check:   []string{"auth", "status"},
		Stamp:   agent.Stamp(filepath.Join(settingsDir(env), ".credentials.json")),
	}
	switch {
	case env["CLAUDE_CODE_USE_BEDROCK"]+env["CLAUDE_CODE_USE_VERTEX"]+env["CLAUDE_CODE_USE_FOUNDRY"] != "":
		login.Billing = "cloud"
	case env["ANTHROPIC_AUTH_TOKEN"] != "":
		login.Billing = "auth_token"
	case env["ANTHROPIC_API_KEY"] != "":
		login.Billing = "api_key"
	}
	credentials := []string{login.Billing, settingsDir(env), env["CLAUDE_CODE_OAUTH_TOKEN"], env["ANTHROPIC_AUTH_TOKEN"], env["ANTHROPIC_API_KEY"]}
	login.Account = agent.Digest(fmt.Sprintf("%q", credentials))
	return login
}

// Offline points Claude Code at a scripted model, and skips the questions of a first start.
func (Agent) Offline(url, user, _ string) agent.Offline {
	return agent.Offline{
		Env: config.Variables{
			"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy",
			"DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			// A throw-away HOME has no installation, and the checks would ask the package manager at each start.
			"DISABLE_INSTALLATION_CHECKS": "1",
			// The scripted model is no proxy, so it refuses any call to another service, such as one to renew a login.
			"HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1,localhost",
			// Claude Code would clone its marketplace of plugins over SSH, which does not go through the proxy.
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
		},
		Files: []agent.File{{Path: filepath.Join(user, ".claude.json"), Content: []byte(`{"hasCompletedOnboarding":true}`)}},
	}
}
