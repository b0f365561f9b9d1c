package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
)

const minimal = "workspace = '/w'\n[personas.pm]\nharness = 'pm.md'\n"

// writeFiles writes a pantheon.toml and a secrets.env, and returns their paths.
func writeFiles(t *testing.T, settings, secrets string) (path, secretsPath string) {
	t.Helper()
	dir := t.TempDir()
	path = filepath.Join(dir, "pantheon.toml")
	secretsPath = filepath.Join(dir, "secrets.env")
	require.NoError(t, os.WriteFile(path, []byte(settings), 0o600))
	require.NoError(t, os.WriteFile(secretsPath, []byte(secrets), 0o600))
	return path, secretsPath
}

func load(t *testing.T, settings, secrets string) (*config.Config, error) {
	t.Helper()
	path, secretsPath := writeFiles(t, settings, secrets)
	return config.Load(path, secretsPath, agents.Abilities())
}

func TestDefaultsMergeAndPathsResolve(t *testing.T) {
	t.Setenv("HOME", "/home/나")
	settings := `workspace = "~/내 작업"
timezone = "Asia/Seoul"
[defaults]
model = "sonnet"
dirs = ["~/Vault", "../next door"]
env = { A = "1", B = "2" }
[personas.zed]
definition = "agents/zed.md"
model = ""
dirs = []
[personas.pm]
harness = "pm.md"
workspace = "sub"
command = "./bin/claude"
secrets = ["KEY"]
env.B = "~/b"
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(settings)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean": settings, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(settings, "\n", "\r\n"), "UTF-16": utf16,
	} {
		c, err := load(t, text, "KEY=k\nOTHER=o")
		require.NoError(t, err, name)
		assert.Equal(t, "Asia/Seoul", c.Location.String())
		require.Equal(t, []string{"zed", "pm"}, c.Names())
		assert.Empty(t, c.Personas[0].Model)
		assert.Empty(t, c.Personas[0].Dirs)
		assert.Equal(t, config.Persona{
			Name: "pm", DisplayName: "pm", Agent: "claude", Can: agents.Abilities()[0], Model: "sonnet", PermissionMode: "acceptEdits",
			Workspace: "/home/나/내 작업/sub", Harness: "/home/나/내 작업/sub/pm.md", Command: "/home/나/내 작업/sub/bin/claude",
			Dirs: []string{"/home/나/Vault", "/home/나/내 작업/next door"},
			Env:  config.Variables{"A": "1", "B": "/home/나/b", "TZ": "Asia/Seoul"}, Timezone: "Asia/Seoul", Tools: config.Tools{Policy: "shared"},
			Memory: true, AutoMemory: config.SharedAutoMemory, Delivery: config.AutoDelivery, Joins: true, Progress: true,
			Limits:  config.Limits{Approval: 10 * time.Minute, Hang: 15 * time.Minute, Memory: 4 << 30},
			Secrets: config.Variables{"KEY": "k"},
		}, c.Personas[1], name)
	}
}

func TestSecretsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"KEY=plain":                     "plain",
		"\ufeffexport KEY='a b'\r\n":    "a b",
		"# note\n\n  KEY = \"x#y\" # z": "x#y",
		"A=1\nKEY=p$A${A}$":             "p$A${A}$",
		"KEY=\"one\ntwo\"\nB=2":         "one\ntwo",
		"KEY=base64==":                  "base64==",
	} {
		c, err := load(t, minimal+"secrets = ['KEY']", text)
		require.NoError(t, err, text)
		assert.Equal(t, want, c.Personas[0].Secrets["KEY"], text)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const job = "[[personas.pm.jobs]]\nname = 'a'\nschedule = '@daily'\nprompt = 'x'\n"
	const two = minimal + "[personas.ops]\nharness = 'o.md'\n"
	for _, c := range []struct{ settings, secrets, want string }{
		{minimal + "harnes = 'x'", "", `pantheon.toml:4: unknown key personas.pm.harnes: the nearest valid key is "harness"`},
		{"[persona.pm]", "", `:1: unknown key persona: the nearest valid key is "personas"`},
		{"personas = { pm = { modl = 'x' } }", "", `:1: unknown key personas.pm.modl`},
		{minimal + "trust_workspace = true", "", ":4: unknown key personas.pm.trust_workspace: trust_workspace belongs at the top"},
		{"model = 'x'\n" + minimal, "", ":1: unknown key model: model belongs under [defaults]"},
		{minimal + "dirs = '~/x'", "", ":4: personas.pm.dirs must be a list"},
		{minimal + "dirs = [1]", "", ":4: personas.pm.dirs.0 must be text"},
		{minimal + "env = { A = 1 }", "", ":4: personas.pm.env.A must be text in quotes"},
		{"trust_workspace = 'yes'\n" + minimal, "", ":1: trust_workspace must be true or false"},
		{minimal + "env = { A = hunter2 }", "", "pantheon.toml:4: "},
		{minimal + "model = “x”", "", "curly quotes"},
		{minimal + "model =\u00a0'x'", "", "no-break"},
		{minimal + "harness = 'again'", "", "pantheon.toml:4: "},
		{"timezone = 'KST'\n" + minimal, "", `:1: timezone "KST" is unknown`},
		{minimal + "[defaults]\npermission_mode = 'acceptedits'", "", `:5: permission_mode "acceptedits" is unknown: the nearest valid value is "acceptEdits"`},
		{minimal + "agent = 'other'", "", `:4: agent "other" is unknown`},
		{minimal + job + job, "", `:9: pm's job "a": another job has that name`},
		{minimal + job + "[[personas.pm.jobs]]\nname = 'b'\nprompt = 'x'\nschedule = '0 0 30 2 *'", "", `:11: pm's job "b": schedule "0 0 30 2 *" can never fire`},
		{minimal + job + "shedule = ''", "", `:8: unknown key personas.pm.jobs.0.shedule: the nearest valid key is "schedule"`},
		{minimal + job + "prompt_file = 'x'", "", ":7: pm's job \"a\": give either a prompt or a prompt file"},
		{minimal + job + "missed = 'never'", "", `:8: pm's job "a": missed "never" is unknown`},
		{minimal + job + "runs_in = 'session'\nwhen = ['true']", "", ":9: pm's job \"a\": a job in the session cannot have when"},
		{minimal + job + "report_to = '#general'", "", `:8: pm's job "a": report_to "#general" is no place`},
		{minimal + "jobs = [\n{ name = 'a', prompt = 'x' }]", "", `:4: pm's job "a": schedule "": write five fields`},
		{minimal + "[personas.pm.jobs]", "", ":4: personas.pm.jobs must be a list of tables"},
		{minimal + "session_jobs = 'keep'", "", `:4: session_jobs "keep" is unknown`},
		{"heartbeat = '25:00'\n" + minimal, "", ":1: heartbeat is a time of day"},
		{minimal + "tools.policy = 'mine'", "", `:4: tools.policy "mine" is unknown`},
		{minimal + "tools.native = false", "", `:4: tools.native = false needs policy = "own"`},
		{minimal + "tools.read = ['get_*']", "", `:4: tools.read limits nothing without policy = "hybrid"`},
		{minimal + "tools.deny = ['Bash(rm']", "", `:4: tools.deny: "Bash(rm" names no tool`},
		{minimal + "require = ['notion']", "", ":4: unknown key personas.pm.require: require belongs under [personas.NAME.tools]"},
		{minimal + "memory_limit = '4'", "", `:4: memory_limit "4" is no size`},
		{minimal + "daily_turns = '5'", "", ":4: personas.pm.daily_turns must be a whole number"},
		{minimal + "approval_timeout = 'soon'", "", ":4: approval_timeout: "},
		{"ping_url = 'hunter2'\n" + minimal, "", ":1: ping_url must be an address"},
		{minimal + "conversation = 'threads'", "", `:4: conversation "threads" is unknown`},
		{minimal + "conversation = 'per-thread'\nsession_jobs = 'renew'", "", `:5: a session's jobs do not survive`},
		{"work_item_pattern = '\\QHAN'\n" + minimal, "", ":1: work_item_pattern must be a regular expression"},
		{"work_item_pattern = 'HAN-('\n" + minimal, "", ":1: work_item_pattern must be a regular expression"},
		{minimal + "[slack]\nowners = ['U1', 'xoxb-hunter2']", "", ":5: slack.owners takes ids, and entry 2 is none"},
		{minimal + "[telegram]\nguests = [1, true]", "", ":5: telegram.guests.1 must be an id"},
		{minimal + "[slack]\ndefault_persona = 'ops'", "", `:5: slack.default_persona is "ops", and there is no such persona`},
		{minimal + "[slack]\napi_url = 'slack.com'", "", ":5: slack.api_url must be an address"},
		{minimal + "owners = ['U1']", "", ":4: unknown key personas.pm.owners: owners belongs under [slack] or [telegram]"},
		{minimal + "auto_channels = ['#general']", "", `:4: auto_channels: "#general" is no channel`},
		{minimal + "channels = ['C0123']", "", `:4: "C0123" is none of Claude Code's channels`},
		{minimal + "[personas.PM]\nharness = 'x'", "", `:4: "PM" cannot name a persona`},
		{minimal + "[personas.ops]", "", ":4: ops needs a harness or a definition"},
		{minimal + "env.PANTHEON_HOME = '/'", "", ":4: PANTHEON_HOME cannot be set"},
		{"[personas.pm]\nharness = 'x'", "", ":1: pm has no workspace"},
		{"", "", "there is no [personas.NAME] table"},
		{minimal + "# caf\xe9", "", ":4: this is not UTF-8"},
		{minimal + strings.Repeat("#", 1<<20), "", "limit of 1 MiB"},
		{minimal + "secrets = ['NOTON']", "NOTION=hunter2", ":4: the secret NOTON is not in"},
		{minimal + "secrets = ['hunter2']", "", ":4: entry 1 of pm's secrets"},
		{minimal + "secrets = ['PM_BOT_TOKEN']", "PM_BOT_TOKEN=hunter2", ":4: PM_BOT_TOKEN is pm's chat token"},
		{minimal, "A=1\nhunter2\n", "secrets.env:2: expected NAME=value"},
		{minimal, "A=1\nB=\"hunter2\n", "secrets.env:2: expected NAME=value"},
		{minimal, "A=“hunter2”", "secrets.env:1: expected NAME=value"},
		{minimal, "A=hunter2\n\nA=2", "secrets.env:3: A is already set on line 1"},
		{two, "PM_TELEGRAM_TOKEN=hunter2\nOPS_TELEGRAM_TOKEN=hunter2", "secrets.env:2: pm and ops have the same chat token"},
		{two + "[defaults.env]\nTELEGRAM_STATE_DIR = '/s'", "", "pm and ops have the same TELEGRAM_STATE_DIR"},
	} {
		_, err := load(t, c.settings, c.secrets)
		require.ErrorAs(t, err, new(*config.Error), c.want)
		assert.Contains(t, err.Error(), c.want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestASettingThatAnAgentCannotHonourIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ agent, line, key string }{
		{"codex", "permission_mode = 'plan'", "permission_mode"},
		{"codex", "tools.mcp_config = 'a.json'", "tools.mcp_config"},
		{"codex", "tools.require = ['a']", "tools.require"},
		{"codex", "tools.policy = 'hybrid'", "tools.policy"},
		{"codex", "tools.deny = ['Bash']", "tools.deny"},
		{"codex", "conversation = 'per-thread'", "conversation"},
		{"codex", "jobs = [{ name = 'a', schedule = '@daily', prompt = 'x', runs_in = 'session' }]", "jobs.0.runs_in"},
		{"gemini", "tools.allow = ['mcp__a']", "tools.allow"},
		{"gemini", "approval_timeout = '1m'", "approval_timeout"},
		{"gemini", "env.GEMINI_CLI_HOME = '~'", "env.GEMINI_CLI_HOME"},
	} {
		_, err := load(t, minimal+"agent = '"+c.agent+"'\n"+c.line, "")
		require.ErrorContains(t, err, ":5: pm's agent "+c.agent+" cannot honour "+c.key+": ")
		_, err = load(t, minimal+c.line, "")
		require.NoError(t, err, c.line)
	}
}

