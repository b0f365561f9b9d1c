package harness_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"pantheon/harness"
)

type files map[string]string

func workspace(t *testing.T, texts files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "acme")
	for path, text := range texts {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	return dir
}

// pmWith returns what Survey finds of a persona pm whose harness has this text. In the text, ~ stands for a backtick.
func pmWith(t *testing.T, text string) harness.Found {
	t.Helper()
	return harness.Survey(workspace(t, files{".claude/skills/pm-channel.md": strings.ReplaceAll(text, "~", "`")}))[0]
}

func TestASkillsFolderIsAHarnessAlsoBehindALink(t *testing.T) {
	dir := workspace(t, files{".claude/skills/pm-channel/SKILL.md": "", ".claude/skills/pdf/SKILL.md": "", ".claude/skills/empty-channel/x.txt": "", "ops/skill.md": ""})
	require.NoError(t, os.Symlink(filepath.Join(dir, "ops"), filepath.Join(dir, ".claude/skills/ops-channel")))
	assert.Equal(t, []harness.Persona{
		{Name: "ops", Harness: ".claude/skills/ops-channel/skill.md"}, {Name: "pm", Harness: ".claude/skills/pm-channel/SKILL.md"},
	}, harness.Discover(dir))
}

func TestADefinitionWithALongerNameGoesToThePersonaThatItFitsBest(t *testing.T) {
	for want, definitions := range map[string]files{
		"myproject-pm.md": {"myproject-pm.md": "", "npm.md": "", "pm-helper.md": ""},
		"pm.md":           {"pm.md": "", "acme-pm.md": ""},
		"acme_pm.md":      {"acme_pm.md": "", "other-pm.md": ""},
		"planner.md":      {"planner.md": "---\nname: pm\n---\n", "acme-pm.md": ""},
		"named-pm.md":     {"named-pm.md": "", "acme-pm.md": ""},
		"":                {"one-pm.md": "", "two-pm.md": "", "x-senior-pm.md": ""},
	} {
		texts := files{".claude/skills/pm-channel.md": "See .claude/agents/named-pm.md.", ".claude/skills/senior-pm-channel.md": ""}
		for name, text := range definitions {
			texts[".claude/agents/"+name] = text
		}
		for _, p := range harness.Survey(workspace(t, texts)) {
			if p.Name != "pm" {
				continue
			}
			assert.Equal(t, want, strings.TrimPrefix(p.Definition, ".claude/agents/"))
			if want == "" {
				assert.Contains(t, fmt.Sprint(p.Notes), "could be .claude/agents/one-pm.md or .claude/agents/two-pm.md, so")
			}
		}
	}
}

func TestDisplayNames(t *testing.T) {
	for text, want := range map[string]string{
		"---\ndisplay_name: 기획 비서\n---\n# Other (PM)":    "기획 비서",
		"---\nname: 미나\ndescription: a: b\n---\n":        "미나",
		"# PM (Project Manager)":                         "Project Manager",
		"# PM — 기획 비서":                                   "기획 비서",
		norm.NFD.String("\ufeff# 🗂️ 미나 채널 하네스\r\n"):      "미나",
		"미나 (pm)\n===":                                   "미나",
		"# PM\n## Identity\n- **Name:** Mina":            "Mina",
		"# PM\n## 정체성\n너는 **미나**다.":                      "미나",
		"You are Mina, a planner.":                       "Mina",
		"---\nname: pm-channel\n---\n# PM Channel":       "",
		"---\nname: Myproject-PM\n---\n":                 "",
		"# PM — Working agreements\nYou are a planner.":  "",
		"# PM — 운영 규칙\n당신은 비서입니다.":                       "",
		"# 일하는 방법":                                       "",
		"# PM\n## The owner\n- Name: Jiho":               "",
		"# PM (see the wiki)\nYou are **very** careful.": "",
	} {
		assert.Equal(t, want, pmWith(t, text).DisplayName, text)
	}
}

