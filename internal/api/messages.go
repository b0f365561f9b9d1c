package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"pantheon/internal/control"
	"pantheon/internal/exchange"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func (s *Server) send(ctx context.Context, caller string, send control.Send) (control.Receipt, error) {
	send.To = s.Supervisor.Config().NameOf(send.To)
	if _, err := s.Supervisor.Persona(send.To); err != nil {
		return control.Receipt{}, err
	}
	if err := errors.Join(message.CheckText(send.Text), message.CheckName(send.From)); err != nil {
		return control.Receipt{}, control.UsageError(err)
	}
	request := exchange.Request{To: send.To, Text: send.Text, Wait: send.Wait, Waiter: caller}
	if send.Thread != "" {
		request.Thread = "send:" + send.Thread
	}
	if send.Key != "" {
		request.Key = "send:" + send.Key
	}
	var err error
	if request.From, request.Asker, err = s.sender(ctx, caller, send.From); err != nil {
		return control.Receipt{}, err
	}
	id, err := s.Exchange.Send(ctx, request)
	if errors.Is(err, store.ErrQueueFull) {
		return control.Receipt{}, fmt.Errorf("%w: see what holds %s up with `pantheon status`", err, send.To)
	}
	if err != nil {
		return control.Receipt{}, err
	}
	return control.Receipt{ID: id, State: message.Queued, Note: s.explainWait(send.To)}, nil
}

// sender works out who is sending, and for a persona also on whose behalf. from is the name that the caller gives, if any.
func (s *Server) sender(ctx context.Context, caller, from string) (message.Sender, message.Cause, error) {
	if from != "" {
		role := message.Owner
		if _, err := s.Supervisor.Config().Persona(from); err == nil {
			role = message.Persona
		}
		return message.Sender{Role: role, Name: from}, message.Cause{}, Permit(caller, SendAsOther)
	}
	if caller == "" {
		return message.Sender{Role: message.Owner, Name: ownerName()}, message.Cause{}, nil
	}
	turn, err := s.Supervisor.CurrentTurn(ctx, caller)
	return message.Sender{Role: message.Persona, Name: caller}, turn.Cause, err
}

// explainWait says why a new message to a persona will be delayed. It returns "" for an ordinary wait, such as behind earlier work.
func (s *Server) explainWait(name string) string {
	wait, status := s.Supervisor.WhyWaiting(name)
	switch {
	case wait.Long || wait.ForServer:
		return "The message waits because " + wait.Why
	case status == persona.StatusStopped:
		return fmt.Sprintf("%s is stopped: the message waits for `pantheon up %[1]s`", name)
	case status == persona.StatusBlocked || status == persona.StatusBackoff:
		return fmt.Sprintf("%s's state is %s: the message waits, and `pantheon status` says why", name, status)
	}
	return ""
}

// await returns when a message has ended.
func (s *Server) await(r *http.Request) (control.Receipt, error) {
	caller := callerOf(r)
	id, err := s.fullID(r.Context(), message.ID(r.PathValue("id")))
	if err != nil {
		return control.Receipt{}, err
	}
	m, err := s.Exchange.Await(r.Context(), id, caller)
	if err != nil {
		return control.Receipt{}, err
	}
	receipt := control.ReceiptOf(m, caller != "")
	if caller == "" && s.Supervisor.WorksInBackground(m.To, id) {
		receipt.Note = fmt.Sprintf("%s is still working on this in the background: `pantheon messages %s` will show the result", m.To, id)
	}
	return receipt, nil
}

// ack records that the caller has shown a message's answer, so that the answer is not delivered again as a new message.
func (s *Server) ack(r *http.Request) (control.Done, error) {
	id, err := s.fullID(r.Context(), message.ID(r.PathValue("id")))
	if err != nil {
		return control.Done{}, err
	}
	return control.Done{}, s.Exchange.Ack(r.Context(), id)
}

// fullID returns the id of the one message whose id starts with prefix.
func (s *Server) fullID(ctx context.Context, prefix message.ID) (message.ID, error) {
	id, err := s.Store.FullID(ctx, prefix)
	if errors.Is(err, store.ErrNotFound) {
		return "", control.UsageError(fmt.Errorf("there is no message %q", prefix))
	}
	if errors.Is(err, store.ErrAmbiguous) {
		return "", control.UsageError(err)
	}
	return id, err
}
