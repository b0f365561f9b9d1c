package launch_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/launch"
)

// A running agent is replaced when its fingerprint differs from the one that it was launched with. So a change to one
// of these values, which are those of release 41f0b84, restarts the personas of everybody who upgrades. Each case
// starts from a person's files, because a new default in the parser would have the same effect.
func TestFingerprintsAreThoseOfTheRelease(t *testing.T) {
	const plainest = "7a51d0403c959ea1206dbbe6"
	t.Setenv("HOME", "/home/someone")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	for _, c := range []struct {
		name      string
		topLevel  string // keys of pantheon.toml above the persona's table
		persona   string // keys in the persona's table
		secrets   string // secrets.env
		mcpConfig string
		want      string
	}{
		{
			name:    "only a harness",
			persona: `harness = "pm.md"`,
			want:    plainest,
		},
		{
			name: "settings that need no new process",
			persona: `harness = "other.md"
				definition = "agents/pm.md"
				display_name = "기획"
				description = "Plans the week"
				init_prompt = "Begin."
				memory = false
				conversation = "per-thread"
				approval_timeout = "1h"
				tools = { policy = "hybrid", read = ["mcp__notes__search"], allow = ["mcp__notes__add"], require = ["notes"] }`,
			secrets: "NOT_GRANTED=1\n",
			want:    plainest,
		},
		{
			name: "the program and its arguments",
			persona: `harness = "pm.md"
				workspace = "내 작업"
				command = "~/bin/claude"
				model = "sonnet"
				permission_mode = "plan"
				args = ["--verbose", "two \"words\""]
				dirs = ["~/Vault", "../next door"]`,
			want: "a5641b60cca83577855b3e71",
		},
		{
			name: "Markdown outside the workspace",
			persona: `harness = "~/work-notes/pm.md"
				definition = "/etc/personas/pm.md"`,
			want: "21a1814db2d9f6935c5d5fac",
		},
		{
			name:     "variables, secrets and a time zone",
			topLevel: `timezone = "Asia/Seoul"`,
			persona: `harness = "pm.md"
				env = { ZONE = "garden", NOTES = "~/notes" }
				secrets = ["NOTES_KEY", "MAIL_KEY"]`,
			secrets: "NOTES_KEY=hunter2\nMAIL_KEY='two words'\n",
			want:    "f5c179d8d751257c706f6783",
		},
		{
			name: "Claude Code's own channels",
			persona: `harness = "pm.md"
				channels = ["server:alerts", "plugin:telegram@claude-plugins-official"]`,
			want: "301605ec808d1684dd2c2585",
		},
		{
			name:    "a Telegram bot, which switches the plugin off",
			persona: `harness = "pm.md"`,
			secrets: "PM_TELEGRAM_TOKEN=123456:dummy\n",
			want:    "1066ea31d0e941d1f79d3876",
		},
		{
			name: "its own servers",
			persona: `harness = "pm.md"
				tools = { policy = "own", mcp_config = "mcp.json" }`,
			mcpConfig: `{"mcpServers": {
				"notes": {"command": "notes-server", "args": ["--key", "${NOTES_KEY}"]},
				"mail":  {"url": "https://mail.example/mcp?a=1&b=2", "type": "http"}
			}}`,
			want: "cef0a544b6b6c254a7783781",
		},
		{
			name: "no built-in tools",
			persona: `harness = "pm.md"
				tools = { policy = "own", native = false }`,
			want: "3875036f5e9ab1ab3da07aa3",
		},
		{
			name: "allowed and denied tools",
			persona: `harness = "pm.md"
				tools = { allow = ["WebFetch", "mcp__notes__add", "Bash(git log:*)"], deny = ["mcp__notes__delete_*", "Bash(rm:*)"] }`,
			want: "49f50850d4775db92f02cb7a",
		},
		{
			name: "Codex",
			persona: `harness = "pm.md"
				agent = "codex"`,
			want: "3890ee1f6545abd37d0c373e",
		},
		{
			name: "Gemini",
			persona: `harness = "pm.md"
				agent = "gemini"`,
			want: "67b7b0a65afda63b4174aa61",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := config.Source{
				Path:        "/home/someone/.pantheon/pantheon.toml",
				Text:        "workspace = '~/work'\n" + c.topLevel + "\n[personas.pm]\n" + c.persona,
				SecretsText: c.secrets,
			}
			settings, err := source.Parse(agents.Abilities())
			require.NoError(t, err)
			var ownServers mcpconfig.File
			if c.mcpConfig != "" {
				require.NoError(t, json.Unmarshal([]byte(c.mcpConfig), &ownServers))
			}
			assert.Equal(t, c.want, launch.Fingerprint(settings.Personas[0], ownServers))
		})
	}
}