func TestCommandsAreReadHoweverTheyAreListed(t *testing.T) {
	for _, text := range []string{
		"## Commands\n| Command | Do |\n|---|---|\n| ~/today~ | Say: what is due |\n| ~/plan a|b~ | Propose steps |",
		"| # | 명령 | 인자 | 설명 |\n|-|-|-|-|\n| 1 | /today | | Say: what is due |\n| 2 | /plan | GOAL | Propose steps |",
		"## Commands\n\nCommand | Do\n--- | ---\n/today | Say: what is due\n/plan | Propose steps",
		"## 명령어\n- ~/today~, ~/t~ — Say: what is due\n- **/plan** <goal> [days]: Propose ~steps~",
		"## Commands\n- **/today:** Say: what is due\n- ~/plan GOAL~ Propose steps",
		"Slash commands:\r\n\r\n1. /Today - Say: what is due\r\n2. /plan 목표 → Propose steps\r\n3. /today - again",
		"## Commands\n~~~\n# daily\n/today    Say: what is due\n/plan GOAL\tPropose steps\n~~~",
		"## ~/today~\n\nSay: what is due\n\n## /plan <goal> – Propose steps\n",
		"## Commands\n### Daily\n•\u00a0/today: Say: what is due\n- /etc/hosts: a file\n<!-- - /old: gone -->\n- /plan\n  Propose steps\n" +
			"### Never run\n- /clear: forgets\n## Routes\n- /health: is it up",
	} {
		assert.Equal(t, "[{today Say: what is due} {plan Propose steps}]", fmt.Sprint(pmWith(t, text).Commands), text)
	}
	p := pmWith(t, "## Commands\n- /start: Greet\n- /오늘: 할 일\n- /bare\n- /long: "+strings.Repeat("가", 300))
	assert.Equal(t, "[{bare bare} {long "+strings.Repeat("가", 255)+"…}]", fmt.Sprint(p.Commands))
	assert.Equal(t, []string{"Telegram's menu cannot hold /start, /오늘."}, p.Notes)
	assert.Contains(t, fmt.Sprint(pmWith(t, "caf\xe9").Notes), "save the file as UTF-8")
}

func TestOpenClawWorkspaces(t *testing.T) {
	assert.Empty(t, harness.Survey(workspace(t, files{"AGENTS.md": "Run make.", "TOOLS.md": "", "MEMORY.md": ""})))
	for want, texts := range map[string]files{
		"assistant  [SOUL.md]":                       {"SOUL.md": "Be kind."},
		"assistant  [IDENTITY.md SOUL.md]":           {"SOUL.md": "", "IDENTITY.md": "- **Name:**\n  _(pick something you like)_\n- **Creature:**\n"},
		"assistant  [identity.md soul.md]":           {"soul.md": "", "identity.md": "- **Name:**\n- **Emoji:** 🦉\n"},
		"assistant 루나 [IDENTITY.md SOUL.md]":         {"SOUL.md": "", "IDENTITY.md": "- 이름: 루나"},
		"zoe-bell Zoë Bell [IDENTITY.md SOUL.md]":    {"SOUL.md": "", "IDENTITY.md": "- **Name**:\r\n  _Zoë Bell_ 🦞\r\n"},
		"mina Mina [AGENTS.md SOUL.md]":              {"SOUL.md": "You are Mina.", "AGENTS.md": "Read MEMORY.md.", "MEMORY.md": ""},
		"assistant  [AGENTS.md MEMORY.md SOUL.md]":   {"SOUL.md": "", "AGENTS.md": "", "MEMORY.md": ""},
		"assistant  [AGENTS.md IDENTITY.md USER.md]": {"AGENTS.md": "", "IDENTITY.md": "", "USER.md": "Name: Jiho"},
	} {
		found := harness.Survey(workspace(t, texts))
		require.Len(t, found, 1, want)
		assert.Equal(t, want, fmt.Sprint(found[0].Name, " ", found[0].DisplayName, " ", found[0].Files()))
	}
}

func TestTheChecklistsJobRunsOnlyWhenThereIsATask(t *testing.T) {
	for text, hasTask := range map[string]bool{
		"": false,
		"\ufeff# HEARTBEAT.md\r\n\r\n- [ ]\r\n* \r\n<!-- later -->\r\n": false,
		"#\u00a0Tasks\n-\u00a0[\u00a0]\n---\n":                          false,
		"- #ops needs a summary":                                        true,
		"```markdown\n# Add tasks below\n```":                           false,
		"# HEARTBEAT.md\n- [ ] Check the mail":                          true,
		"메일확인":                                                          true,
		"#1 Check the mail":                                             true,
	} {
		dir := workspace(t, files{"SOUL.md": "", "HEARTBEAT.md": text})
		p := harness.Survey(dir)[0]
		assert.Equal(t, hasTask, len(p.Notes) == 0, text)
		when := harness.ChecklistJob(p.Checklist).When
		for _, locale := range []string{"C", "C.UTF-8"} {
			command := exec.CommandContext(t.Context(), when[0], when[1:]...)
			command.Dir = dir
			command.Env = []string{"LC_ALL=" + locale}
			output, _ := command.CombinedOutput() // the status is checked below
			assert.Empty(t, string(output))
			wantStatus := 1
			if hasTask {
				wantStatus = 0
			}
			assert.Equal(t, wantStatus, command.ProcessState.ExitCode(), text)
		}
	}
}
