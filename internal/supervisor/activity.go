package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// Activity returns what a persona is doing, with its secrets masked. It does not wait for the persona's loop.
func (s *Supervisor) Activity(name string) persona.Activity {
	published := s.loopOf(name).published.Load()
	activity := published.activity
	activity.Turn.Step.Detail = published.spec.Redact(activity.Turn.Step.Detail)
	activity.Turn.LastStep.Detail = published.spec.Redact(activity.Turn.LastStep.Detail)
	return activity
}

// Remark returns what the model last wrote ahead of a tool call, if the open turn serves that message. It reads the transcript.
func (s *Supervisor) Remark(name string, served message.ID) string {
	published := s.loopOf(name).published.Load()
	turn := published.activity.Turn
	if !turn.IsOpen() || turn.Serves != served {
		return ""
	}
	text := published.kind.ReadTurn(agent.Turn{Transcript: published.transcript, ID: turn.ID, BeganAt: turn.BeganAt})
	for _, passage := range slices.Backward(text.Written) {
		if passage.Earlier {
			return published.spec.Redact(passage.Text)
		}
	}
	return ""
}

// StopTurn ends a persona's turn if that serves the message, and reports whether it did.
func (s *Supervisor) StopTurn(ctx context.Context, name string, served message.ID, reason string) (bool, error) {
	l := s.loopOf(name)
	turn, err := ask(ctx, l, stopTurnRequest{served: served, reason: reason})
	if err != nil || !turn.running {
		return false, err
	}
	if l.awaitReport(ctx, interruptLimit, func(r *report) bool { return r.turn != turn.id }) {
		return true, nil
	}
	return false, cmp.Or(ctx.Err(), fmt.Errorf("%s's turn did not stop: an owner can end it with `!restart %[1]s`", name))
}

type stopTurnRequest struct {
	served message.ID
	reason string
}

func (r stopTurnRequest) perform(ctx context.Context, l *loop) (interruptedTurn, error) {
	turn := l.State.Turn
	if turn.Phase != persona.TurnRunning || turn.Cause.Serves != r.served {
		return interruptedTurn{}, nil
	}
	return interruptedTurn{running: true, id: turn.ID}, l.apply(ctx, persona.InterruptAsked{Reason: r.reason})
}

// workOf describes an activity for the status. An open turn takes precedence over any background task.
func (s *Supervisor) workOf(activity persona.Activity) control.Work {
	var work control.Work
	switch turn := activity.Turn; {
	case turn.IsOpen():
		work = control.Work{On: turn.Occasion, Message: turn.Serves, Since: turn.BeganAt, Step: turn.Doing()}
	case len(activity.Background) > 0:
		work = control.Work{On: "an earlier prompt", Message: activity.Background[0], Step: "running a background task"}
	}
	if work.Message == "" {
		return work
	}
	found, _ := s.Store.ServedMessages(s.lifetime, []message.ID{work.Message}) // without it, the status only says less
	for _, served := range found {
		work.On = "a message from " + served.From.Name
		if served.From.Role == message.Job {
			work.On = "the job " + served.From.Name
		}
		if !served.StartedAt.IsZero() {
			work.Since = served.StartedAt
		}
	}
	return work
}
