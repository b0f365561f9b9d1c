package watchdog

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"sync"

	"pantheon/internal/control"
	"pantheon/internal/exchange"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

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
	receipt := control.ReceiptOf(m, caller != "")
	if caller == "" && d.loopOf(m.To).published.Load().stillServes(id) {
		receipt.Note = fmt.Sprintf("%s is still working on this in the background: `pantheon messages %s` will show the result", m.To, id)
	}
	return receipt, nil
}

func (d *daemon) Taken(ctx context.Context, id message.ID) error { return d.exchange.Taken(ctx, id) }
