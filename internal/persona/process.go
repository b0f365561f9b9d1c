package persona

import (
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	maxCrashes = 3
	// A dialog is given time to start listening, and a key time to show.
	dialogSettle = 300 * time.Millisecond
	consentRetry = 10 * time.Second
)

func (s *State) onRunnerChange(observed RunnerChanged) {
	if observed.Launch == s.Launch && observed.Process.Live() && s.Process.Live() {
		return
	}
	if s.Process.Live() {
		if observed.Quit == s.Launch && s.Halting == "" {
			s.Halting = "the agent was quit at the pane"
		}
		s.processEnded()
	}
	s.Session, s.Halting = Session{Launch: observed.Launch, Process: observed.Process}, ""
}

// processEnded settles everything that was in the agent's hands.
func (s *State) processEnded() {
	reason := s.Halting
	if reason == "" {
		reason = "the agent's process ended"
	}
	if s.awaitsCompaction() && (s.Compacting || s.awaitsCommand()) {
		s.Overflows = compactionBroken // a compaction that was cut off says nothing against the conversation
	}
	crashed := s.Turn.Phase == TurnRunning && s.Halting == "" && !s.Turn.Interrupt && !s.Turn.ModelEnded
	if ticket := s.Turn.Ticket; crashed && ticket.ID != "" {
		s.keepUnfinished(s.Turn)
		s.emit(TurnEnded{s.Turn, message.Interrupted})
		s.cutOff(ticket, true, reason)
		for _, other := range s.Turn.Batch.Others {
			s.cutOff(other, true, reason)
		}
	} else {
		s.closeTurn(reason)
	}
	s.retire(reason, func(Request) bool { return true })
	for _, joined := range s.MergedPrompts {
		if joined.Ticket.ID != "" {
			s.cutOff(joined.Ticket, true, reason)
		}
	}
	if s.Delivery.Phase != NoDelivery {
		s.cutOff(s.Delivery.Ticket, false, reason)
	}
	var told []message.Cause
	for _, task := range s.Tasks {
		if task.Running && !slices.Contains(told, task.Cause) {
			told = append(told, task.Cause)
			s.followUp(task.Cause, message.Outcome{State: message.Interrupted, Reason: "its background task was cut off: " + reason})
		}
	}
}

// cutOff offers a message again, unless it may be what keeps ending or stalling the agent.
func (s *State) cutOff(ticket QueuedMessage, started bool, how string) {
	ticket.Retry = ticket.Retry || started
	if s.Halting != "" {
		s.requeue(ticket, s.Halting)
	} else if ticket.Crashes++; ticket.Crashes < maxCrashes {
		s.requeue(ticket, how)
	} else {
		reason := fmt.Sprintf("%s %d times while it had this message, so it was set aside", how, maxCrashes)
		s.finish(ticket, s.cutShort(Turn{Ticket: ticket}, message.Failed, reason))
	}
}

// replaceable reports whether ending the process now would cost nothing.
func (s *State) replaceable() bool {
	view := s.screen.View
	emptyPrompt := view.Screen == agent.Prompt && view.Box == agent.Empty && !view.Stashed && view.Activity == agent.Idle
	risksUpdate := s.settings.Unproven && s.settings.AgentVersion != s.AgentVersion
	return !risksUpdate && s.Turn.Phase == NoTurn && len(s.MergedPrompts) == 0 && s.Delivery.Phase == NoDelivery && !s.Background() &&
		s.since(s.screen.KeyAt) >= typingPause && (emptyPrompt || s.OpenedAt.IsZero())
}

// consents reports whether the configuration answers the dialog in view. Only
// start-up dialogs come before the first hook, so nothing later can pass for one.
func (s *State) consents() bool {
	consent := s.screen.View.StartupDialog
	return s.OpenedAt.IsZero() && s.hasKey(agent.Agree) &&
		(consent == agent.TrustWorkspace && s.settings.Trust || consent == agent.BypassPermissions && s.settings.Bypass)
}

// asksOnlyConsent reports whether a start-up question that the configuration answers is all that is in the way.
// Whether hooks will fire shows only after it.
func (s *State) asksOnlyConsent(holds []Hold) bool {
	others := slices.DeleteFunc(slices.Clone(holds), func(hold Hold) bool { return hold == HoldNoHooks })
	return only(others, HoldDialog) && s.consents()
}

// giveConsent presses one key, and no other until the screen shows its effect.
func (s *State) giveConsent() {
	content := s.screen.View.Content
	if s.since(s.screen.obstacleAt) >= dialogSettle && (content != s.consented || s.since(s.pressedAt) >= consentRetry) {
		s.consented = content
		s.press(agent.Agree)
	}
}