func TestAnotherAgentInheritsNothingOfTheDefaultsProgram(t *testing.T) {
	c, err := load(t, minimal+"agent = 'codex'\ntools.require = []\n[defaults]\nmodel = 'sonnet'\ncommand = '/bin/claude'\ntools.require = ['a']", "")
	require.NoError(t, err)
	assert.Equal(t, "codex", c.Personas[0].Command)
	assert.Empty(t, c.Personas[0].Model)
}

func TestAHarnessMayBeSeveralFiles(t *testing.T) {
	c, err := load(t, `workspace = "/w"
[defaults]
harness = ["a.md", "", "/shared/b.md"]
[personas.many]
definition = "soul.md"
[personas.one]
harness = "one.md"
[personas.none]
harness = []
definition = "none.md"
`, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"/w/soul.md", "/w/a.md", "/shared/b.md"}, c.Personas[0].Markdown())
	assert.Equal(t, []string{"/w/one.md"}, c.Personas[1].Markdown())
	assert.Equal(t, []string{"/w/none.md"}, c.Personas[2].Markdown())

	for keys, want := range map[string]string{
		`harness = 1`:           ":5: personas.ops.harness must be text in quotes, or a list",
		`harness = ["a.md", 1]`: ":5: personas.ops.harness.1 must be text in quotes",
		`harness.file = "a.md"`: ":5: personas.ops.harness is not a table",
		`harness = []`:          "ops needs a harness or a definition",
	} {
		_, err := load(t, minimal+"[personas.ops]\n"+keys, "")
		assert.ErrorContains(t, err, want)
	}
}
