package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

// replaceMod has the running agent load other code in place of the mod.
func (w *world) replaceMod(name string, edit func(source string) string) {
	w.t.Helper()
	path := w.Home.Persona(name).Path("mod/hooks/register.ts")
	source := w.read(path)
	edited := edit(source)
	require.NotEqual(w.t, source, edited)
	const atStart = "$.clock.after(0, () => serveRequests($))"
	loaded := filepath.Join(w.Root, "loaded")
	edited = strings.Replace(edited, atStart, fmt.Sprintf("%s; void $.process.run(['touch', %q])", atStart, loaded), 1)
	var writtenAt time.Time
	w.await("the agent has loaded the new code", func() bool {
		// Claude Code can miss a change that is made just after its start, so the file is changed again after a while.
		if time.Since(writtenAt) > 20*time.Second && !exists(loaded) {
			edited += "\n"
			w.write(path, edited)
			writtenAt = time.Now()
		}
		return exists(loaded)
	})
}

func doNothing(string) string { return "export const register = () => {}\n" }

func TestTheModNeedsNoKeyAndNoRoom(t *testing.T) {
	w := newWorld(t)
	w.bindKeys(`"enter": null, "ctrl+x enter": null, "ctrl+x ctrl+s": null, "escape": null`)
	w.start("pm")
	defer w.outerTmux("kill-server")
	w.outerTmux("new-session", "-d", "-x", "100", "-y", "30", w.Pantheon, "attach", "pm")
	w.await("the person is attached", func() bool { return w.ok("tmux", "list-clients") != "" })
	own := w.ok("tmux", "display-message", "-p", "-t", "pm", "#{pane_id}")
	w.leaveDraft("pm", "half a thought")
	logsAtStart := w.ok("logs")

	for _, obstacle := range [][]string{
		{"split-window", "-d", "-t", own, "cat", ";", "resize-pane", "-t", own, "-y", "5"},
		{"copy-mode", "-t", own},
		{"select-pane", "-d", "-t", own},
	} {
		w.ok(append([]string{"tmux"}, obstacle...)...)
		stopped := w.send("pm", "AWAIT never")
		w.awaitTry(stopped)
		w.ok("interrupt", "pm")
		m := w.sendFor("pm", "past "+obstacle[0])
		w.checkAnsweredOnceInOrder(m)
		assert.Equal(t, "[{queued} {submitted} {started} {answered}]", w.steps(m.ID))
	}
	assert.Equal(t, "5", w.ok("tmux", "display-message", "-p", "-t", own, "#{pane_height}"))
	assert.NotContains(t, strings.TrimPrefix(w.ok("logs"), logsAtStart), "pressing keys")
	w.ok("tmux", "resize-pane", "-t", own, "-y", "25")
	w.awaitScreen("pm", "❯\u00a0half a thought")
	assert.Empty(t, w.turns("half a thought"))
}

func TestTheModGivesTheModelTheTextItself(t *testing.T) {
	w := start(t, "pm")
	const text = "a\tb\r\n\u1112\u1161\u11ab @pm.md \x1b[31m shot.png\nSAY exact"
	w.ok("send", "pm", text, "--from", "pm", "--wait")
	turn := w.awaitTurn("SAY exact").Turn()
	assert.Contains(t, turn.Prompt, text)
	assert.NotContains(t, turn.Context, "exact text")
}

func TestOnlyTheFirstMessageAfterEscapeGoesByKeys(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", allowsLongCall))
	w.ok("up")
	var stopped string
	w.beginLongCall(func() { stopped = w.send("pm", "WRITE "+strings.Repeat("An answer. ", 20), longCall) })
	first := w.sendFor("pm", "first")
	second := w.sendFor("pm", "second")
	w.keys("pm", "Escape")
	assert.Contains(t, w.awaitEnd(stopped).Said, "An answer.")
	w.checkAnsweredOnceInOrder(first, second)
	assert.Regexp(t, "submitted.*refused it from the mod.*pasted.*started", w.steps(first.ID))
	assert.NotContains(t, w.steps(second.ID), "pasted")
}

func TestAMessageBehindAPanelGoesOnceThatIsClosed(t *testing.T) {
	w := start(t, "pm")
	w.typeLine("pm", "/status")
	w.awaitHold("pm", persona.HoldMode)
	w.checkAnsweredOnceInOrder(w.sendFor("pm", "behind the panel"))
}

