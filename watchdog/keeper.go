package watchdog

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/tmux"
	"pantheon/runner"
)

const (
	respawnPause = time.Second
	// A runner that has not reported after this long is taken to have failed.
	runnerStartLimit = 10 * time.Second
)

// keeper is what the loop remembers about starting and stopping the runner.
type keeper struct {
	spawnedAt time.Time
	awaited   bool // the last runner that was started has not reported yet
	stopped   bool // nothing of the persona is left
	shutDown  bool
}

// keep makes the runner's presence match the configuration.
func (l *loop) keep(ctx context.Context) error {
	switch {
	case l.plan.down || l.keeper.shutDown:
		return l.stop(ctx, "the persona was stopped with `pantheon down`")
	case l.State.Halting != "":
		return l.halt(ctx, l.State.Halting) // the last watchdog died in the middle of it
	case l.plan.removed:
		if l.State.Turn.Phase != persona.NoTurn && l.State.Report().Status == persona.StatusBusy {
			return nil
		}
		return l.stop(ctx, "the persona was removed from the configuration")
	case l.State.Process != persona.Absent:
		l.keeper.awaited, l.keeper.stopped = false, false
		l.warnings.Set(l.log, "tmux", "")
		if l.State.Process == persona.Backoff && l.outdated() {
			return l.halt(ctx, "its configuration changed")
		}
	case l.plan.unusable:
		return l.stop(ctx, "")
	case !l.keeper.awaited && time.Since(l.keeper.spawnedAt) >= respawnPause && l.daemon.mayStart(l):
		l.spawn(ctx)
	case l.keeper.awaited && time.Since(l.keeper.spawnedAt) >= runnerStartLimit:
		shown, _ := l.daemon.tmux.Text(ctx, tmux.Target(l.name))
		l.warnings.Set(l.log, "tmux", fmt.Sprintf("%s's runner does not start. Check that %s leads to the program. The pane shows: %s",
			l.name, l.daemon.home.Binary(), strings.Join(strings.Fields(shown), " ")))
		l.spawn(ctx)
	}
	return nil
}

func (l *loop) spawn(ctx context.Context) {
	h := l.daemon.home
	err := l.daemon.tmux.Spawn(ctx, l.name, home.EnvHome+"="+string(h), h.Binary(), "runner", l.name)
	l.keeper, l.statusBar = keeper{spawnedAt: time.Now(), awaited: err == nil}, ""
	if err != nil && ctx.Err() == nil {
		l.warnings.Set(l.log, "tmux", fmt.Sprintf("%s's pane cannot be made: %v. The watchdog keeps trying; "+
			"`pantheon down` and `pantheon up` start a new tmux server.", l.name, err))
	}
}

// halt ends the runner and interrupts the running message. The pane stays.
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
	if l.keeper.awaited {
		// It has not said who it is, so only its pane's end can stop it.
		l.daemon.tmux.KillSession(ctx, l.name)
	}
	l.releaseHooks()
	runner.Stop(string(l.daemon.home), l.name)
	l.keeper.awaited, l.keeper.spawnedAt = false, time.Time{}
	return l.drain(ctx)
}

// stop leaves nothing of the persona running.
func (l *loop) stop(ctx context.Context, reason string) error {
	if l.keeper.stopped && l.State.Process == persona.Absent {
		return nil
	}
	if err := l.halt(ctx, reason); err != nil {
		return err
	}
	l.daemon.tmux.KillSession(ctx, l.name)
	l.keeper.stopped = true
	return l.folder.Run().Remove()
}

func (l *loop) shutDown(ctx context.Context) error {
	l.keeper.shutDown = true
	return l.keep(ctx)
}
