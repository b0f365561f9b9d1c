package supervisor

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"pantheon/internal/persona"
	"pantheon/internal/warning"
)

// startLimit is how long one persona's start holds up the next one's.
const startLimit = 10 * time.Second

// ensureRunner starts or ends the runner, as package persona decides.
func (l *loop) ensureRunner(ctx context.Context) error {
	if l.State.Process != persona.Absent {
		l.runnerPhase = persona.RunnerSettled
		l.warn(warning.Absent(warning.Tmux))
	}
	step, reason := l.State.NextRunnerStep(persona.RunnerFacts{
		Phase:      l.runnerPhase,
		SinceStart: l.since(l.startedAt),
		Down:       l.isDown(),
		Removed:    l.desired.removed,
		Unusable:   l.desired.unusable,
		Outdated:   l.isOutdated(),
	})
	switch step {
	case persona.LeaveRunner:
	case persona.StartRunner:
		if l.supervisor.starts.take(l) {
			l.startRunner(ctx)
		}
	case persona.RetryRunner:
		shown, _ := l.pane.Text(ctx) // the warning is of use without it
		l.warn(warning.New(warning.Tmux, l.name+"'s runner does not start.",
			fmt.Sprintf("Check that %s leads to the program. The pane shows: %s", l.supervisor.Home.Binary(), strings.Join(strings.Fields(shown), " "))))
		l.startRunner(ctx)
	case persona.HaltRunner:
		return l.halt(ctx, reason)
	case persona.RemoveRunner:
		return l.removeRunner(ctx, reason)
	}
	return nil
}

func (l *loop) isDown() bool { return l.desired.down || l.shutDown.Load() || l.stoppedByForce.Load() }

func (l *loop) startRunner(ctx context.Context) {
	err := l.pane.StartRunner(ctx)
	l.startedAt = l.now()
	l.statusBar = ""
	if err == nil {
		l.runnerPhase = persona.RunnerAwaited
		return
	}
	l.runnerPhase = persona.RunnerSettled
	if ctx.Err() == nil {
		l.warn(warning.New(warning.Tmux, fmt.Sprintf("%s's pane cannot be made: %v.", l.name, err),
			"The watchdog keeps trying; `pantheon down` and `pantheon up` start a new tmux server."))
	}
}

// There are three ways to end a runner, and each builds on the one before: kill ends the processes, halt
// first records the reason, and removeRunner also closes the pane. EndProcesses is for when no loop can run.

// halt ends the runner, and interrupts the running message with the reason. The pane stays.
func (l *loop) halt(ctx context.Context, reason string) error {
	if l.State.Process != persona.Absent {
		l.log.Info("ending the agent", "why", reason)
	}
	if err := l.apply(ctx, persona.Halting{Reason: reason}); err != nil {
		return err
	}
	return l.kill(ctx)
}

// kill ends the runner. Unless a halt has given a reason, that counts as a crash.
func (l *loop) kill(ctx context.Context) error {
	if l.runnerPhase == persona.RunnerAwaited {
		l.pane.Remove(ctx) // the runner has not reported its pid, so only the end of its pane can stop it
		l.runnerPhase = persona.RunnerSettled
	}
	l.releaseHooks()
	l.pane.StopRunner()
	l.startedAt = time.Time{}
	return l.drainSpool(ctx)
}

// removeRunner leaves nothing of the persona running.
func (l *loop) removeRunner(ctx context.Context, reason string) error {
	if err := l.halt(ctx, reason); err != nil {
		return err
	}
	l.pane.Remove(ctx)
	l.runnerPhase = persona.RunnerRemoved
	return l.folder.Run().Remove()
}

// startQueue has the personas start one after the other, because many agents that start at once overload a small machine.
type startQueue struct {
	mu      sync.Mutex // guards the rest
	last    *loop
	takenAt time.Time
}

// take reports whether a loop may start its runner now, which it may once the persona before it is through its start.
func (q *startQueue) take(l *loop) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.last != nil && q.last != l && l.since(q.takenAt) < startLimit {
		report := q.last.published.Load()
		if report.State == persona.StatusStarting || report.at.Before(q.takenAt) {
			return false
		}
	}
	q.last = l
	q.takenAt = l.now()
	return true
}
