package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

// liveUnder makes a folder the user's HOME, with the workspace in it. The agents are installed there, and have no conversations.
func (w *world) liveUnder(name string) {
	w.t.Helper()
	user := filepath.Join(w.Root, name)
	require.NoError(w.t, os.MkdirAll(user, 0o700))
	for _, settings := range []string{".claude.json", ".codex/config.toml"} {
		if text := w.read(filepath.Join(w.User, settings)); text != "" {
			w.write(filepath.Join(user, settings), text)
		}
	}
	project := filepath.Join(user, "내 project")
	require.NoError(w.t, os.Rename(w.Project, project))
	require.NoError(w.t, os.RemoveAll(w.User))
	w.Env = append(slices.Clone(w.Env), "HOME="+user)
	w.User = user
	w.Project = project
	w.Home = home.Home(filepath.Join(user, ".pantheon"))
}

func newWorldToMove(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.liveUnder("kim")
	require.NoError(t, w.Home.Create())
	return w
}

// backupFolder returns a folder for backups that is outside every HOME.
func (w *world) backupFolder() string {
	dir := filepath.Join(w.Root, "repository")
	require.NoError(w.t, os.MkdirAll(dir, 0o700))
	return dir
}

// move makes a backup, takes the old HOME away, and returns what `restore` says under a new one.
func (w *world) move() string {
	w.t.Helper()
	backup := w.ok("backup", filepath.Join(w.backupFolder(), "backup"))
	w.ok("down")
	w.liveUnder("lee")
	restored := w.run("restore", backup)
	require.Zero(w.t, restored.status, restored.stderr)
	return restored.stderr
}

// saidBefore returns the model's own earlier answers in the request with this prompt. What memory recalls is not among them.
func (w *world) saidBefore(prompt string) (said string) {
	w.t.Helper()
	for _, entry := range w.awaitTurn(prompt).Messages {
		if entry.Role == "assistant" || entry.Role == "model" {
			said += entry.Content.String()
		}
	}
	return said
}

func TestARenamedPersonaIsRestoredElsewhereWithAllThatItHas(t *testing.T) {
	w := newWorldToMove(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(`default_persona = "pm"`), w.persona("pm", `conversation = "per-thread"`), w.persona("ops"))
	w.ok("up")
	slack.dm("pm", "SAY the walrus budget is approved")
	first := slack.awaitPost("walrus budget")
	w.ok("send", "pm", "aside\nSAY the thread has a pelican", "--thread", "birds", "--wait")
	w.ok("jobs", "add", "pm", "SAY the job has run", "--schedule", farOff(0), "--name", "digest")
	running := w.send("pm", "AWAIT renamed")
	w.awaitTurn("AWAIT renamed")
	queued := w.send("pm", "queued under the old name")
	othersTurn := w.send("ops", "AWAIT renamed", "by ops")
	w.awaitTurn("by ops")
	other := w.status("ops")

	w.ok("rename", "pm", "lead", "--timeout", "0")
	w.open("renamed")
	for _, id := range []string{running, queued, othersTurn} {
		assert.Equal(t, "answered", w.awaitEnd(id).State)
	}
	assert.Len(t, w.tries(othersTurn), 1)
	assert.Equal(t, other.PID, w.status("ops").PID)
	assert.Empty(t, w.status("lead").Warnings)

	w.write(filepath.Join(w.User, ".claude", ".credentials.json"), "{}")
	w.exec("git", "init", "--quiet", w.backupFolder())
	assert.NotContains(t, w.move(), "missing")
	assert.Empty(t, w.exec("git", "-C", w.backupFolder(), "status", "--porcelain"))
	assert.NoFileExists(t, filepath.Join(w.User, ".claude", ".credentials.json"))
	assert.Contains(t, w.run("restore", filepath.Join(w.backupFolder(), "backup")).stderr, "is in use")
	w.ok("up")

	slack.awaitConnected("lead")
	slack.Say(fakechat.Saying{User: slack.owner, Channel: first.Channel, Thread: first.Thread, Text: "again\nSAY answered in the new house"})
	assert.Equal(t, first.Channel, slack.awaitPost("in the new house").Channel)
	assert.Contains(t, w.saidBefore("in the new house"), "walrus budget")
	w.ok("send", "lead", "which bird was it", "--thread", "birds", "--wait")
	assert.Contains(t, w.saidBefore("which bird"), "pelican")
	assert.Contains(t, w.ok("memory", "search", "lead", "walrus"), "approved")
	assert.Contains(t, w.ok("jobs", "run", "lead", "digest", "--wait"), "the job has run")
	assert.Len(t, slack.posts("walrus budget"), 1)
}

func TestEachAgentsConversationSurvivesARenameAndAMove(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"codex", "gemini"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorldToMove(t)
			w.configure(w.personaOf(kind, "pm"))
			w.ok("up")
			w.ask("pm", "first", "SAY a walrus")
			w.ok("rename", "pm", "lead")
			w.ask("lead", "after the rename", "SAY a pelican")
			assert.Contains(t, w.saidBefore("after the rename"), "a walrus")

			assert.NotContains(t, w.move(), "lacks")
			w.personaOf(kind, "lead") // this signs in
			w.ok("up")
			w.ask("lead", "after the move")
			assert.Contains(t, w.saidBefore("after the move"), "a pelican")
		})
	}
}

