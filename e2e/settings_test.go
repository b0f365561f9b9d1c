package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

// swappedKeys is a common choice of people who write long prompts.
const swappedKeys = `"enter": "chat:newline", "ctrl+s": "chat:submit"`

func (w *world) bindKeys(bindings string) string {
	return w.write(filepath.Join(w.User, ".claude", "keybindings.json"), `{"bindings": [{"context": "Chat", "bindings": {`+bindings+`}}]}`)
}

func TestReboundKeysNeverSendADraft(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"at the launch", "edited later", "created later"} {
		t.Run(when, func(t *testing.T) {
			w := newKeysWorld(t)
			switch when {
			case "at the launch":
				w.bindKeys(swappedKeys)
			case "edited later":
				w.bindKeys("")
			}
			w.configure(w.persona("pm"))
			w.ok("up")
			file := filepath.Join(w.User, ".claude", "keybindings.json")
			if when != "at the launch" {
				w.bindKeys(swappedKeys)
			}
			assert.Equal(t, "through", w.ask("pm", "SAY through"))

			w.leaveDraft("pm", "half a thought")
			id := w.send("pm", "SAY past the draft")
			assert.Contains(t, w.awaitWarning("pm", "key_bindings"), file)
			w.keys("pm", "C-u")
			assert.Equal(t, "past the draft", w.awaitEnd(id).Reply)
			assert.Empty(t, w.turns("half a thought"))
			assert.Zero(t, w.status("pm").Restarts)
		})
	}
}

func TestEveryActionFollowsTheUsersKeys(t *testing.T) {
	w := newKeysWorld(t)
	w.bindKeys(swappedKeys + `, "ctrl+q": "chat:stash", "escape": null, "ctrl+e": "chat:externalEditor", "ctrl+u": null`)
	w.configure(w.persona("pm"))
	w.ok("up")
	stopped := w.send("pm", "AWAIT never")
	w.awaitTurn(stopped)
	w.ok("interrupt", "pm")
	assert.Equal(t, "next", w.ask("pm", "SAY next"))
	assert.NotContains(t, w.awaitTurn("SAY next").Turn().Prompt, "AWAIT")

	w.leaveDraft("pm", "half a thought")
	assert.Equal(t, "past the draft", w.ask("pm", "SAY past the draft"))
	w.awaitScreen("pm", "❯\u00a0half a thought")
	assert.Empty(t, w.turns("half a thought"))
	assert.Zero(t, w.status("pm").Restarts)
}

func TestBindingsThatCannotBeReadHoldMessages(t *testing.T) {
	w := newKeysWorld(t).start("pm")
	file := w.bindKeys(`"enter": `)
	id := w.send("pm", "SAY mended")
	assert.Contains(t, w.awaitWarning("pm", "key_bindings"), file+" cannot be read")
	// No key submits both under these bindings and under those of the launch, so it takes a restart.
	w.bindKeys(`"enter": null, "ctrl+x enter": null, "ctrl+x ctrl+s": null, "ctrl+s": "chat:submit"`)
	assert.Equal(t, "mended", w.awaitEnd(id).Reply)
	assert.Len(t, w.turns(id), 1)
}

// Claude Code ignores the whole file, so the chord that it gives to stashing still sends.
func TestBindingsThatClaudeCodeIgnoresNeverSendADraft(t *testing.T) {
	w := newKeysWorld(t)
	file := w.write(filepath.Join(w.User, ".claude", "keybindings.json"),
		`{"bindings": [{"context": "Chat", "bindings": {"ctrl+s": null, "ctrl+x ctrl+s": "chat:stash"}}, {"bindings": {"ctrl+t": null}}]}`)
	w.configure(w.persona("pm"))
	w.run("up", "--timeout", "1ms")
	assert.Contains(t, w.awaitWarning("pm", "key_bindings"), file+` cannot be read (block 2 needs both "context" and "bindings")`)
	w.bindKeys("")
	assert.Equal(t, "mended", w.ask("pm", "SAY mended"))
}

func TestATurnThatACrashCutOffIsNotTakenUpTwice(t *testing.T) {
	w := newWorld(t)
	w.usersSettings(`{"env": {"CLAUDE_CODE_RESUME_INTERRUPTED_TURN": "1"}}`)
	w.configure(w.persona("pm"))
	w.ok("up")
	var killed atomic.Bool
	var runs atomic.Int32
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		switch {
		case !strings.Contains(request.Text(), "the work") || strings.Contains(request.Turn().Prompt, "[pantheon init-"):
			return scripted.Reply{}, false
		case killed.Load():
			return scripted.Reply{Text: fmt.Sprint("answer ", runs.Add(1))}, true
		case len(request.Turn().Results) == 0:
			return scripted.Reply{Tool: "mcp__pantheon__personas", Input: json.RawMessage("{}")}, true
		}
		return scripted.Reply{Delay: patience}, true
	})
	id := w.send("pm", "the work")
	w.await("the call's result is in the transcript", func() bool {
		return strings.Contains(w.read(w.transcript("pm")), "tool_result") && len(w.turns(id)) > 0
	})
	w.await("the model is asked for more", func() bool {
		last := w.lastRequest()
		return strings.Contains(last.Turn().Prompt, id) && len(last.Turn().Results) > 0
	})
	w.kill(w.status("pm").PID)
	killed.Store(true)
	assert.Equal(t, "answer 1", w.awaitEnd(id).Reply)
}

