package setup_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/harness"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/cli/setup"
	"pantheon/internal/config"
	"pantheon/internal/home"
)

// fixture is a workspace, and a home that does not exist yet.
type fixture struct {
	t       *testing.T
	home    home.Home
	choices setup.Choices
	bridge  config.Variables // the variables of an earlier chat bridge, from which Init takes tokens
	said    strings.Builder
}

func newFixture(t *testing.T, files ...string) *fixture {
	f := &fixture{t: t, home: home.Home(filepath.Join(t.TempDir(), "home"))}
	f.choices = setup.Choices{Workspace: t.TempDir(), Trust: true, PermissionMode: config.DefaultPermissionMode}
	for _, file := range files {
		path := filepath.Join(f.choices.Workspace, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte("## Commands\n- /go: Go\n"), 0o600))
	}
	return f
}

// init runs Init with piped answers, or with --yes if there are none.
func (f *fixture) init(answers io.Reader) *config.Config {
	f.t.Helper()
	require.NoError(f.t, setup.Init(f.home, f.choices, f.bridge, setup.NewDialogue(answers, &f.said, answers == nil)), f.said.String())
	return f.settings()
}

func (f *fixture) settings() *config.Config {
	settings, err := config.Load(f.home.Config(), f.home.Secrets(), agents.Abilities())
	require.NoError(f.t, err)
	return settings
}

const (
	flatHarness = ".claude/skills/pm-channel.md"
	skill       = ".claude/skills/ops-channel/SKILL.md"
	subagent    = ".claude/agents/code-reviewer.md"
	longName    = ".claude/agents/myproject-pm.md"
)

func TestPipedAnswersKeepTheirPlaces(t *testing.T) {
	for _, test := range []struct {
		files    []string
		answers  string // to the questions about the personas and the starter files
		personas string
	}{
		{nil, "y\n", "[partner pm]"},
		{[]string{flatHarness, longName}, "\n\n", "[pm]"},
		{[]string{flatHarness, longName}, "y\ny\n", "[myproject-pm pm]"},
		{[]string{flatHarness, skill}, "y\n", "[pm ops]"},
		{[]string{skill, subagent}, "\n", "[ops]"},
		{[]string{skill, subagent}, "n\nn\n", "[ops]"},
		{[]string{"SOUL.md"}, "\n", "[assistant]"},
		{[]string{"SOUL.md"}, "y\n", "[partner pm assistant]"},
	} {
		settings := newFixture(t, test.files...).init(strings.NewReader(test.answers + "n\nplan\n\n"))
		assert.Equal(t, test.personas, fmt.Sprint(settings.Names()), test)
		assert.False(t, settings.Personas[0].TrustWorkspace, test)
		assert.Equal(t, "plan", settings.Personas[0].PermissionMode, test)
	}
}

func TestPreferencesAreAskedLastAndTheRestOfTheInputIsLeft(t *testing.T) {
	f := newFixture(t, flatHarness)
	answers := strings.NewReader("y\ny\n\n\n" + "n\nSeoul\nAsia/Seoul\ny\nSonnet\ny\n" + "for the next program\n")
	p := f.init(answers).Personas[0]
	assert.Equal(t, "Asia/Seoul sonnet [WebSearch]", fmt.Sprint(p.Timezone, " ", p.Model, " ", p.Tools.Allow))
	assert.Equal(t, len("for the next program\n"), answers.Len())
	assert.Contains(t, f.said.String(), `timezone "Seoul" is unknown`)
	for _, mode := range config.PermissionModes {
		assert.Regexp(t, `(?m)^  `+mode+` +\w+`, f.said.String())
	}
	assert.Regexp(t, "(?s)pantheon install.*pantheon up.*pantheon telegram setup pm.*\n$", f.said.String())
}

func TestAWrongFlagWritesNothing(t *testing.T) {
	for want, spoil := range map[string]func(*setup.Choices){
		`"KST" is unknown`:           func(c *setup.Choices) { c.Timezone = "KST" },
		`"the best" is not a model`:  func(c *setup.Choices) { c.Model = "the best" },
		`"PM" cannot name a persona`: func(c *setup.Choices) { c.Personas = []string{"PM"} },
	} {
		f := newFixture(t)
		spoil(&f.choices)
		require.ErrorContains(t, setup.Init(f.home, f.choices, nil, setup.NewDialogue(nil, io.Discard, true)), want)
		assert.NoFileExists(t, f.home.Config())
	}
}

