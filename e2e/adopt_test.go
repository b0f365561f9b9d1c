package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/store"
)

// adopt runs `init --yes` on a copy of a workspace from testdata.
func (w *world) adopt(workspace string, flags ...string) {
	w.t.Helper()
	require.NoError(w.t, os.CopyFS(w.Project, os.DirFS(filepath.Join("testdata", "workspaces", workspace))))
	w.installClaude()
	w.ok(append([]string{"init", "--yes"}, flags...)...)
}

// addChat adds a fake chat's address and people to the configuration that init wrote.
func (w *world) addChat(r *room) { w.write(w.Home.Config(), w.read(w.Home.Config())+r.table()) }

func TestInitAdoptsSkillsAndLeavesTheSubagent(t *testing.T) {
	w := newWorld(t)
	w.adopt("skills", "--model", "claude-haiku-4-5", "--timezone", "Asia/Seoul", "--web-search")
	require.Equal(t, []string{"pm", "sullivan"}, w.settings().Names())
	w.ok("up")
	assert.Equal(t, "안녕", w.ask("설리번", "SAY 안녕"))
	first := w.awaitTurn("Read " + filepath.Join(w.Project, ".claude/skills/pm-channel/SKILL.md"))
	assert.Equal(t, "claude-haiku-4-5", first.Model)
	assert.Contains(t, first.Turn().Prompt, " KST]")
	searched := w.send("pm", `TOOL WebSearch {"query":"public holidays"}`)
	assert.Equal(t, "answered", w.awaitEnd(searched).State, "nobody had to approve the search")
}

func TestInitAdoptsALongerNameAndTheCommands(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	w.adopt("long-names")
	require.Equal(t, []string{"pm"}, w.settings().Names())
	telegram.storeTokens()
	w.addChat(telegram)
	w.ok("up")
	telegram.awaitConnected("pm")
	telegram.dm("pm", "SAY adopted")
	telegram.awaitPost("adopted")
	assert.Equal(t, "기획 비서", w.status("pm").DisplayName)
	w.awaitTurn(filepath.Join(w.Project, ".claude/agents/myproject-pm.md"))
	w.await("the menu has the harness's commands", func() bool { return telegram.menuOf("pm") == "status week stop cancel pantheon" })
}

func TestInitMakesThePersonasThatTheTokensName(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("cto", "dev-lead")
	cto := slack.bots["cto"]
	lead := slack.bots["dev-lead"]
	bridge := w.write(filepath.Join(t.TempDir(), "bridge.env"), fmt.Sprintf(
		"CTO_BOT_TOKEN=%s\nCTO_APP_TOKEN=%s\nDEV_LEAD_BOT_TOKEN=%s\nDEV_LEAD_APP_TOKEN=%s\n", cto.Token, cto.AppToken, lead.Token, lead.AppToken))
	w.adopt("bridge", "--env", bridge)
	require.Equal(t, []string{"cto", "dev-lead"}, w.settings().Names())
	w.addChat(slack)
	w.ok("up")
	for name := range slack.bots {
		slack.awaitConnected(name)
		slack.dm(name, "SAY here is "+name)
		assert.Equal(t, name, slack.awaitPost("here is "+name).Bot)
	}
	w.awaitTurn(filepath.Join(w.Project, ".claude/agents/myproject-cto.md"))
}

func TestInitAdoptsAnOpenClawWorkspace(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("luna")
	w.adopt("openclaw")
	require.Equal(t, []string{"luna"}, w.settings().Names())
	telegram.storeTokens()
	w.addChat(telegram)
	checklist := filepath.Join(w.Project, "HEARTBEAT.md")
	w.when("Read HEARTBEAT.md", func(scripted.Turn) scripted.Reply {
		if strings.Contains(w.read(checklist), "rent") {
			return scripted.Reply{Text: "The rent is due."}
		}
		return scripted.Reply{Text: "HEARTBEAT_OK"}
	})
	w.ok("up")
	telegram.awaitConnected("luna")
	telegram.dm("luna", "SAY hoot")
	telegram.awaitPost("hoot")
	prompt := w.awaitTurn("SOUL.md").Turn().Prompt
	for _, file := range []string{"AGENTS.md", "IDENTITY.md", "USER.md", "TOOLS.md"} {
		assert.Contains(t, prompt, filepath.Join(w.Project, file))
	}
	assert.Empty(t, w.ask("luna", "SAY NO_REPLY"))

	w.write(w.Home.Config(), strings.Replace(w.read(w.Home.Config()), "@every 30m", "@every 1s", 1))
	awaitRun := func(outcome message.State) {
		w.await("a run is "+string(outcome), func() bool {
			runs := decode[[]store.Run](w, w.ok("jobs", "history", "luna", "heartbeat", "--json"))
			return slices.ContainsFunc(runs, func(run store.Run) bool { return run.Outcome == outcome })
		})
	}
	awaitRun(store.Skipped)
	assert.Empty(t, w.turns("Read HEARTBEAT.md"), "an empty checklist costs no turn")
	w.write(checklist, "- Check the mail\n")
	awaitRun(message.Answered)
	w.write(checklist, "- Check the rent\n")
	telegram.awaitPost("The rent is due.")
	assert.Empty(t, telegram.posts("HEARTBEAT_OK"))
}
