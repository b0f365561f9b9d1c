package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/persona"
)

func TestInitAdoptsAProjectAndUpStartsIt(t *testing.T) {
	w := newWorld(t)
	sullivan := w.write(filepath.Join(w.Project, ".claude/skills/sullivan-channel.md"), "Be Sullivan.")
	pm := w.write(filepath.Join(w.Project, ".claude/skills/pm-channel.md"), "Be pm.")
	definition := w.write(filepath.Join(w.Project, ".claude/agents/pm.md"), "\ufeff---\r\ndescription: Plans \"the\" week: all of it\r\n---\r\n")
	w.write(filepath.Join(w.Project, ".claude/agents/reviewer.md"), "A subagent.")
	w.ok("init", "--yes")

	// The real agent is found on PATH, and aimed at the scripted model.
	require.NoError(t, os.Mkdir(filepath.Join(w.Root, "bin"), 0o700))
	require.NoError(t, os.Symlink(w.Claude, filepath.Join(w.Root, "bin", "claude")))
	w.putOnPath()
	text := w.read(w.Home.Config()) + "\n[defaults.env]\n"
	for name, value := range w.AgentEnv() {
		text += name + " = '" + value + "'\n"
	}
	w.write(w.Home.Config(), text)

	assert.Contains(t, w.ok("up"), "tmux -S "+w.Home.TmuxSocket()+" attach -t pm")
	assert.Equal(t, "pm\nsullivan", w.ok("tmux", "list-sessions", "-F", "#S"))
	assert.Len(t, w.turns("Read "+sullivan+" and follow the instructions"), 1)
	assert.Contains(t, w.awaitTurn("Read "+pm).Turn().Prompt, definition)
	assert.Contains(t, w.awaitTurn("Read "+sullivan).System.String(), `pm: Plans "the" week: all of it`)
	for path, mode := range map[string]os.FileMode{string(w.Home): 0o700, w.Home.Secrets(): 0o600, w.Home.ControlSocket(): 0o600, w.Home.Database(): 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), path)
	}

	assert.Contains(t, w.run("init", "--yes").stderr, "pantheon add reviewer")
	assert.Equal(t, text, w.read(w.Home.Config()))
	pid := w.status("pm").PID
	w.ok("add", "reviewer")
	assert.Equal(t, "added", w.ask("reviewer", "SAY added"))
	assert.Equal(t, pid, w.status("pm").PID)
}

func TestInitAsksAndWritesStarters(t *testing.T) {
	w := newWorld(t)
	project := filepath.Join(w.Root, "새 'project'")
	cut := w.runWith("y\n", "init", project)
	assert.Equal(t, 2, cut.status)
	assert.Contains(t, cut.stderr, "--yes")
	assert.NoFileExists(t, w.Home.Config())
	assert.NoDirExists(t, project)

	asked := w.runWith("\nn\nsometimes\nplan\n/no/such/folder\n'"+w.User+"'\n\n", "init", project)
	require.Zero(t, asked.status, asked.stderr)
	settings := w.settings()
	assert.Equal(t, []string{"partner", "pm"}, settings.Names())
	for _, p := range settings.Personas {
		assert.Equal(t, project, p.Workspace)
		assert.False(t, p.TrustWorkspace)
		assert.Equal(t, "plan", p.PermissionMode)
		assert.Equal(t, []string{w.User}, p.Dirs)
		assert.Contains(t, w.read(p.Definition), p.Description)
		assert.Regexp(t, `(?s)## Identity.*## Tone.*## Commands.*## Role boundaries`, w.read(p.Harness))
	}

	w.ok("add", "ops", "--display-name", "운영")
	added, err := w.settings().Persona("ops")
	require.NoError(t, err)
	assert.Equal(t, "운영", added.DisplayName)
	assert.Contains(t, w.read(added.Harness), "You are ops")
}

func TestEditsApplyWhenThePersonaIsIdle(t *testing.T) {
	w := start(t, "pm", "ops")
	pm := w.status("pm")
	ops := w.status("ops")

	w.configure(w.persona("pm", `modell = "sonnet"`), w.persona("ops"))
	assert.Regexp(t, `pantheon.toml:\d+: unknown key personas.pm.modell: the nearest valid key is "model"`, w.awaitWarning("pm", "config"))
	assert.Equal(t, 2, w.run("up").status)
	assert.Equal(t, "last good", w.ask("pm", "SAY last good"))

	running := w.send("pm", "AWAIT work", "SAY undisturbed")
	w.awaitTurn(running)
	next := w.send("pm", "SAY with the new model")
	w.configure(w.persona("pm", `model = "claude-haiku-4-5"`), w.persona("ops", `description = "Only words"`))
	w.awaitWarning("pm", "restart_pending")
	w.open("work")
	assert.Equal(t, "undisturbed", w.awaitEnd(running).Reply)
	assert.Equal(t, "claude-haiku-4-5", w.awaitTurn(next).Model)
	assert.Equal(t, pm.Conversation, w.awaitTurn(next).Conversation)
	assert.Empty(t, w.status("pm").Warnings)
	assert.Equal(t, ops.PID, w.status("ops").PID)

	running = w.send("ops", "AWAIT last", "SAY my last word")
	w.awaitTurn(running)
	queued := w.send("ops", "SAY back again")
	w.configure(w.persona("pm", `model = "claude-haiku-4-5"`))
	w.ok("up")
	w.open("last")
	assert.Equal(t, "my last word", w.awaitEnd(running).Reply)
	w.await("ops is gone", func() bool { return w.ok("tmux", "list-sessions", "-F", "#S") == "pm" })
	assert.Equal(t, 1, w.countProcesses(w.Claude))

	assert.Equal(t, "queued", w.message(queued).State)
	w.configure(w.persona("pm", `model = "claude-haiku-4-5"`), w.persona("ops"))
	assert.Equal(t, "back again", w.awaitEnd(queued).Reply)
}

