package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

// This needs no root, and has a home with an awkward name. scripts/test-systemd runs the units under a real systemd.
func TestSystemdUnits(t *testing.T) {
	w, _ := withManager(t, "systemctl")
	w.ok("install", "--for", "systemd")
	assert.Regexp(t, "^--user enable .*/pantheon.service .*/pantheon-tmux.service\n--user daemon-reload\n", w.takeCalls())
	units, err := filepath.Glob(filepath.Join(w.User, ".config", "systemd", "user", "*.service"))
	require.NoError(t, err)
	require.Len(t, units, 2)
	verifyUnits(t, units)

	pid := w.awaitState("pm", persona.StatusIdle).PID
	server, err := home.File[proc.ID](filepath.Join(w.User, "pantheon-tmux.service.job")).Read()
	require.NoError(t, err)
	assert.Equal(t, server.PID, w.tmuxPID("pm", "#{pid}"), "tmux is its own unit's process, out of reach of the watchdog's cgroup")

	proc.Identify(w.watchdogPID()).Stop(time.Minute)
	w.ok("up")
	assert.Equal(t, "--user start --no-block pantheon.service\n", w.takeCalls())
	assert.Equal(t, "same", w.ask("pm", "SAY same"))
	assert.Equal(t, pid, w.status("pm").PID)

	w.ok("uninstall")
	assert.Equal(t, "--user stop pantheon.service\n--user stop pantheon-tmux.service\n--user disable pantheon.service pantheon-tmux.service\n", w.takeCalls())
	assert.Empty(t, w.commandLines())
	assert.NoFileExists(t, units[0])
}

func verifyUnits(t *testing.T, paths []string) {
	t.Helper()
	// Without --recursive-errors a misspelt key passes.
	command := exec.CommandContext(t.Context(), "systemd-analyze", append([]string{"--user", "--man=no", "--recursive-errors=no", "verify"}, paths...)...)
	command.Env = []string{"XDG_RUNTIME_DIR=" + t.TempDir(), "HOME=" + t.TempDir()}
	out, err := command.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Empty(t, string(out))
}
