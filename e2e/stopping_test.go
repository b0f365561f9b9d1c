package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/proc"
)

func (w *world) deleteRuntimeFiles() {
	for _, path := range []string{w.Home.TmuxSocket(), w.Home.Lock()} {
		require.NoError(w.t, os.Remove(path))
	}
}

func TestDeletedSocketAndLock(t *testing.T) {
	w := start(t, "pm")
	agent := w.status("pm").PID

	// A running watchdog puts the files back, as often as it takes.
	for range 2 {
		w.deleteRuntimeFiles()
		w.await("both are back", func() bool { return exists(w.Home.TmuxSocket()) && exists(w.Home.Lock()) })
	}
	assert.Contains(t, w.run("watchdog").stderr, "another watchdog")
	assert.Equal(t, "still here", w.ask("pm", "SAY still here"))
	assert.Contains(t, w.ok("peek", "pm"), "still here")
	assert.Equal(t, agent, w.status("pm").PID)

	// A frozen watchdog cannot, until `down` wakes it to end it.
	proc.Identify(w.watchdogPID()).Signal(syscall.SIGSTOP)
	w.deleteRuntimeFiles()
	require.NoError(t, os.Remove(w.Home.ControlSocket()))
	assert.Contains(t, w.run("down").stderr, "Everything is stopped")
	w.awaitNoProcess()

	// Here there is no watchdog, and no runner whose record names the tmux server.
	w.ok("up")
	w.ok("down", "pm")
	w.kill(w.watchdogPID())
	w.deleteRuntimeFiles()
	assert.Contains(t, w.run("down").stderr, "Everything is stopped")
	w.awaitNoProcess()
}

func TestUninstallWithoutAServiceStopsEverything(t *testing.T) {
	w := start(t, "pm")
	uninstalled := w.run("uninstall")
	assert.Zero(t, uninstalled.status)
	assert.Regexp(t, "(?s)Everything is stopped.*No login service is installed", uninstalled.stderr)
	w.awaitNoProcess()
}

func TestUpNamesTheStepsThatAreOpen(t *testing.T) {
	w := start(t, "pm")
	up := w.run("up")
	assert.Regexp(t, "^Next: .*`pantheon slack setup pm`.*\nNext: `pantheon install`.*\n$", up.stderr)
	assert.NotContains(t, up.stdout, "Next:")
	assert.Empty(t, w.run("up", "--json").stderr)

	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	w.configure(telegram.table(), w.persona("pm"))
	assert.Regexp(t, "^Next: `pantheon install`.*\n$", w.run("up").stderr)
}
