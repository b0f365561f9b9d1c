package persona

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/heartbeat"
	"pantheon/internal/message"
)

const (
	// Esc fires no hook, so an idle agent ends the turn; but a fault's hook can come after the idle screen.
	idleEndsTurn = 2 * time.Second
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
	Ticket    Ticket          `json:"ticket,omitzero"` // the message that opened it, if one did
	Cause     message.Cause   `json:"cause,omitzero"`
	BeganAt   time.Time       `json:"began_at,omitzero"`
	StoppedAt time.Time       `json:"stopped_at,omitzero"`
	Outcome   message.Outcome `json:"outcome,omitzero"`
	Prompt    string          `json:"prompt,omitempty"` // if it was typed
	Task      string          `json:"task,omitempty"`   // whose result opened it
	Replied   message.Outcome `json:"replied,omitzero"` // through the reply tool
	Fault     agent.Fault     `json:"fault,omitempty"`
	ResetAt   time.Time       `json:"reset_at,omitzero"`
	Hung      string          `json:"hung,omitempty"` // why the watchdog has interrupted it
	Interrupt bool            `json:"interrupt,omitempty"`
	Reason    string          `json:"reason,omitempty"` // for the interrupt
	Escapes   int             `json:"escapes,omitempty"`
	Batch     Batch           `json:"batch,omitzero"`
}

// Joined is a prompt that was submitted during a turn. The agent merges it
// into that turn at the next tool result, or else runs it afterwards.
type Joined struct {
	Ticket Ticket `json:"ticket,omitzero"` // empty if a person typed it
	Merged bool   `json:"merged,omitempty"`
}

// reportSeen stands in for the hooks that some agents lack.
func (s *State) reportSeen(view agent.View) {
	if !strings.HasPrefix(s.Conversation, view.Conversation) {
		s.report(agent.Event{Kind: agent.Opened, Conversation: view.Conversation}, Binding{})
	}
	if failure := view.Failure; failure.Turn != "" && failure.Turn == s.Turn.ID && s.Turn.Phase == TurnRunning {
		s.report(agent.Event{Kind: agent.Faulted, Turn: failure.Turn, Text: failure.Text, Fault: failure.Fault}, Binding{})
	}
}

func (s *State) report(event agent.Event, known Binding) {
	if event.Turn == "" && event.Kind == agent.Prompted {
		event.Turn = string(s.ownID("turn"))
	}
	event.Turn = cmp.Or(event.Turn, s.Turn.ID, s.LastTurn.ID)
	if event.Compacted {
		s.report(agent.Event{Kind: agent.Compacted}, Binding{})
	}
	if event.PID != 0 {
		s.PID = event.PID
	}
	if event.Subagent == "" {
		s.changedAt = s.now
		s.sight.idleAt = time.Time{}
	}
	switch event.Kind {
	case agent.Opened:
		s.closeTurn("the conversation was cleared or switched")
		s.Conversation, s.Transcript, s.orderedAt = event.Conversation, event.Transcript, time.Time{}
		if s.opened(event, known); s.OpenedAt.IsZero() {
			s.OpenedAt, s.FirstConversation = s.now, event.Conversation
		}
	case agent.Compacting:
		s.Compacting = s.Compacting || event.Subagent == ""
	case agent.Compacted:
		if s.Compacting, s.orderedAt = false, (time.Time{}); event.Subagent == "" {
			s.emit(Forgot{s.Conversation})
		}
		if event.Subagent == "" && !s.Turn.Ticket.IsInit() {
			s.forgetHarness()
		}
	case agent.Prompted:
		s.Transcript = cmp.Or(event.Transcript, s.Transcript)
		s.prompted(event)
	case agent.Refused:
		s.LeftOver = s.now
	case agent.Stopped, agent.Faulted:
		if event.Subagent == "" {
			s.stopped(event)
		}
	default:
		if event.Kind == agent.CallBegan {
			s.modelAnswered()
		}
		s.trackRequests(event)
		s.trackCall(event)
		s.noteCall(event)
		s.noteRelay(event)
	}
	s.Jobs.Learn(event, heartbeat.Turn{Init: s.Turn.Ticket.IsInit(), Repair: s.Turn.Ticket.Repair}, s.settings.Jobs)
}

func (s *State) prompted(event agent.Event) {
	var ticket Ticket
	var batch Batch
	if s.Delivery.Phase != NoDelivery && event.Message == s.Delivery.Ticket.ID {
		ticket, s.Delivery = s.Delivery.Ticket, Delivery{}
		if s.queue.remove(ticket.ID); ticket.Stored() {
			s.emit(Started{ticket.ID})
			s.countTurn(ticket)
			if s.Note, s.chosen = (Note{}), ""; ticket.Role == message.Owner || ticket.Role == message.Guest {
				s.Relays = Relays{}
			}
		}
	} else if ticket, batch = s.fired(event); s.joinBatch(ticket, batch, event.Turn) {
		return
	}
	tasks := s.finishTasks(event.Tasks)
	unsure := len(s.Joined) > 0 && s.Turn.ID != event.Turn
	if unsure {
		// This prompt has opened the turn, or has joined one that an earlier prompt opened without a hook.
		s.markMerged()
		s.enter(event.Turn)
	}
	if s.Turn.Phase == NoTurn || s.Turn.ID != event.Turn {
		s.closeTurn(stoppedAtPane)
		s.Turn = Turn{Phase: TurnRunning, ID: event.Turn, Ticket: ticket, Cause: ticket.Cause, BeganAt: s.now, Batch: batch, Prompt: event.Text}
		if ticket.ID == "" && len(tasks) > 0 {
			s.Turn.Cause, s.Turn.Task = tasks[0].Cause, tasks[0].ID
		}
	} else if len(event.Tasks) == 0 {
		s.Joined = append(s.Joined, Joined{Ticket: ticket, Merged: unsure})
		if running := s.Turn.Ticket; running.Stored() {
			s.emit(Noted{running.ID, "another prompt was submitted during its turn, and may shape the answer"})
		}
	}
	for _, task := range tasks {
		if task.Cause.Serves != "" && task.Cause.Serves != s.Turn.Cause.Serves {
			s.emit(Remind{task})
		}
	}
}

