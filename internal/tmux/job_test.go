package tmux_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/proc"
	"pantheon/internal/tmux"
)

// startServer starts a private server, in a folder whose name means something to a shell and to tmux.
func startServer(t *testing.T) (tmux.Server, proc.ID) {
	t.Helper()
	dir, err := os.MkdirTemp("", "it's #{x} ") //nolint:usetesting // a test's name would make the socket's path too long
	require.NoError(t, err)
	server := tmux.Server{Socket: filepath.Join(dir, "socket"), ConfigFile: filepath.Join(dir, "conf"), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}}
	require.NoError(t, os.WriteFile(server.ConfigFile, tmux.Config, 0o600))
	start := exec.CommandContext(t.Context(), "tmux", server.Args("start-server")...)
	start.Env = server.Env
	require.NoError(t, start.Run())
	id := proc.Identify(server.PID(t.Context()))
	require.True(t, id.Alive())
	t.Cleanup(func() {
		id.Stop(time.Second)
		assert.NoError(t, os.RemoveAll(dir))
	})
	return server, id
}

func TestAJobGetsItsVariablesExactlyAndEndsAtItsLimit(t *testing.T) {
	server, _ := startServer(t)
	const awkward = "it's $(false) #{pid};\n한"
	for value, want := range map[string]bool{awkward: true, "other": false} {
		succeeded, err := server.Succeeds(t.Context(), time.Minute, []string{"VALUE=" + value}, "/bin/sh", "-c", `test "$VALUE" = "$0"`, awkward)
		require.NoError(t, err)
		assert.Equal(t, want, succeeded, value)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var job proc.ID
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool {
			written, _ := os.ReadFile(filepath.Join(filepath.Dir(server.Socket), "pid"))
			pid, _ := strconv.Atoi(strings.TrimSpace(string(written)))
			job = proc.Identify(pid)
			return job.Alive()
		}, time.Minute, 10*time.Millisecond)
	}()
	succeeded, err := server.Succeeds(ctx, time.Hour, nil, "/bin/sh", "-c", `echo $$ >"$HOME/pid"; sleep 600; true`)
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, succeeded)
	assert.False(t, job.Alive())
}

func TestAServerThatDoesNotAnswerIsFoundByItsSocket(t *testing.T) {
	server, id := startServer(t)
	_, found := server.Mismatch(t.Context())
	assert.False(t, found)

	id.Signal(syscall.SIGSTOP)
	mismatch, found := server.Mismatch(t.Context())
	assert.True(t, found)
	assert.Contains(t, mismatch.String(), "does not answer")
	assert.Equal(t, id.PID, server.PID(t.Context()))

	id.Stop(time.Second)
	_, found = server.Mismatch(t.Context())
	assert.False(t, found)
}
