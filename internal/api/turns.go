package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/supervisor"
)

// turnOf returns the calling persona's current turn. A person has no turn, and gets a usage error.
func (s *Server) turnOf(ctx context.Context, caller string) (supervisor.Turn, error) {
	if caller == "" {
		return supervisor.Turn{}, control.UsageError(errors.New("only a persona can do that, during one of its turns"))
	}
	return s.Supervisor.CurrentTurn(ctx, caller)
}

// delegate hands the message that the caller is answering to another persona.
func (s *Server) delegate(ctx context.Context, caller string, request control.Delegation) (control.Receipt, error) {
	turn, err := s.turnOf(ctx, caller)
	if err != nil {
		return control.Receipt{}, err
	}
	request.To = s.Supervisor.Config().NameOf(request.To)
	if _, err := s.Supervisor.Persona(request.To); err != nil {
		return control.Receipt{}, err
	}
	if err := checkDelegation(caller, request); err != nil {
		return control.Receipt{}, control.UsageError(err)
	}
	if turn.Cause.IsAmbiguous {
		return control.Receipt{}, control.UsageError(fmt.Errorf("nothing was handed over, because %w", message.ErrUnknownScope))
	}
	id, err := s.Switchboard.Delegate(ctx, caller, request.To, request.Task, request.Context, turn.Cause)
	note := fmt.Sprintf("%s has it now, and answers the sender. Unless you have something to add, answer %s.", request.To, message.Silence)
	return control.Receipt{ID: id, State: message.Queued, Note: note}, err
}

func checkDelegation(caller string, request control.Delegation) error {
	if request.To == caller {
		return errors.New("a persona cannot delegate to itself")
	}
	if strings.TrimSpace(request.Context) == "" {
		return fmt.Errorf("give the context too: the decisions so far, and why. %s sees the person's words, but nothing else of this conversation", request.To)
	}
	return cmp.Or(message.CheckText(request.Task), message.CheckText(request.Task+request.Context))
}

// reply posts at once if the message came from a chat. Otherwise the text becomes the answer when the turn ends.
func (s *Server) reply(ctx context.Context, caller string, reply control.Reply) (control.Done, error) {
	turn, err := s.turnOf(ctx, caller)
	if err != nil {
		return control.Done{}, err
	}
	if err := message.CheckText(reply.Text); err != nil {
		return control.Done{}, control.UsageError(err)
	}
	hasChat, err := s.Switchboard.Reply(ctx, caller, turn.Served, reply.Text)
	if err != nil {
		return control.Done{}, err
	}
	isAnswer, err := s.Supervisor.Replied(ctx, caller, persona.Replied{Serves: turn.Cause.Serves, Text: reply.Text, Posted: hasChat})
	switch {
	case err != nil:
		return control.Done{}, err
	case isAnswer:
		return control.Done{Note: "Sent. The final text of this turn is not sent as well."}, nil
	case hasChat:
		return control.Done{Note: "Sent."}, nil
	}
	return control.Done{}, control.UsageError(errors.New("not sent, as no sender waits for this turn's answer: put the text into your final answer"))
}
