package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/control"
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

// refused reports whether err is a refusal, which leaves the loop in good order.
func refused(err error) bool {
	_, worded := errors.AsType[*control.Error](err)
	return worded
}

func (l *loop) command(ctx context.Context, caller string, verb control.Verb) (control.Done, error) {
	var err error
	switch verb {
	case control.Interrupt:
		return l.interrupt(ctx, caller)
	case control.Heartbeat, control.HeartbeatReset:
		l.lookedAt = time.Time{}
		return control.Done{}, l.apply(ctx, persona.CheckAsked{Reset: verb == control.HeartbeatReset})
	case control.Compact:
		return control.Done{Note: l.name + " compacts its conversation as soon as it is idle"}, l.apply(ctx, persona.CompactAsked{})
	case control.Down:
	case control.Up:
		// Whoever asks has probably mended the cause, so a wait is cut short.
		if err = l.apply(ctx, persona.RetryAsked{}); err == nil && l.State.Process == persona.Backoff {
			err = l.halt(ctx, "`pantheon up` tried again")
		}
	case control.Restart, control.RestartFresh, control.RestartBlank:
		if err = errors.Join(l.halt(ctx, "the persona was restarted"), l.apply(ctx, persona.RetryAsked{})); err == nil && verb != control.Restart {
			err = errors.Join(l.folder.Conversation().Remove(), l.daemon.store.Unbind(ctx, l.name))
		}
	default:
		return control.Done{}, control.WrongCall(fmt.Errorf("there is no command %q", verb))
	}
	if err = errors.Join(err, l.folder.SetDown(verb == control.Down)); err != nil {
		return control.Done{}, err
	}
	l.plan.at = time.Time{}
	if err := l.sync(ctx); err != nil {
		return control.Done{}, err
	}
	return control.Done{}, l.keep(ctx)
}

func (l *loop) interrupt(ctx context.Context, caller string) (control.Done, error) {
	if l.State.Turn.Phase != persona.TurnRunning {
		return control.Done{Note: l.name + " has no running turn"}, nil
	}
	if caller != "" && slices.Contains(l.State.Report().Holds, persona.HoldDialog) {
		return control.Done{}, control.WrongCall(fmt.Errorf("%s shows a dialog, and a persona cannot answer one: ask its owner", l.name))
	}
	return control.Done{}, l.apply(ctx, persona.InterruptAsked{})
}