func TestTheContextSizeIsTheAgentsOwn(t *testing.T) {
	w := newWorld(t)
	// The model's name alone would suggest a window of a million tokens.
	w.configure(w.persona("pm", `env.CLAUDE_CODE_DISABLE_1M_CONTEXT = "1"`))
	w.ok("up")
	w.when("much", func(scripted.Turn) scripted.Reply { return scripted.Reply{Text: "read", CachedTokens: 99_000} })
	w.ask("pm", "much")
	w.await("half of the window is full", func() bool { return w.status("pm").Usage.ContextPercent == 50 })
}

func TestMessagesGoOnByKeysWhenTheModBreaks(t *testing.T) {
	t.Parallel()
	t.Run("in the middle of a turn", func(t *testing.T) {
		w := start(t, "pm")
		conversation := w.status("pm").Conversation
		running := w.sendFor("pm", "from the transcript", "AWAIT broken")
		w.awaitTry(running.ID)
		w.write(w.Home.Persona("pm").Path("mod/hooks/register.ts"), doNothing(""))
		w.open("broken")
		w.checkAnsweredOnceInOrder(running)
		w.awaitHold("pm", persona.HoldMod)
		w.leaveDraft("pm", "half a thought")
		first := w.sendFor("pm", "first")
		second := w.sendFor("pm", "second")
		assert.Contains(t, w.awaitWarning("pm", "mod"), "the mod stopped answering")

		w.keys("pm", "C-u")
		w.checkAnsweredOnceInOrder(running, first, second)
		status := w.status("pm")
		assert.Equal(t, agent.ByKeys, status.Delivery)
		assert.Equal(t, conversation, status.Conversation)
		assert.Contains(t, w.run("doctor").stdout, "because the mod stopped answering")

		w.ok("restart", "pm")
		assert.Equal(t, agent.ByMod, w.status("pm").Delivery)
	})
	t.Run("and takes a message without a word", func(t *testing.T) {
		w := start(t, "pm")
		w.replaceMod("pm", func(source string) string { return strings.Replace(source, "void serve($, request)", "", 1) })
		m := w.sendFor("pm", "once")
		assert.Equal(t, m.Answer, w.awaitEnd(m.ID).Reply)
		assert.Len(t, w.tries(m.ID), 1)
		assert.Equal(t, agent.ByKeys, w.status("pm").Delivery)
	})
}

func TestAnAgentThatWillNotLoadTheModIsServedByKeys(t *testing.T) {
	w := newWorld(t)
	w.configure(
		w.persona("ignores", w.wrapper("ignores", `[ "$1" = --plugin-dir ] && shift 2`)),
		w.persona("refuses", w.wrapper("refuses", `[ "$1" = --plugin-dir ] && { echo "error: unknown option '$1'"; exit 1; }`)),
	)
	w.run("up") // it reports the start that failed
	for name, why := range map[string]string{"ignores": "did not load", "refuses": "refuses the flag"} {
		w.checkAnsweredOnceInOrder(w.sendFor(name, "by keys"))
		status := w.status(name)
		assert.Equal(t, agent.ByKeys, status.Delivery)
		assert.Contains(t, status.WhyKeys, why)
		assert.Empty(t, status.Warnings)
	}
}

func TestAnUpgradeReplacesTheModWithoutARestart(t *testing.T) {
	w := start(t, "pm")
	pid := w.status("pm").PID
	path := w.Home.Persona("pm").Path("mod/hooks/register.ts")
	shipped := w.read(path)
	w.replaceMod("pm", func(source string) string { return source + "// an earlier version\n" })
	running := w.sendFor("pm", "across the upgrade", "WRITE "+strings.Repeat("Early. ", 60), use("personas"), "AWAIT upgraded")
	w.awaitTry(running.ID)
	w.ok("watchdog", "--restart")
	w.await("the mod has been written again", func() bool { return w.read(path) == shipped })
	w.open("upgraded")
	w.checkAnsweredOnceInOrder(running, w.sendFor("pm", "afterwards"))
	assert.Contains(t, w.message(running.ID).Said, "Early.")
	assert.Equal(t, pid, w.status("pm").PID)
}