func (s *State) stopped(event agent.Event) {
	s.enter(event.Turn)
	s.Turn.Phase, s.Turn.StoppedAt = TurnStopped, s.now
	if s.Turn.Fault, s.Turn.ResetAt = event.Fault, event.ResetAt; event.Kind == agent.Faulted {
		s.Turn.Outcome = message.Outcome{State: message.Failed, Reason: "the model failed: " + event.Text}
		return
	}
	s.Turn.Outcome = cmp.Or(s.Turn.Replied, message.Answer(event.Text))
	s.modelAnswered()
	s.listTasks(event.Tasks)
}

// enter makes sure that the turn from which a hook came is the open one.
func (s *State) enter(id string) {
	if s.Turn.Phase != NoTurn && s.Turn.ID == id {
		s.Turn.Phase, s.Turn.Batch.FiredAt = TurnRunning, time.Time{}
		return
	}
	s.closeTurn(stoppedAtPane)
	s.Turn = Turn{Phase: TurnRunning, ID: id, BeganAt: s.now}
	switch {
	case id == s.LastTurn.ID:
		s.Turn.Cause = s.LastTurn.Cause // it had not ended after all
	case len(s.Joined) == 1 && !s.Joined[0].Merged:
		s.Turn.Ticket, s.Turn.Cause = s.Joined[0].Ticket, s.Joined[0].Ticket.Cause
		s.Joined = nil
	default:
		s.markMerged() // it cannot be told whose turn this is
	}
}

func (s *State) markMerged() {
	for i := range s.Joined {
		s.Joined[i].Merged = true
	}
}

// closeTurn ends the open turn, if any. Without a stop it was interrupted, for this reason.
func (s *State) closeTurn(reason string) {
	turn := s.Turn
	if turn.Phase == NoTurn {
		return
	}
	if turn.Phase == TurnRunning {
		if turn.Interrupt {
			reason = cmp.Or(turn.Reason, "it was stopped with `pantheon interrupt` or `!stop`")
		}
		turn.Outcome = message.Outcome{State: message.Interrupted, Reason: reason}
		if turn.Ticket.ID != "" {
			s.LeftOver = s.now
		}
	}
	s.Turn, s.LastTurn = Turn{}, Turn{ID: turn.ID, Cause: turn.Cause}
	s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool { return call.Subagent == "" && call.ID != "" })
	s.Compacting = false
	s.retire("its turn has ended", func(request Request) bool { return request.Subagent == "" })
	s.emit(TurnEnded{turn, turn.Outcome.State})
	s.remember(turn)
	tickets := append([]Ticket{turn.Ticket}, turn.Batch.Others...)
	switch passes := s.passes(turn); {
	case turn.Ticket.ID == "" && passes && turn.Task != "" && turn.Cause.Serves != "":
		s.emit(Remind{Task{ID: turn.Task, Cause: turn.Cause}})
	case turn.Ticket.ID == "":
		s.followUp(turn.Cause, turn.Outcome)
	case passes && !turn.Ticket.HandOver:
		for _, ticket := range tickets {
			ticket.Retry = true
			s.requeue(ticket, turn.Outcome.Reason)
		}
	case turn.Hung != "" && turn.Phase == TurnRunning && !turn.Interrupt && s.Halting == "":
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
	activity := s.sight.View.Activity
	switch s.Turn.Phase {
	case TurnStopped:
		if activity == agent.Idle || activity != agent.Busy && s.since(s.Turn.StoppedAt) >= stopStands {
			s.closeTurn("")
		}
	case TurnRunning:
		if s.idleFor(idleEndsTurn) {
			s.closeTurn(stoppedAtPane)
		}
	case NoTurn:
		s.Compacting = s.Compacting && !s.idleFor(idleEndsTurn) // one that fails ends with no hook
	}
	if s.Turn.Phase == NoTurn && s.idleFor(idleEndsQueue) {
		for _, joined := range s.Joined {
			if joined.Ticket.ID != "" {
				joined.Ticket.Retry, s.LeftOver = true, s.now
				s.requeue(joined.Ticket, "it was merged into another turn")
			}
		}
		s.Joined = nil
	}
}

// interrupt repeats Escape, since the first may only close a panel or leave vim's insert mode.
func (s *State) interrupt() {
	switch {
	case s.sight.View.Activity == agent.Idle || s.Turn.Escapes >= maxEscapes:
	case s.sight.CopyMode:
		s.emit(LeaveCopyMode{})
	case s.Turn.Escapes == 0 || s.since(s.pressedAt) >= escapeRepeat:
		s.Turn.Escapes++
		s.press(agent.Interrupt)
	}
}
