package persona

import (
	"cmp"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
)

// inferHooks stands in for the hooks that some agents lack.
func (s *State) inferHooks(view agent.View) {
	if !strings.HasPrefix(s.Conversation, view.Conversation) {
		s.onHook(agent.Event{Kind: agent.Opened, Conversation: view.Conversation}, Binding{})
	}
	if failure := view.Failure; failure.Turn != "" && failure.Turn == s.Turn.ID && s.Turn.Phase == TurnRunning {
		s.onHook(agent.Event{Kind: agent.Faulted, Turn: failure.Turn, Text: failure.Text, Fault: failure.Fault}, Binding{})
	}
	if failure := view.CompactionFailure; failure.Text != "" && s.awaitsCompaction() && failure.Turn != s.LastTurn.ID {
		s.compactionFailed(failure)
	}
}

func (s *State) onHook(event agent.Event, known Binding) {
	if event.Turn == "" && event.Kind == agent.Prompted {
		event.Turn = string(s.ownID("turn"))
	}
	event.Turn = cmp.Or(event.Turn, s.Turn.ID, s.LastTurn.ID)
	if event.Compacted {
		s.onHook(agent.Event{Kind: agent.Compacted}, Binding{})
	}
	s.HookDoubt = HookDoubt{}
	if event.PID != 0 {
		s.PID = event.PID
	}
	if event.Subagent == "" {
		s.changedAt = s.now
		s.screen.idleAt = time.Time{}
	}
	switch event.Kind {
	case agent.Opened:
		s.closeTurn("the conversation was cleared or switched")
		s.Conversation, s.Transcript, s.commandTypedAt = event.Conversation, event.Transcript, time.Time{}
		if s.opened(event, known); s.OpenedAt.IsZero() {
			s.OpenedAt, s.FirstConversation = s.now, event.Conversation
		}
	case agent.Compacting:
		s.Compacting = s.Compacting || event.Subagent == ""
	case agent.Compacted:
		if s.Compacting, s.commandTypedAt = false, (time.Time{}); event.Subagent == "" {
			s.emit(Forgot{s.Conversation})
		}
		if event.Subagent == "" && !s.Turn.Ticket.IsInit() {
			s.forgetHarness()
		}
	case agent.Prompted:
		s.Transcript = cmp.Or(event.Transcript, s.Transcript)
		s.prompted(event)
	case agent.Refused:
		s.StalePasteAt = s.now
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
	var ticket QueuedMessage
	var batch Batch
	if s.Delivery.Phase != NoDelivery && event.Message == s.Delivery.Ticket.ID {
		ticket, s.Delivery = s.Delivery.Ticket, Delivery{}
		if s.queue.remove(ticket.ID); ticket.Stored() {
			s.emit(Started{ticket.ID})
			s.countTurn(ticket)
			if s.HandOverNote, s.chosen = (HandOverNote{}), ""; ticket.Role == message.Owner || ticket.Role == message.Guest {
				s.Relays = Relays{}
			}
		}
	} else if ticket, batch = s.fired(event); s.joinBatch(ticket, batch, event.Turn) {
		return
	}
	tasks := s.finishTasks(event.Tasks)
	unsure := len(s.MergedPrompts) > 0 && s.Turn.ID != event.Turn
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
		if ticket.ID == "" && event.Continues {
			s.takeUpLastTurn()
		}
	} else if len(event.Tasks) == 0 {
		s.MergedPrompts = append(s.MergedPrompts, MergedPrompt{Ticket: ticket, Merged: unsure})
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
	s.Turn.Fault = event.Fault
	s.Turn.ResetAt = event.ResetAt
	s.addWritten(writtenAtStop(event))
	if event.Kind == agent.Faulted {
		s.Turn.Error = event.Text
		s.Turn.Outcome = s.cutShort(s.Turn, message.Failed, "the model failed: "+event.Text)
		return
	}
	s.Turn.Outcome = s.answerOf(s.Turn)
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
		s.takeUpLastTurn() // it had not ended after all
	case len(s.MergedPrompts) == 1 && !s.MergedPrompts[0].Merged:
		s.Turn.Ticket, s.Turn.Cause = s.MergedPrompts[0].Ticket, s.MergedPrompts[0].Ticket.Cause
		s.MergedPrompts = nil
	default:
		s.markMerged() // it cannot be told whose turn this is
	}
}

func (s *State) markMerged() {
	for i := range s.MergedPrompts {
		s.MergedPrompts[i].Merged = true
	}
}
