package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/persona"
)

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

const interruptLimit = 15 * time.Second

func (d *daemon) Command(ctx context.Context, caller, name string, verb control.Verb) (control.Done, error) {
	// A restart right after an edit must use the edit. A bad one is a warning already.
	_ = d.reload(true)
	l, err := d.configured(name)
	if err != nil {
		return control.Done{}, err
	}
	var turn, noNote string
	if verb == control.RestartFresh {
		ctx = d.ctx // the hand-over may interrupt the caller, and must end in the restart all the same
		noNote = l.handOver(ctx)
	}
	done, err := ask(ctx, l, func(ctx context.Context) (control.Done, error) {
		turn = l.State.Turn.ID
		return l.command(ctx, caller, verb)
	})
	switch {
	case err != nil:
	case verb == control.RestartFresh:
		done.Note = noNote
	case verb == control.Interrupt && turn != "":
		if !l.awaitReport(ctx, interruptLimit, func(r *report) bool { return r.turn != turn }) {
			err = cmp.Or(ctx.Err(), fmt.Errorf("%s's turn did not stop: end it with `pantheon restart %[1]s`, or `!restart %[1]s` in a chat", l.name))
		}
	case verb == control.Heartbeat || verb == control.HeartbeatReset:
		return l.heartbeatResult(ctx, caller)
	}
	return done, err
}

// awaitReport reports whether the loop has published what is wanted within the limit.
func (l *loop) awaitReport(ctx context.Context, limit time.Duration, wanted func(*report) bool) bool {
	const interval = 50 * time.Millisecond
	for start := time.Now(); !wanted(l.published.Load()); time.Sleep(interval) {
		if time.Since(start) > limit || ctx.Err() != nil {
			return false
		}
	}
	return true
}
