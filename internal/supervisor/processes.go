package supervisor

import (
	"syscall"
	"time"

	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

const (
	sampleInterval = 10 * time.Second
	slowestSample  = 5 * time.Minute
)

// memorySample is the memory that a launch's process tree held when it was last measured.
type memorySample struct {
	launch string
	at     time.Time
	bytes  uint64
}

// memoryUse compares the agent's memory with its limit. It measures again when a sample is due.
func (l *loop) memoryUse() persona.MemoryUse {
	interval := l.pollInterval(sampleInterval, 3, slowestSample)
	if l.memory.launch != l.runner.Launch || !l.State.Process.Live() {
		l.memory = memorySample{launch: l.runner.Launch, at: l.now()}
	} else if l.since(l.memory.at) >= interval {
		l.memory.at = l.now()
		l.memory.bytes = l.supervisor.memory.Measure(l.runner.Agent, interval)
	}
	limit := l.desired.persona.Limits.Memory
	switch {
	case limit == 0 || l.memory.bytes <= limit:
		return persona.UnderLimit
	case l.memory.bytes <= 2*limit:
		return persona.OverLimit
	}
	return persona.DoubleLimit
}

// resumeOwnProcesses continues tmux and the runner if a signal has stopped them, which nobody does on purpose.
func (l *loop) resumeOwnProcesses() {
	for _, own := range []proc.ID{l.runner.Server, l.runner.Runner} {
		if own.Stopped() {
			l.log.Warn("a process of Pantheon's was stopped, and goes on", "pid", own.PID)
			own.Signal(syscall.SIGCONT)
		}
	}
}