func TestARenameByHandIsPointedOutAndCompleted(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	w.configure(telegram.table(), w.persona("pm"))
	w.ok("up")
	w.ask("pm", "first", "SAY a walrus")
	w.ok("jobs", "add", "pm", "report", "--schedule", farOff(0), "--name", "digest")

	w.write(w.Home.Config(), strings.Replace(w.read(w.Home.Config()), "personas.pm", "personas.lead", 1))
	w.ask("lead", "to a stranger")
	assert.Contains(t, w.awaitWarning("lead", "unclaimed"), "PM_TELEGRAM_TOKEN and 1 stored job")
	w.ok("rename", "pm", "lead")
	assert.Empty(t, warningOf(w.status("lead"), "unclaimed"))
	telegram.dm("pm", "SAY by the old bot")
	telegram.awaitPost("by the old bot")
	assert.Contains(t, w.saidBefore("by the old bot"), "a walrus")
	assert.Contains(t, w.ok("jobs"), "digest")
}

func TestRemoveAsksAndTellsTheSenders(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"), w.persona("ops"))
	w.ok("up")
	slack.dm("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	queued := w.send("pm", "queued")
	other := w.status("ops")
	for _, args := range [][]string{{"remove", "pm", "--yes"}, {"rename", "pm", "lead"}, {"restore", w.Root}} {
		assert.Contains(t, w.with(home.EnvPersona+"=ops").run(args...).stderr, "a persona cannot")
	}
	assert.Equal(t, 2, w.run("remove", "pm").status)
	declined := w.runWith("n\n", "remove", "pm")
	assert.Equal(t, 1, declined.status)
	assert.Contains(t, declined.stderr, "PM_BOT_TOKEN and PM_APP_TOKEN")
	assert.Equal(t, persona.StatusBusy, w.status("pm").State)

	require.Zero(t, w.runWith("y\n", "remove", "pm").status)
	slack.awaitPost("was removed")
	assert.Equal(t, "cancelled", w.message(queued).State)
	assert.Empty(t, w.read(w.Home.Secrets()))
	assert.NoDirExists(t, string(w.Home.Persona("pm")))
	assert.FileExists(t, filepath.Join(w.Project, "pm.md"))
	assert.Equal(t, "still here", w.ask("ops", "and you", "SAY still here"))
	assert.Equal(t, other.PID, w.status("ops").PID)
}

func TestTheNextCommandOrWatchdogFinishesARename(t *testing.T) {
	w := start(t, "pm")
	w.ask("pm", "first", "SAY a walrus")
	crashDuring := func(change home.Change) {
		holder, err := w.Home.Watchdog().Read()
		require.NoError(t, err)
		holder.Signal(syscall.SIGKILL)
		w.await("the watchdog has ended", func() bool { return !holder.Alive() })
		require.NoError(t, w.Home.PendingChange().Write(change))
	}
	crashDuring(home.Change{Persona: "pm", NewName: "lead"})
	w.ok("up", "lead")

	crashDuring(home.Change{Persona: "lead", NewName: "chief"})
	watchdog := w.later("watchdog")
	w.await("the watchdog has finished the rename", func() bool { return !w.Home.HasPendingChange() })
	w.await("the watchdog answers", func() bool { return w.watchdogPID() != 0 })
	w.ask("chief", "after two crashes")
	assert.Contains(t, w.saidBefore("after two crashes"), "a walrus")
	w.ok("down")
	assert.Zero(t, (<-watchdog).status)
}

func TestABackupOfEachReleaseIsRestored(t *testing.T) {
	t.Parallel()
	for _, old := range releases {
		t.Run(old.commit, func(t *testing.T) {
			w := newWorldToMove(t)
			w.Pantheon, w.Claude = old.programs(t)
			w.start("pm")
			w.ask("pm", "first", "SAY the walrus budget is approved")
			// The release records a transcript's path when it counts the tokens, and restore finds the old HOME by that path.
			w.await("the tokens are counted", func() bool { return w.status("pm").Usage.ContextTokens > 0 })
			w.ok("down", "pm")
			queued := w.send("pm", "SAY from the queue")
			backup := w.ok("backup", filepath.Join(w.backupFolder(), "backup"))
			w.ok("down")

			w.liveUnder("lee")
			w.Pantheon = pantheonBinary
			restored := w.run("restore", backup)
			require.Zero(t, restored.status, restored.stderr)
			assert.Contains(t, restored.stderr, "lacks pm's conversation")
			assert.NotContains(t, restored.stderr, "missing")
			w.ok("up")
			assert.Equal(t, "answered", w.awaitEnd(queued).State)
			assert.Contains(t, w.ok("memory", "search", "pm", "walrus"), "approved")
		})
	}
}
