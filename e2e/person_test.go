package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/persona"
)

func TestASubagentsRequestWaitsForAnOwnerWhileMessagesPass(t *testing.T) {
	w := start(t, "pm")
	marker := filepath.Join(w.Root, "approved")
	id := w.send("pm", subagent("RUN touch "+marker), "SAY started")
	request := w.awaitRequest()
	assert.Equal(t, "1", w.ask("pm", "SAY 1"))
	assert.NoFileExists(t, marker)
	w.ok("approve", request.ID)
	w.awaitFollowUp(id)
	assert.FileExists(t, marker)
}

func TestADraftOverAStashHoldsWithAWarning(t *testing.T) {
	w := newKeysWorld(t).start("pm")
	w.leaveDraftOverStash("pm")
	id := w.send("pm", "SAY at last")
	w.awaitWarning("pm", "draft")

	w.keys("pm", "C-u")
	assert.Equal(t, "at last", w.awaitEnd(id).Reply)
	w.awaitScreen("pm", "❯\u00a0first draft")
	assert.Empty(t, w.turns(" draft"))
}

func TestAnAbandonedModeIsLeft(t *testing.T) {
	w := newKeysWorld(t).start("copy", "shell", "transcript", "panel", "search")
	w.ok("tmux", "copy-mode", "-t", "copy")
	w.keys("shell", "-l", "!")
	w.keys("transcript", "C-o")
	w.keys("search", "C-r")
	w.typeLine("panel", "/help")
	ids := map[string]string{}
	for _, name := range []string{"copy", "shell", "transcript", "panel", "search"} {
		w.awaitHold(name, persona.HoldMode)
		ids[name] = w.send(name, "touch ran-in-a-shell;", "SAY out of "+name)
	}
	for name, id := range ids {
		assert.Equal(t, "out of "+name, w.awaitEnd(id).Reply)
		assert.Len(t, w.turns(id), 1)
	}
	assert.NoFileExists(t, filepath.Join(w.Project, "ran-in-a-shell"))
}

func TestAttachFromInsideAnotherTmux(t *testing.T) {
	w := newKeysWorld(t)
	w.configure(w.persona("pm", `display_name = "기획 #[bold]#S;"`))
	_, plain, _ := strings.Cut(w.ok("up"), ", or: ")
	outer := w.outerTmux
	defer outer("kill-server")
	shows := func(text string) {
		w.await("the attached terminal shows "+text, func() bool { return strings.Contains(outer("capture-pane", "-p"), text) })
	}

	outer("new-session", "-d", "-x", "100", "-y", "30", w.Pantheon, "attach", "pm")
	shows("기획 #[bold]#S; (pm) · idle · 0 queued")
	shows("Ctrl+b d")
	pid := w.status("pm").PID
	outer("send-keys", "C-z")
	outer("send-keys", "-l", "SAY typed here")
	shows("❯\u00a0SAY typed here")
	w.awaitHold("pm", persona.HoldDraft)
	id := w.send("pm", "SAY sent")
	shows("1 queued")
	outer("send-keys", "Enter")
	shows("● typed here")
	assert.Equal(t, "sent", w.awaitEnd(id).Reply)
	assert.Equal(t, pid, w.status("pm").PID)

	w.ok("tmux", "split-window", "-t", "pm", "true", ";", "rename-session", "-t", "pm", "other")
	assert.Contains(t, w.ok("peek", "pm"), "● sent")
	w.ok("restart", "pm")
	shows("idle · 0 queued")
	assert.Equal(t, "pm", w.ok("tmux", "list-panes", "-a", "-F", "#S"))
	outer("send-keys", "C-b", "d")
	w.await("the client has left", func() bool { return outer("list-sessions") == "" })

	w.await("the printed command attaches", func() bool {
		outer("new-session", "-d", "-s", "plain", "env -u TMUX "+plain)
		return strings.Contains(outer("capture-pane", "-p"), "(pm) · idle")
	})
}

func TestOtherRenderersAndNarrowPanes(t *testing.T) {
	w := newKeysWorld(t)
	w.write(filepath.Join(w.User, ".claude.json"), `{"hasCompletedOnboarding":true,"editorMode":"vim","theme":"light-ansi"}`)
	w.configure(w.persona("classic", `env = { CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN = "1" }`), w.persona("narrow"))
	w.ok("up")
	w.ok("tmux", "resize-window", "-t", "narrow", "-x", "40", "-y", "16")
	for _, name := range []string{"classic", "narrow"} {
		assert.Equal(t, "short", w.ask(name, "SAY short"))
		wrapped := strings.Repeat("한글 word ", 60) + "end"
		assert.Equal(t, wrapped, w.ask(name, "SAY "+wrapped))
		id := w.send(name, "AWAIT never")
		w.awaitTurn(id)
		w.ok("interrupt", name)
		assert.Equal(t, "again", w.ask(name, "SAY again"))
		w.keys(name, "Escape")
		w.await("vim's normal mode is on", func() bool { return !strings.Contains(w.ok("peek", name), "INSERT") })
		id = w.send(name, "AWAIT never")
		w.awaitTurn(id)
		w.ok("interrupt", name)
		assert.Equal(t, "again", w.ask(name, "SAY again"))
	}
}

func TestWhatAPersonLeavesIsNotTakenForPantheons(t *testing.T) {
	w := newKeysWorld(t).start("blank", "pasted")
	w.keys("blank", "Space")
	// This shows as a count of lines, just as the message below does.
	w.ok("tmux", "set-buffer", "a\nb\nc\nd\ne", ";", "paste-buffer", "-p", "-r", "-t", "pasted")
	w.awaitHold("blank", persona.HoldDraft)
	w.awaitHold("pasted", persona.HoldDraft)
	blank := w.send("blank", "SAY through")
	pasted := w.send("pasted", "AWAIT never", "two", "three")
	assert.Equal(t, "through", w.awaitEnd(blank).Reply)

	w.awaitTurn(pasted)
	w.ok("interrupt", "pasted")
	assert.Equal(t, "next", w.ask("pasted", "SAY next"))
	w.awaitScreen("pasted", "❯\u00a0[Pasted text #1 +4 lines]")
}

func TestQuittingTheAgentDoesNotRunTheMessageAgain(t *testing.T) {
	w := start(t, "pm")
	pid := w.status("pm").PID
	id := w.send("pm", "AWAIT never")
	w.awaitTurn(id)
	w.await("the agent has quit", func() bool {
		w.keys("pm", "C-c", "C-c") // only a quick second press quits
		return w.status("pm").PID != pid
	})
	assert.Equal(t, "interrupted", w.awaitEnd(id).State)
	assert.Equal(t, "back", w.ask("pm", "SAY back"))
	assert.Len(t, w.turns(id), 1)
}
