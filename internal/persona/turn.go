package persona

import (
	"cmp"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// Esc fires no hook, so an idle agent ends the turn; but a fault's hook can come after the idle screen.
	idleEndsTurn = 2 * time.Second
	// If the transcript shows the fault, its hook is waited for much longer.
	idleEndsFailedTurn = 10 * time.Second
	// A prompt that waited in the agent's own queue starts without a hook, just after a moment of idleness.
	idleEndsQueue = time.Second
	// A stop stands, unless the agent is seen to go on: a hook of the user's can make it continue.
	stopStands   = 2 * time.Second
	escapeRepeat = time.Second // a quicker second Escape would open the rewind menu
	maxEscapes   = 3

	stoppedAtPane = "it was stopped at the pane (Esc, or No at a dialog), or refused by a hook"
)

// TurnPhase is how far a turn has come.
type TurnPhase string

// The phases of a turn.
const (
	NoTurn      TurnPhase = ""
	TurnRunning TurnPhase = "running"
	TurnStopped TurnPhase = "stopped" // its outcome is known, and the agent is winding up
)

// Turn is one run of the agent.
type Turn struct {
	Phase     TurnPhase       `json:"phase,omitempty"`
	ID        string          `json:"id,omitempty"`
	Ticket    QueuedMessage   `json:"ticket,omitzero"` // the message that opened it, if one did
	Cause     message.Cause   `json:"cause,omitzero"`
	BeganAt   time.Time       `json:"began_at,omitzero"`
	StoppedAt time.Time       `json:"stopped_at,omitzero"`
	Outcome   message.Outcome `json:"outcome,omitzero"`
	Written   message.Written `json:"written,omitempty"`
	// ModelEnded is true if the transcript shows that the model has ended the turn, although no stop hook has said so.
	ModelEnded bool `json:"model_ended,omitempty"`
	// EndsInError is true if the transcript shows an error, whose hook has yet to come.
	EndsInError bool `json:"ends_in_error,omitempty"`
	// Delivered has a digest of each passage that was passed on when this turn seemed to have ended before.
	Delivered []string        `json:"delivered,omitempty"`
	Prompt    string          `json:"prompt,omitempty"` // if it was typed
	Task      string          `json:"task,omitempty"`   // whose result opened it
	Replied   message.Outcome `json:"replied,omitzero"` // through the reply tool
	Fault     agent.Fault     `json:"fault,omitempty"`
	Error     string          `json:"error,omitempty"` // in the agent's words
	ResetAt   time.Time       `json:"reset_at,omitzero"`
	Hung      string          `json:"hung,omitempty"` // why the watchdog has interrupted it
	Interrupt bool            `json:"interrupt,omitempty"`
	Reason    string          `json:"reason,omitempty"` // for the interrupt
	Escapes   int             `json:"escapes,omitempty"`
	Batch     Batch           `json:"batch,omitzero"`
}

// MergedPrompt is a prompt that was submitted during a turn. The agent merges it
// into that turn at the next tool result, or else runs it afterwards.
type MergedPrompt struct {
	Ticket QueuedMessage `json:"ticket,omitzero"` // empty if a person typed it
	Merged bool          `json:"merged,omitempty"`
}

// closeTurn ends the open turn, if any. Without a stop it was interrupted, for this reason.
func (s *State) closeTurn(reason string) {
	turn := s.Turn
	if turn.Phase == NoTurn {
		return
	}
	if turn.Phase == TurnRunning && turn.ModelEnded {
		turn.Phase = TurnStopped
		turn.Outcome = s.answerOf(turn)
	}
	if turn.Phase == TurnRunning {
		if turn.Interrupt {
			reason = cmp.Or(turn.Reason, "it was stopped with `pantheon interrupt` or `!stop`")
		}
		turn.Outcome = s.cutShort(turn, message.Interrupted, reason)
		if turn.Ticket.ID != "" {
			s.StalePasteAt = s.now
		}
	}
	s.Turn = Turn{}
	s.LastTurn = Turn{ID: turn.ID, Ticket: QueuedMessage{ID: turn.Ticket.ID}, Cause: turn.Cause, Delivered: digestsOf(turn)}
	s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool { return call.Subagent == "" && call.ID != "" })
	s.Compacting = false
	s.retire("its turn has ended", func(request Request) bool { return request.Subagent == "" })
	s.emit(TurnEnded{turn, turn.Outcome.State})
	s.remember(turn)
	s.countRefusal(turn)
	tickets := append([]QueuedMessage{turn.Ticket}, turn.Batch.Others...)
	switch passes := s.willRetry(turn); {
	case turn.Ticket.ID == "" && passes && turn.Task != "" && turn.Cause.Serves != "":
		s.emit(Remind{Task{ID: turn.Task, Cause: turn.Cause}})
	case turn.Ticket.ID == "":
		s.followUp(turn.Cause, turn.Outcome)
	case passes && !turn.Ticket.HandOver:
		s.keepUnfinished(turn)
		for _, ticket := range tickets {
			ticket.Retry = true
			s.requeue(ticket, turn.Outcome.Reason)
		}
	case turn.Hung != "" && turn.Phase == TurnRunning && !turn.Interrupt && s.Halting == "":
		s.keepUnfinished(turn)
		for _, ticket := range tickets {
			s.cutOff(ticket, true, turn.Hung)
		}
	default:
		s.finish(turn.Ticket, turn.Outcome)
		s.finishBatch(turn)
	}
}

// settleTurn ends what the latest look shows to be over.
func (s *State) settleTurn() {
	activity := s.screen.View.Activity
	switch s.Turn.Phase {
	case TurnStopped:
		if activity == agent.Idle || activity != agent.Busy && s.since(s.Turn.StoppedAt) >= stopStands {
			s.closeTurn("")
		}
	case TurnRunning:
		limit := idleEndsTurn
		if s.Turn.EndsInError {
			limit = idleEndsFailedTurn
		}
		if s.idleFor(limit) {
			s.closeTurn(stoppedAtPane)
		}
	case NoTurn:
		s.Compacting = s.Compacting && !s.idleFor(idleEndsTurn) // one that fails ends with no hook
	}
	if s.Turn.Phase == NoTurn && s.idleFor(idleEndsQueue) {
		for _, joined := range s.MergedPrompts {
			if joined.Ticket.ID != "" {
				joined.Ticket.Retry, s.StalePasteAt = true, s.now
				s.requeue(joined.Ticket, "it was merged into another turn")
			}
		}
		s.MergedPrompts = nil
	}
}

// interrupt repeats Escape, since the first may only close a panel or leave vim's insert mode.
func (s *State) interrupt() {
	switch {
	case s.screen.View.Activity == agent.Idle || s.Turn.Escapes >= maxEscapes || !s.hasKey(agent.Interrupt):
	case s.screen.CopyMode:
		s.emit(LeaveCopyMode{})
	case s.Turn.Escapes == 0 || s.since(s.pressedAt) >= escapeRepeat:
		s.Turn.Escapes++
		s.press(agent.Interrupt)
	}
}
