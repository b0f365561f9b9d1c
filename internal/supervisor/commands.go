package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/warning"
)

// How long a command waits for the agent to do its part.
const (
	interruptLimit = 15 * time.Second
	handOverLimit  = 2 * time.Minute
	heartbeatLimit = 3 * time.Minute
)

const reasonRestarted = "the persona was restarted"

// Command applies a verb to a persona. caller is the persona that gives the command, or empty for a person.
func (s *Supervisor) Command(ctx context.Context, caller, name string, verb control.Verb) (control.Done, error) {
	s.Refresh()
	l, err := s.configuredLoop(name)
	if err != nil {
		return control.Done{}, err
	}
	switch verb {
	case control.Up:
		return ask(ctx, l, upRequest{})
	case control.Down:
		return control.Done{}, s.down(l)
	case control.Restart:
		return ask(ctx, l, restartRequest{})
	case control.RestartBlank:
		return ask(ctx, l, restartRequest{newConversation: true})
	case control.RestartFresh:
		// The hand-over may interrupt the caller, and must end in the restart all the same.
		whyNoNote := l.askForNote(s.lifetime)
		_, err := ask(s.lifetime, l, restartRequest{newConversation: true})
		return control.Done{Note: whyNoNote}, err
	case control.Compact:
		_, err := ask(ctx, l, applyRequest{persona.CompactAsked{}})
		return control.Done{Note: name + " compacts its conversation as soon as it is idle"}, err
	case control.Interrupt:
		return l.interrupt(ctx, caller)
	case control.Heartbeat, control.HeartbeatReset:
		return l.heartbeat(ctx, caller, verb == control.HeartbeatReset)
	}
	return control.Done{}, control.UsageError(fmt.Errorf("there is no command %q", verb))
}

type upRequest struct{}

// perform also ends the backoff after any failure, since whoever runs `up` has probably fixed its cause.
func (upRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	if err := l.apply(ctx, persona.RetryAsked{}); err != nil {
		return control.Done{}, err
	}
	if l.State.Process == persona.Backoff {
		if err := l.halt(ctx, "`pantheon up` tried again"); err != nil {
			return control.Done{}, err
		}
	}
	return control.Done{}, l.setDown(ctx, false)
}

type restartRequest struct{ newConversation bool }

func (r restartRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	if err := l.halt(ctx, reasonRestarted); err != nil {
		return control.Done{}, err
	}
	if err := l.apply(ctx, persona.RetryAsked{}); err != nil {
		return control.Done{}, err
	}
	if r.newConversation {
		err := errors.Join(l.folder.Conversation().Remove(), l.db.Unbind(ctx, l.name), l.apply(ctx, persona.ConversationsDropped{}))
		if err != nil {
			return control.Done{}, err
		}
	}
	return control.Done{}, l.setDown(ctx, false)
}

// askForNote has the persona write a note for its next conversation. It returns why there is no note, if the caller should know.
func (l *loop) askForNote(ctx context.Context) string {
	conversation, _ := l.folder.Conversation().Read() // a damaged record has no conversation to ask
	if !conversation.Resumable {
		return ""
	}
	if p, _ := l.supervisor.Config().Persona(l.name); p.PerThread && l.published.Load().inThread {
		return "" // a thread's note must not reach the main conversation
	}
	if !l.published.Load().canAnswer() {
		return l.name + " could not answer, so there is no hand-over note."
	}
	if _, err := ask(ctx, l, noteRequest{}); err == nil {
		l.awaitReport(ctx, handOverLimit, func(r *report) bool { return !r.writingNote || !r.canAnswer() })
	}
	if !l.published.Load().hasNote {
		return l.name + " wrote no hand-over note."
	}
	return ""
}

type noteRequest struct{}

func (noteRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	l.captureSoon()
	if err := l.apply(ctx, persona.HandOverAsked{}); err != nil {
		return control.Done{}, err
	}
	return control.Done{}, l.apply(ctx, persona.InterruptAsked{Reason: reasonRestarted})
}

