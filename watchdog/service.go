package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"runtime"
	"sync"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/chat"
	"pantheon/internal/control"
	"pantheon/internal/exchange"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// This file is the daemon's side of control.Service.

const interruptLimit = 15 * time.Second

var ownerName = sync.OnceValue(func() string {
	if me, err := user.Current(); err == nil && message.CheckName(me.Username) == nil {
		return me.Username
	}
	return "owner"
})

func (d *daemon) Status(ctx context.Context) (control.Status, error) {
	queued, err := d.store.QueueLengths(ctx)
	status := d.quickStatus(queued)
	for i, p := range status.Personas {
		// A store that cannot be written must not hide the warning that says so.
		status.Personas[i].Usage, _ = d.loopOf(p.Name).usage(ctx, d.roster.config.Load().Location)
	}
	return status, err
}

// quickStatus reads neither the store nor a transcript.
func (d *daemon) quickStatus(queued map[string]int) control.Status {
	status := control.Status{Watchdog: control.Watchdog{PID: os.Getpid(), Goroutines: runtime.NumGoroutine()}}
	for _, p := range d.roster.config.Load().Personas {
		one := d.loopOf(p.Name).status(queued[p.Name])
		if warning := d.roster.warning.Load(); warning != nil {
			one.Warnings = append(one.Warnings, *warning)
		}
		bots, troubles := d.switchboard.Status(p)
		one.DisplayName, one.Description = p.DisplayName, p.Description
		one.Chats, one.Warnings = append([]chat.Status{}, bots...), append(one.Warnings, troubles...)
		status.Personas = append(status.Personas, one)
	}
	return status
}

func (d *daemon) Reload(context.Context) error {
	if err := d.reload(true); err != nil {
		return control.WrongCall(err)
	}
	return nil
}

func (d *daemon) Send(ctx context.Context, caller string, send control.Send) (control.Receipt, error) {
	target, err := d.configured(send.To)
	if err != nil {
		return control.Receipt{}, err
	}
	if err := errors.Join(message.CheckText(send.Text), message.CheckName(send.From)); err != nil {
		return control.Receipt{}, control.WrongCall(err)
	}
	request := exchange.Request{To: send.To, Text: send.Text, Wait: send.Wait, Waiter: caller}
	if send.Thread != "" {
		request.Thread = "send:" + send.Thread
	}
	if send.Key != "" {
		request.Key = "send:" + send.Key
	}
	if request.From, request.Asker, err = d.sender(ctx, caller, send.From); err != nil {
		return control.Receipt{}, err
	}
	id, err := d.exchange.Send(ctx, request)
	if errors.Is(err, store.ErrQueueFull) {
		err = fmt.Errorf("%w: see what holds %s up with `pantheon status`", err, send.To)
	}
	if err != nil {
		return control.Receipt{}, err
	}
	receipt := control.Receipt{ID: id, State: message.Queued}
	switch state := target.published.Load().State; state {
	case persona.StatusStopped:
		receipt.Note = fmt.Sprintf("%s is stopped: the message waits for `pantheon up %[1]s`", send.To)
	case persona.StatusBlocked, persona.StatusBackoff:
		receipt.Note = fmt.Sprintf("%s's state is %s: the message waits, and `pantheon status` says why", send.To, state)
	default:
	}
	if why, long := d.WhyWaiting(send.To); long || target.published.Load().lacking() != "" {
		receipt.Note = "The message waits because " + why
	}
	return receipt, nil
}

// sender works out who is sending, and on whose behalf.
func (d *daemon) sender(ctx context.Context, caller, from string) (message.Sender, message.Cause, error) {
	var asker message.Cause
	if caller == "" {
		if from == "" {
			return message.Sender{Role: message.Owner, Name: ownerName()}, asker, nil
		}
		if _, err := d.roster.config.Load().Persona(from); err == nil {
			return message.Sender{Role: message.Persona, Name: from}, asker, nil
		}
		return message.Sender{Role: message.Owner, Name: from}, asker, nil
	}
	if from != "" {
		return message.Sender{}, asker, control.WrongCall(fmt.Errorf("a persona cannot use --from: it always sends as itself, %s", caller))
	}
	l, err := d.configured(caller)
	if err == nil {
		asker, err = ask(ctx, l, func(context.Context) (message.Cause, error) { return l.State.Asker(), nil })
	}
	return message.Sender{Role: message.Persona, Name: caller}, asker, err
}

func (d *daemon) Await(ctx context.Context, caller string, id message.ID) (control.Receipt, error) {
	m, err := d.exchange.Await(ctx, id, caller)
	if err != nil {
		return control.Receipt{}, err
	}
	receipt := control.Receipt{ID: id, State: m.State, Reply: m.Reply, Reason: m.Reason}
	if caller == "" && d.loopOf(m.To).published.Load().stillServes(id) {
		receipt.Note = fmt.Sprintf("%s is still working on this in the background: `pantheon messages %s` will show the result", m.To, id)
	}
	return receipt, nil
}

func (d *daemon) Taken(ctx context.Context, id message.ID) error { return d.exchange.Taken(ctx, id) }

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

func (d *daemon) Hook(ctx context.Context, caller string, unspooled *agent.Event) error {
	for _, l := range d.allLoops() {
		if l.name == caller {
			if unspooled != nil {
				l.spool.Hold(*unspooled)
			}
			return l.awaitRelease(ctx)
		}
	}
	return nil
}

func (d *daemon) Shutdown(context.Context) error {
	// The caller may be in one of the panes, so the work does not hang on its request.
	loops := d.allLoops()
	errs := make([]error, len(loops))
	var halting sync.WaitGroup
	for i, l := range loops {
		halting.Go(func() {
			_, errs[i] = ask(d.ctx, l, func(ctx context.Context) (control.Done, error) { return control.Done{}, l.shutDown(ctx) })
		})
	}
	halting.Wait()
	// Those whose messages were cut off are told so now, and not at the next start.
	flushing, cancel := context.WithTimeout(d.ctx, stopGrace)
	defer cancel()
	d.switchboard.Flush(flushing)
	d.endTmux(d.ctx)
	d.stop()
	return errors.Join(errs...)
}