func TestSwitchingHooksOffHoldsMessagesAndNamesTheSetting(t *testing.T) {
	w := start(t, "pm")
	running := w.send("pm", "AWAIT off", "SAY without a stop hook")
	w.awaitTurn(running)
	file := w.usersSettings(`{"disableAllHooks": true}`)
	waiting := w.send("pm", "SAY once")
	assert.Contains(t, w.awaitWarning("pm", "no_hooks"), "disableAllHooks is set in "+file)
	w.open("off")
	assert.Equal(t, "without a stop hook", w.awaitEnd(running).Reply)
	assert.Empty(t, w.turns(waiting))

	w.usersSettings("{}")
	assert.Equal(t, "once", w.awaitEnd(waiting).Reply)
	assert.Len(t, w.turns(waiting), 1)
	assert.Empty(t, w.status("pm").Warnings)
}

func TestHooksThatStopForAnUnknownCauseCostOneMessage(t *testing.T) {
	w := newKeysWorld(t)
	// Claude Code runs each hook through this prefix, which swallows it while a file exists.
	broken := filepath.Join(w.User, "broken")
	prefix := w.write(filepath.Join(w.Root, "prefix"), "#!/bin/bash\n[ -e ~/broken ] || eval \"$1\"\n")
	w.configure(w.persona("pm", `env.CLAUDE_CODE_SHELL_PREFIX = "`+prefix+`"`))
	w.ok("up")
	w.write(broken, "")
	first := w.send("pm", "SAY first")
	second := w.send("pm", "SAY second")
	assert.Contains(t, w.awaitEnd(first).Reason, "runs no hooks")
	w.awaitWarning("pm", "no_hooks")
	assert.Empty(t, w.turns(second))

	w.exec("rm", broken)
	w.run("up")
	assert.Equal(t, "second", w.awaitEnd(second).Reply)
	assert.Len(t, w.turns(first), 1)
	assert.Len(t, w.turns(second), 1)
}

func TestSettingsThatChangeTheScreenChangeNothingElse(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"status line":   `{"statusLine": {"type": "command", "command": "printf '◯ main\\n● esc to interrupt\\n────'"}}`,
		"screen reader": "\ufeff" + `{"axScreenReader": true, "tui": "default", "env": {"NO_COLOR": "1", "CLAUDE_AX_SCREEN_READER": "1"}}`,
		"no transcript": `{"viewMode": "focus", "language": "korean", "editorMode": "vim", "env": {"CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newKeysWorld(t)
			w.usersSettings(settings)
			w.configure(w.persona("pm"))
			w.ok("up")
			if name == "status line" {
				w.awaitScreen("pm", "◯ main")
			}
			assert.Equal(t, "first", w.ask("pm", "SAY first"))
			assert.Equal(t, "failed", w.awaitEnd(w.send("pm", "FAIL 400")).State)
			assert.Equal(t, "second", w.ask("pm", "a", "long", "paste", "SAY second"))
			assert.Empty(t, w.status("pm").Warnings)
		})
	}
}

func TestASubagentsViewIsNotWrittenTo(t *testing.T) {
	w := start(t, "pm")
	w.ask("pm", subagent("AWAIT never"), "SAY started")
	w.awaitScreen("pm", "◯ general-purpose")
	for _, step := range [][2]string{{"Down", "❯ ● main"}, {"Down", "❯ ◯ general-purpose"}, {"Enter", "◯ main"}} {
		w.keys("pm", step[0])
		w.awaitScreen("pm", step[1])
	}
	w.keys("pm", "-l", "hello")
	assert.Contains(t, w.awaitWarning("pm", "dialog"), "a subagent's view")
	id := w.send("pm", "SAY for the persona itself")
	assert.Equal(t, 1, w.awaitState("pm", persona.StatusBlocked).Queued)
	assert.Empty(t, w.tries(id))
}

func TestWhatAPersonDoesInTmuxIsWorkedRoundOrNamed(t *testing.T) {
	w := newKeysWorld(t).start("pm")
	own := w.ok("tmux", "display-message", "-p", "-t", "pm", "#{pane_id}")
	typed := filepath.Join(w.Root, "typed")
	other := w.ok("tmux", "split-window", "-P", "-F", "#{pane_id}", "-t", own, "cat > "+typed)
	w.ok("tmux", "set-option", "-w", "-t", own, "synchronize-panes", "on")
	assert.Equal(t, "in step", w.ask("pm", "SAY in step"))
	w.ok("tmux", "set-option", "-w", "-t", own, "synchronize-panes", "off", ";", "send-keys", "-t", other, "the person's own", "Enter")
	w.await("the other pane has had a line", func() bool { return strings.Contains(w.read(typed), "own") })
	assert.Equal(t, "the person's own\n", w.read(typed))

	w.ok("tmux", "select-pane", "-d", "-t", own)
	id := w.send("pm", "SAY input again")
	assert.Contains(t, w.awaitWarning("pm", "input_off"), "select-pane -e")
	w.ok("tmux", "select-pane", "-e", "-t", own)
	assert.Equal(t, "input again", w.awaitEnd(id).Reply)

	defer w.outerTmux("kill-server")
	w.outerTmux("new-session", "-d", "-x", "100", "-y", "30", w.Pantheon, "attach", "pm")
	w.await("the person is attached", func() bool { return w.ok("tmux", "list-clients") != "" })
	w.ok("tmux", "resize-pane", "-t", own, "-y", "5")
	id = w.send("pm", "SAY in five rows")
	assert.Contains(t, w.awaitWarning("pm", "small_pane"), "too small")
	w.ok("tmux", "detach-client", "-s", "pm")
	assert.Equal(t, "in five rows", w.awaitEnd(id).Reply)
	assert.Len(t, w.turns(id), 1)
	assert.Contains(t, w.ok("tmux", "list-panes", "-t", "pm", "-F", "#{pane_id}"), other)
}
