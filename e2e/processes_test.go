package e2e

import (
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"pantheon/internal/proc"
)

func (w *world) kill(pid int) {
	w.t.Helper()
	require.Positive(w.t, pid)
	victim := proc.Identify(pid)
	require.NoError(w.t, syscall.Kill(pid, syscall.SIGKILL))
	w.await("the killed process is gone", func() bool { return !victim.Alive() })
}

// processes returns the pids of the processes that have this world's HOME.
func (w *world) processes() []int {
	all, _ := process.Processes()
	var own []int
	for _, p := range all {
		if env, _ := p.Environ(); slices.Contains(env, "HOME="+w.User) {
			own = append(own, int(p.Pid))
		}
	}
	return own
}

// commandLines returns the arguments of this world's processes.
func (w *world) commandLines() []string {
	var lines []string
	for _, pid := range w.processes() {
		line, _ := (&process.Process{Pid: int32(pid)}).Cmdline() // it may have just ended
		lines = append(lines, line)
	}
	return lines
}

func (w *world) countProcesses(text string) int {
	return len(slices.DeleteFunc(w.commandLines(), func(line string) bool { return !strings.Contains(line, text) }))
}

// tmuxPID returns the pid that a tmux format names: #{pane_pid} is the persona's runner, and #{pid} the tmux server.
func (w *world) tmuxPID(name, format string) int {
	pid, err := strconv.Atoi(w.ok("tmux", "display-message", "-p", "-t", name, format))
	require.NoError(w.t, err)
	return pid
}

func (w *world) awaitNoProcess() {
	w.t.Helper()
	w.await("no process is left", func() bool { return len(w.processes()) == 0 })
}
