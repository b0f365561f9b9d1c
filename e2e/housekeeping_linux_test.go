package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// starve fails every write of a process to a file, until the result is called. Only Linux can do so to one that runs.
func (w *world) starve(pid int) (relieve func()) {
	var usual unix.Rlimit
	require.NoError(w.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual))
	require.NoError(w.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	return func() { require.NoError(w.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil)) }
}

func TestAFullDiskRefusesNewMessagesAndLosesNone(t *testing.T) {
	w := start(t, "pm")
	running := w.send("pm", "AWAIT full")
	w.awaitTurn("AWAIT full")
	queued := w.send("pm", "accepted in time")

	relieve := w.starve(w.watchdogPID())
	refused := w.run("send", "pm", "too late")
	assert.Equal(t, 1, refused.status)
	assert.Regexp(t, "the disk is full.*not accepted", refused.stderr)
	w.open("full")
	assert.Contains(t, w.awaitWarning("pm", "watchdog"), "the disk is full")

	relieve()
	assert.Equal(t, "answered", w.awaitEnd(running).State)
	assert.Equal(t, "answered", w.awaitEnd(queued).State)
	w.ask("pm", "there is room again")
	assert.Len(t, w.messages(), 3)
	assert.Len(t, w.turns("accepted in time"), 1)
}
