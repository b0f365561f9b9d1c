package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/testkit/fakechat"
)

func TestTwoTelegramBotsAnswerThoughOneIsBusyAndOneIsKilled(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm", "notes")
	telegram.storeTokens()
	const queues = `while_busy = "queue"`
	w.configure(telegram.table(), w.persona("pm", queues), w.persona("notes", queues), jobTable("pm", "morning", "0 0 1 1 *", `prompt = "SAY good morning"`))
	w.ok("up")
	telegram.awaitConnected("pm", "notes")

	first := telegram.dm("pm", "AWAIT busy", "SAY pm 1")
	telegram.dm("notes", "AWAIT crash", "SAY notes 1")
	w.awaitTurn("AWAIT busy")
	w.awaitTurn("AWAIT crash")
	w.await("pm is typing", func() bool {
		return len(telegram.Signs(telegram.Direct(telegram.owner, telegram.bots["pm"]), first)) > 0
	})
	w.kill(w.status("notes").PID)
	w.open("crash")
	telegram.dm("pm", "SAY pm 2")
	telegram.dm("notes", "SAY notes 2")
	telegram.awaitPost("notes 2")
	w.open("busy")
	telegram.awaitPost("pm 2")
	w.ok("jobs", "run", "pm", "morning")
	telegram.awaitPost("good morning")

	var got []string
	for _, post := range telegram.Posts() {
		assert.Equal(t, telegram.Direct(telegram.owner, telegram.bots[post.Bot]), post.Channel)
		if !strings.Contains(post.Text, "is waiting because") {
			got = append(got, post.Bot+": "+post.Text)
		}
	}
	assert.Equal(t, []string{"notes: notes 1", "notes: notes 2", "pm: pm 1", "pm: pm 2", "pm: Job: morning\n\ngood morning"}, got)

	// A persona reads an attachment without asking.
	w.when("a document", func(turn scripted.Turn) scripted.Reply {
		if len(turn.Results) > 0 {
			return scripted.Reply{Text: turn.Results[0]}
		}
		path := regexp.MustCompile(`Attached: (\S+)`).FindStringSubmatch(turn.Prompt)[1]
		return scripted.Reply{Tool: "Read", Input: json.RawMessage(fmt.Sprintf(`{"file_path":%q}`, path))}
	})
	telegram.Say(fakechat.Saying{User: telegram.owner, Channel: telegram.Direct(telegram.owner, telegram.bots["notes"]), Text: "a document",
		Files: []fakechat.File{{Name: "회의록.txt", Type: "text/plain", Content: []byte("the minutes")}}})
	telegram.awaitPost("the minutes")
}

func TestAPersonaOnChannelsKeepsThePluginAndOneWithABotDoesNot(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("held", "stays")
	w.write(w.Home.Secrets(), "HELD_TELEGRAM_TOKEN="+telegram.bots["held"].Token)
	const channels = `channels = ["plugin:telegram@claude-plugins-official"]`
	tables := []string{telegram.table(), w.persona("held"), w.persona("stays", channels)}
	w.configure(tables...)
	w.ok("up")
	launch := func(name string) (args, env []string) {
		agent := &process.Process{Pid: int32(w.status(name).PID)}
		args, _ = agent.CmdlineSlice()
		env, _ = agent.Environ()
		return args, env
	}
	const off = `"telegram@claude-plugins-official": false`
	args, env := launch("stays")
	state := w.Home.Persona("stays").Path("telegram")
	assert.Contains(t, strings.Join(args, " "), "--channels plugin:telegram@claude-plugins-official --")
	assert.Contains(t, env, "TELEGRAM_STATE_DIR="+state)
	assert.NotContains(t, w.read(w.Home.Persona("stays").Path("settings-mod.json")), off)
	args, _ = launch("held")
	assert.NotContains(t, args, "--channels")
	assert.Contains(t, w.read(w.Home.Persona("held").Path("settings-mod.json")), off)
	assert.Contains(t, w.ok("status"), "until the plugin has its token")

	// The plugin's own set-up writes its token while the session runs.
	pid := w.status("stays").PID
	w.write(filepath.Join(state, ".env"), "TELEGRAM_BOT_TOKEN="+telegram.bots["stays"].Token+"\n")
	telegram.dm("stays", "for the plugin")
	w.ok("post", "--as", "stays", "telegram", "an alert")
	assert.Equal(t, "stays", telegram.awaitPost("an alert").Bot)
	assert.Equal(t, chat.SendOnly, w.status("stays").Chats[0].State)
	assert.Equal(t, pid, w.status("stays").PID)
	assert.False(t, slices.ContainsFunc(telegram.Calls(), func(call fakechat.Call) bool { return call.Bot == "stays" && call.Method == "getUpdates" }))
	assert.Empty(t, telegram.menuOf("stays"), "the menu is the plugin's")

	w.configure(append(tables, w.persona("twin", channels, fmt.Sprintf("env = { TELEGRAM_STATE_DIR = %q }", state+"/")))...)
	refused := w.run("up")
	require.Equal(t, 2, refused.status)
	assert.Contains(t, refused.stderr, "stays and twin have the same TELEGRAM_STATE_DIR")
}
