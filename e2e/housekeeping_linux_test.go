package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

// failWrites makes each write of a process to a file fail, as on a full disk, until restore is called.
// Only Linux can set that limit on a process that already runs.
func (w *world) failWrites(pid int) (restore func()) {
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

	restoreWrites := w.failWrites(w.watchdogPID())
	refused := w.run("send", "pm", "too late")
	assert.Equal(t, 1, refused.status)
	assert.Regexp(t, "the disk is full.*not accepted", refused.stderr)
	w.open("full")
	assert.Contains(t, w.awaitWarning("pm", "watchdog"), "the disk is full")

	restoreWrites()
	assert.Equal(t, "answered", w.awaitEnd(running).State)
	assert.Equal(t, "answered", w.awaitEnd(queued).State)
	w.ask("pm", "there is room again")
	assert.Len(t, w.messages(), 3)
	assert.Len(t, w.turns("accepted in time"), 1)
}

func TestAPersonaThatFailsHangsNoCommand(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm"), w.persona("cto", asksFirst))
	w.ok("up")
	running := w.send("pm", "AWAIT never")
	w.awaitTurn(running)
	agent := proc.Identify(w.status("pm").PID)

	// With a file in the place of its spool, this one persona's loop fails in every round.
	spool := w.Home.Persona("pm").Spool()
	require.NoError(t, os.RemoveAll(spool))
	w.write(spool, "")
	w.awaitWarning("pm", "watchdog")
	for _, command := range [][]string{{"interrupt", "pm"}, {"restart", "pm"}, {"jobs"}, {"heartbeat", "pm"}, {"up", "--timeout", "5s"}} {
		result := w.run(command...)
		assert.Equal(t, 1, result.status, command)
		assert.Regexp(t, "cannot go on with pm: .*not a directory", result.stderr, command)
	}

	asking := w.send("cto", "RUN touch approved")
	w.ok("approve", w.awaitRequest().ID)
	assert.Equal(t, "answered", w.awaitEnd(asking).State)

	assert.Contains(t, w.run("down", "pm").stderr, "pm's processes have ended")
	assert.False(t, agent.Alive())
	require.NoError(t, os.Remove(spool))
	assert.Contains(t, w.awaitEnd(running).Reason, "pantheon down")
	w.awaitState("pm", persona.StatusStopped)
	w.ok("up")
	assert.Equal(t, "back", w.ask("pm", "SAY back"))
}

func TestDownLeavesNoProcessOnAFullDisk(t *testing.T) {
	w := start(t, "pm", "cto")
	pm := proc.Identify(w.status("pm").PID)
	cto := proc.Identify(w.status("cto").PID)
	watchdog := proc.Identify(w.watchdogPID())
	w.failWrites(watchdog.PID)
	assert.Regexp(t, "the disk is full|file too large", w.run("down", "pm").stderr, "the first write to fail may be to the database or to a file")
	assert.False(t, pm.Alive())
	assert.True(t, cto.Alive())

	w.run("down")
	assert.False(t, cto.Alive())
	assert.False(t, watchdog.Alive())
}