func TestOnlyTheNamedPersonasAreTaken(t *testing.T) {
	f := newFixture(t, flatHarness, skill, subagent)
	f.choices.Personas = []string{"ops", "code-reviewer"}
	assert.Equal(t, []string{"code-reviewer", "ops"}, f.init(nil).Names())
}

func TestAWarningComesBeforeAHomeFolderIsTrusted(t *testing.T) {
	for below, warns := range map[string]bool{".": true, "user": true, "..": false} {
		f := newFixture(t, flatHarness, "user/file")
		link := filepath.Join(t.TempDir(), "link")
		require.NoError(t, os.Symlink(filepath.Join(f.choices.Workspace, below), link))
		t.Setenv("HOME", link)
		f.init(strings.NewReader("\n\n\n\n"))
		before, _, _ := strings.Cut(f.said.String(), "Trust ")
		assert.Equal(t, warns, strings.Contains(before, "whole home folder"), below)
	}
}

func TestTokensNameThePersonas(t *testing.T) {
	for _, test := range []struct {
		files  []string
		bridge config.Variables
		want   string
	}{
		{[]string{subagent}, config.Variables{"DEV_LEAD_BOT_TOKEN": "xoxb-1", "DEV_LEAD_APP_TOKEN": "xapp-1", "OLD_BOT_TOKEN": "xoxb-2"}, "dev-lead xoxb-1xapp-1;"},
		{nil, config.Variables{"SLACK_BOT_TOKEN_CTO": "xoxb-1", "cto_slack_app_token": "xapp-1", "GITHUB_APP_TOKEN": "ghs_1"}, "cto xoxb-1xapp-1;"},
		{nil, config.Variables{"REVIEW_BOT_BOT_TOKEN": "xoxb-1", "EMPTY_BOT_TOKEN": ""}, "review-bot xoxb-1;"},
		{nil, config.Variables{"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xapp-1", "TELEGRAM_TOKEN": "1:a"}, "assistant xoxb-1xapp-1 1:a;"},
		{[]string{subagent}, config.Variables{"TELEGRAM_BOT_TOKEN": "1:a"}, "code-reviewer 1:a;"},
		{[]string{flatHarness, skill}, config.Variables{"PM_BOT_TOKEN": "1:a", "SLACK_BOT_TOKEN": "xoxb-1"}, "ops;pm 1:a;"},
		{[]string{".claude/agents/dev_lead.md", subagent}, config.Variables{"DEV_LEAD_TELEGRAM_TOKEN": "1:a"}, "dev_lead 1:a;"},
	} {
		f := newFixture(t, test.files...)
		f.bridge = test.bridge
		var got string
		for _, p := range f.init(nil).Personas {
			got += p.Name
			for _, bot := range p.Bots {
				got += " " + bot.Token + bot.AppToken
			}
			got += ";"
		}
		assert.Equal(t, test.want, got)
		assert.NotRegexp(t, `xoxb-|xapp-|1:a`, f.said.String())
	}
}

func TestEachTokenThatIsLeftOutHasItsReason(t *testing.T) {
	f := newFixture(t, flatHarness, skill)
	f.bridge = config.Variables{"TELEGRAM_BOT_TOKEN_PM": "paste it here", "SLACK_BOT_TOKEN": "xoxb-1", "OLD_BOT_TOKEN": "xoxb-2"}
	f.init(nil)
	assert.Contains(t, f.said.String(), "TELEGRAM_BOT_TOKEN_PM: its value is no token")
	assert.Contains(t, f.said.String(), "SLACK_BOT_TOKEN: it does not say whose it is")
	assert.Contains(t, f.said.String(), "OLD_BOT_TOKEN: there is no persona old")
}

func TestAddFindsWhatInitFinds(t *testing.T) {
	f := newFixture(t, flatHarness, longName, skill, "SOUL.md", "AGENTS.md", "TOOLS.md", "HEARTBEAT.md")
	want := f.init(nil).Personas
	require.Len(t, want, 3)
	// Without a workspace at the top of the file, each added persona needs its own.
	first := fmt.Sprintf("[personas.first]\nharness = 'x.md'\nworkspace = %q\n", f.choices.Workspace)
	require.NoError(t, os.WriteFile(f.home.Config(), []byte("trust_workspace = true\n"+first), 0o600))
	for _, p := range want {
		require.NoError(t, setup.Add(f.home, harness.Found{Persona: harness.Persona{Name: p.Name}}, setup.NewDialogue(nil, io.Discard, true)))
	}
	assert.Equal(t, want, f.settings().Personas[1:])
}
