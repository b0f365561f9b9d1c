package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startScript runs scripts/start with piped answers, and returns all that it prints and its exit status.
func (w *world) startScript(answers string, args ...string) (output string, status int) {
	w.t.Helper()
	script, err := filepath.Abs("../scripts/start")
	require.NoError(w.t, err)
	command := exec.CommandContext(w.t.Context(), script, args...)
	command.Env = w.Env
	command.Stdin = strings.NewReader(answers)
	printed, _ := command.CombinedOutput() // the status says how it went
	return string(printed), command.ProcessState.ExitCode()
}

func TestTheStartScriptTakesPipedAnswersAndInstallsTheManPages(t *testing.T) {
	w := newWorld(t)
	w.withBuildCaches()
	w.installClaude()
	realGo, err := exec.LookPath("go")
	require.NoError(t, err)
	w.write(filepath.Join(w.Root, "bin", "go"), "#!/bin/sh\ncat >/dev/null\nexec '"+realGo+"' \"$@\"\n") // a tool that reads all its input
	w.configure(w.persona("pm"))

	output, status := w.startScript("y", w.Project)
	require.Zero(t, status, output)
	assert.Regexp(t, `(?s)at each login\? \[Y/n\] y\n.*The watchdog runs under .*pm +idle`, output)
	assert.Contains(t, w.read(filepath.Join(w.User, ".local", "share", "man", "man1", "pantheon-send.1")), "wait for the answer")
}

func TestTheStartScriptSpeaksOfALoginOnlyIfNoneIsThere(t *testing.T) {
	w := newWorld(t)
	w.withBuildCaches()
	w.installClaude("ANTHROPIC_AUTH_TOKEN")

	output, status := w.startScript("", "--yes", w.Project)
	assert.Equal(t, 1, status, output)
	assert.Contains(t, output, "The agent is not signed in yet")
	assert.NotContains(t, output, "until you log out")

	w.ok("down")
	w.installClaude()
	w.configure(w.persona("pm"))
	require.NoError(t, os.Remove(filepath.Join(w.Project, "pm.md")))
	output, status = w.startScript("n\n", w.Project)
	assert.Equal(t, 1, status, output)
	assert.Contains(t, output, "Create that file")
	assert.NotContains(t, output, "signed in")
}