// interrupt returns when the running turn has ended.
func (l *loop) interrupt(ctx context.Context, caller string) (control.Done, error) {
	request := interruptRequest{byPersona: caller != "", reason: "it was stopped with `pantheon interrupt`"}
	if caller != "" {
		request.reason = caller + " stopped it"
	}
	turn, err := l.endTurn(ctx, request, "pantheon restart "+l.name)
	if err != nil || turn.running {
		return control.Done{}, err
	}
	return control.Done{Note: l.name + " has no running turn"}, nil
}

// InterruptFromChat stops a persona's turn for the person named by, and returns when the turn has ended.
func (s *Supervisor) InterruptFromChat(ctx context.Context, name, by string) (control.Stopped, error) {
	s.Refresh()
	l, err := s.configuredLoop(name)
	if err != nil {
		return control.Stopped{}, err
	}
	began := s.Now()
	turn, err := l.endTurn(ctx, interruptRequest{reason: by + " stopped it"}, "!restart "+name)
	if err != nil || !turn.running {
		return control.Stopped{}, err
	}
	toldIn, err := ask(ctx, l, outcomePlaceRequest{of: turn.serves, since: began})
	return control.Stopped{WasRunning: true, ToldIn: toldIn}, err
}

// endTurn waits for the end of the turn that it interrupts. restart is the command to suggest if that does not come.
func (l *loop) endTurn(ctx context.Context, request interruptRequest, restart string) (interruptedTurn, error) {
	turn, err := ask(ctx, l, request)
	if err != nil || turn.id == "" || l.awaitReport(ctx, interruptLimit, func(r *report) bool { return r.turn != turn.id }) {
		return turn, err
	}
	return turn, cmp.Or(ctx.Err(), fmt.Errorf("%s's turn did not stop: end it with `%s`", l.name, restart))
}

// outcomePlaceRequest asks where a turn's outcome is posted. It goes through the loop, because a published report
// may show the turn's end before that is committed.
type outcomePlaceRequest struct {
	of    message.ID
	since time.Time
}

func (r outcomePlaceRequest) perform(ctx context.Context, l *loop) (place.Place, error) {
	return l.db.PlaceOfOutcome(ctx, r.of, r.since)
}

type interruptRequest struct {
	byPersona bool
	reason    string
}

type interruptedTurn struct {
	running bool
	id      string
	serves  message.ID // the message whose sender hears how the turn ends
}

func (r interruptRequest) perform(ctx context.Context, l *loop) (interruptedTurn, error) {
	if l.State.Turn.Phase != persona.TurnRunning {
		return interruptedTurn{id: l.State.Turn.ID}, nil // a turn that has stopped may have yet to be closed
	}
	// The key that stops a turn would also dismiss a dialog, and that is a person's decision.
	if r.byPersona && slices.Contains(l.State.Report().Holds, persona.HoldDialog) {
		return interruptedTurn{}, control.UsageError(fmt.Errorf("%s shows a dialog, and a persona cannot answer one: ask its owner", l.name))
	}
	turn := interruptedTurn{running: true, id: l.State.Turn.ID, serves: cmp.Or(l.State.Turn.Message.ID, l.State.Turn.Cause.Serves)}
	return turn, l.apply(ctx, persona.InterruptAsked{Reason: r.reason})
}

// heartbeat has the session's jobs checked, and waits for the result unless that cannot come soon.
func (l *loop) heartbeat(ctx context.Context, caller string, reset bool) (control.Done, error) {
	if _, err := ask(ctx, l, heartbeatRequest{reset: reset}); err != nil {
		return control.Done{}, err
	}
	if caller != l.name { // the check of a persona's own jobs comes after the turn that asks for it
		l.awaitReport(ctx, heartbeatLimit, func(r *report) bool {
			return !r.checkingJobs || r.State == persona.StatusStopped || r.State == persona.StatusBlocked
		})
	}
	result := l.published.Load()
	if result.checkingJobs {
		return control.Done{Note: fmt.Sprintf("%s is %s, so its jobs are checked when it is next idle", l.name, result.State)}, ctx.Err()
	}
	if failure, failed := result.Warnings.Find(warning.HeartbeatFailed); failed {
		return control.Done{}, errors.New(failure.Text)
	}
	return control.Done{Note: l.name + "'s jobs are in order"}, nil
}

type heartbeatRequest struct{ reset bool }

func (r heartbeatRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	l.captureSoon()
	return control.Done{}, l.apply(ctx, persona.CheckAsked{Reset: r.reset})
}