func TestDownAndRestart(t *testing.T) {
	w := start(t, "pm", "ops")
	w.remembered("pm", "from before")
	running := w.send("pm", "AWAIT never")
	w.awaitTurn(running)
	queued := w.send("pm", "SAY kept")
	w.ok("down", "pm")
	assert.Contains(t, w.message(running).Reason, "pantheon down")
	assert.Equal(t, "interrupted", w.message(running).State)
	assert.Contains(t, w.run("send", "pm", "hello").stderr, "pm is stopped")

	w.ok("down")
	assert.Empty(t, w.commandLines())
	assert.Equal(t, 2, w.status("pm").Queued)
	assert.Contains(t, w.run("send", "pm", "hello").stderr, "pantheon up")
	w.ok("up", "ops")
	assert.Equal(t, persona.StatusStopped, w.status("pm").State)
	w.ok("up")
	assert.Equal(t, "kept", w.awaitEnd(queued).Reply)
	assert.Contains(t, w.awaitTurn(queued).Text(), "from before")

	running = w.send("pm", "AWAIT never")
	w.awaitTurn(running)
	w.ok("restart", "pm", "--fresh")
	assert.Contains(t, w.message(running).Reason, "restarted")
	assert.NotContains(t, w.awaitTurn(w.send("pm", "hello")).Text(), "from before")
	assert.Regexp(t, `(?s)queued.*submitted.*started.*answered.*Reply:\nkept`, w.ok("messages", queued))
	assert.NotContains(t, w.ok("logs", "pm"), "persona=ops")
	assert.Contains(t, w.ok("logs", "pm"), queued)
}

func TestDownFromInsideAPaneLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.usersSettings(`{"permissions":{"allow":["Bash(pantheon down)"]}}`)
	w.configure(w.persona("pm"), w.persona("ops"))
	w.ok("up")
	assert.Contains(t, w.run("send", "pm", "RUN pantheon down", "--wait").stderr, "interrupted")
	w.awaitNoProcess()
}

func TestWrongCallsAreRefusedWithTheirCause(t *testing.T) {
	w := newWorld(t)
	refused := func(cause, input string, args ...string) {
		t.Helper()
		r := w.runWith(input, args...)
		assert.Equal(t, 2, r.status, args)
		assert.Contains(t, r.stderr, cause)
		assert.Empty(t, r.stdout)
	}
	refused("pantheon init", "", "up")
	w.configure(w.persona("pm"), w.persona("ops"))
	w.write(w.Home.Secrets(), "PM_BOT_TOKEN=same\nOPS_BOT_TOKEN=same\n")
	refused("secrets.env:2: pm and ops have the same chat token", "", "up")

	w.write(w.Home.Secrets(), "")
	w.configure("[personas.pm]\nharness = 'gone.md'\n")
	w.run("up")
	refused("unknown command", "", "stats")
	refused("unknown flag", "", "status", "--jsno")
	refused("Usage: pantheon send", "", "send", "pm")
	refused("the personas are pm", "", "send", "nobody", "hello")
	refused("the personas are pm", "", "restart", "../pm")
	refused("the personas are pm", "", "peek", "nobody")
	refused("empty", " \n", "send", "pm", "-")
	refused("1 MiB", strings.Repeat("x", 1<<20+1), "send", "pm", "-")
	refused("not UTF-8", "caf\xe9", "send", "pm", "-")
	refused("sender's name", "", "send", "pm", "hello", "--from", "x (owner) |")
	refused("no message", "", "messages", "nope")
	refused("cannot name a persona", "", "add", "Big Name")
	refused("already", "", "add", "pm")
	assert.Empty(t, w.messages())
	assert.Zero(t, w.runWith(strings.Repeat("\x01", 1<<20), "send", "pm", "-").status)
	assert.Contains(t, w.ok("version"), "pantheon ")
}

func TestDemo(t *testing.T) {
	w := newWorld(t)
	out := w.ok("demo", "--claude", w.Claude)
	for _, text := range []string{"The model is scripted", "I asked pm, who says: Noted", "kill -9", "You said: Please have pm"} {
		assert.Contains(t, out, text)
	}
	left, err := os.ReadDir(filepath.Join(w.Root, "tmp"))
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.NoFileExists(t, w.Home.Database())
}

// The demo and the self-test give Claude Code the same variables as this test does.
func TestClaudeCodeOnTheScriptedModelDoesNotRunSSH(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.Root, "bin", "ssh"), "#!/bin/sh\necho \"$@\" >> ~/ssh-calls\nexit 255\n")
	w.putOnPath()
	w.start("pm")
	w.await("Claude Code has dealt with its marketplace", func() bool {
		return strings.Contains(w.read(filepath.Join(w.User, ".claude.json")), "officialMarketplaceAutoInstallAttempted")
	})
	assert.Empty(t, w.read(filepath.Join(w.User, "ssh-calls")))
}
