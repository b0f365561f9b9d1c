package e2e

import (
	"context"
	"os/exec"
	"path/filepath"

	"pantheon/internal/agent"
	"pantheon/internal/persona"
)

// keys presses keys in a persona's pane. The arguments are those of `tmux send-keys`.
func (w *world) keys(name string, keys ...string) {
	w.t.Helper()
	w.ok(append([]string{"tmux", "send-keys", "-t", name}, keys...)...)
}

// typeLine submits a line at the pane. Claude Code takes an Enter that comes with long text for part of it.
func (w *world) typeLine(name, line string) {
	w.t.Helper()
	w.keys(name, "-l", line)
	w.awaitScreen(name, "❯\u00a0"+line)
	w.keys(name, "Enter")
}

// leaveDraft types text into a persona's input box, and does not submit it.
func (w *world) leaveDraft(name, text string) {
	w.keys(name, "-l", text)
	w.awaitScreen(name, text)
	if w.status(name).Delivery == agent.ByKeys {
		w.awaitHold(name, persona.HoldDraft)
	}
}

// outerTmux drives a tmux server that is the person's terminal.
func (w *world) outerTmux(args ...string) string {
	command := exec.CommandContext(context.Background(), "tmux", append([]string{"-u", "-f", "/dev/null", "-S", filepath.Join(w.Root, "outer")}, args...)...)
	command.Env = append([]string{"LANG=C.UTF-8"}, w.Env...)
	out, _ := command.Output() // the server ends with its last session
	return string(out)
}

// leaveDraftOverStash stashes "first draft" in a persona's input box, and leaves "second draft" in its place.
func (w *world) leaveDraftOverStash(name string) {
	w.t.Helper()
	w.keys(name, "-l", "first draft")
	w.awaitScreen(name, "first draft")
	w.keys(name, "C-s")
	w.awaitScreen(name, "stashed")
	w.keys(name, "-l", "second draft")
	w.awaitScreen(name, "second draft")
}
