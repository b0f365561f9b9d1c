package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// work is what a persona is doing when it calls.
type work struct {
	loop  *loop
	cause message.Cause
	// served is the message whose sender gets the answer. Without one it has only a scope.
	served message.Message
}

func (d *daemon) workOf(ctx context.Context, caller string) (w work, err error) {
	if caller == "" {
		return w, control.WrongCall(errors.New("only a persona can do that, during one of its turns"))
	}
	if w.loop, err = d.configured(caller); err != nil {
		return w, err
	}
	if w.cause, err = ask(ctx, w.loop, func(context.Context) (message.Cause, error) { return w.loop.State.Asker(), nil }); err != nil {
		return w, err
	}
	if w.served, err = d.store.Message(ctx, w.cause.Serves); errors.Is(err, store.ErrNotFound) {
		w.served, err = message.Message{Scope: message.Home}, nil
	}
	return w, err
}

func (w work) place() (at place.Place) {
	if w.served.Origin.Route == message.ToChat || w.served.Origin.Route == message.ToReport {
		_ = at.UnmarshalText([]byte(w.served.Origin.Address)) // it takes any text
	}
	return at
}

func (d *daemon) Delegate(ctx context.Context, caller string, request control.Delegation) (control.Receipt, error) {
	w, err := d.workOf(ctx, caller)
	if err != nil {
		return control.Receipt{}, err
	}
	switch _, err = d.configured(request.To); {
	case err != nil:
	case request.To == caller:
		err = errors.New("a persona cannot delegate to itself")
	case strings.TrimSpace(request.Context) == "":
		err = fmt.Errorf("give the context too: the decisions so far, and why. %s sees nothing else of this conversation", request.To)
	default:
		err = cmp.Or(message.CheckText(request.Task), message.CheckText(request.Task+request.Context))
	}
	if err != nil {
		return control.Receipt{}, control.WrongCall(err)
	}
	id, err := d.switchboard.Delegate(ctx, caller, request.To, request.Task, request.Context, w.cause)
	note := fmt.Sprintf("%s has it now, and answers the sender. Unless you have something to add, answer %s.", request.To, message.Silence)
	return control.Receipt{ID: id, State: message.Queued, Note: note}, err
}

// Reply posts at once where there is a chat. Elsewhere the text is the answer when the turn ends.
func (d *daemon) Reply(ctx context.Context, caller string, reply control.Reply) (control.Done, error) {
	w, err := d.workOf(ctx, caller)
	if err != nil {
		return control.Done{}, err
	}
	if err := message.CheckText(reply.Text); err != nil {
		return control.Done{}, control.WrongCall(err)
	}
	route := w.served.Origin.Route
	posts := route == message.ToChat || route == message.ToReport
	if outcome := message.Answer(reply.Text); posts && !outcome.Silent() {
		asked, err := d.store.Asked(ctx, w.served.ID)
		saying := store.Saying{Kind: store.Reply, Persona: caller, Message: w.served.ID, Asker: asked.Asker, Post: chat.Post{
			Place: w.place(), ReplyTo: asked.ChatID, Text: outcome.Reply,
		}}
		if route == message.ToReport {
			saying.Kind = store.Report
		}
		if err := cmp.Or(err, d.store.Say(ctx, time.Now(), saying)); err != nil {
			return control.Done{}, err
		}
		d.switchboard.Changed(caller)
	}
	return ask(ctx, w.loop, func(ctx context.Context) (control.Done, error) {
		done := control.Done{Note: "Sent. The final text of this turn is not sent as well."}
		return done, w.loop.apply(ctx, persona.Replied{Serves: w.cause.Serves, Text: reply.Text, Posted: posts})
	})
}

func (d *daemon) Thread(ctx context.Context, caller string, request control.ThreadRequest) (control.Text, error) {
	name, w, scopes, err := d.reader(ctx, caller, request.Persona)
	if err != nil {
		return control.Text{}, err
	}
	thread := w.place()
	if request.Place != "" || thread.Service == "" {
		if thread, err = place.Parse(request.Place); err != nil {
			return control.Text{}, control.WrongCall(err)
		}
	}
	if thread.Outside() == w.place().Outside() {
		scopes = nil
	}
	text, err := d.switchboard.ReadThread(ctx, name, thread, scopes)
	return control.Text{Text: text}, err
}
