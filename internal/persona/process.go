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
	// dialogSettle gives a new dialog time to accept keys. consentRetry gives a key time to take effect before it is repeated.
	dialogSettle = 300 * time.Millisecond
	consentRetry = 10 * time.Second
)

func (s *State) onRunnerChange(change RunnerChanged) {
	if change.Launch == s.Launch && change.Process.Live() && s.Process.Live() {
		return
	}
	if s.Process.Live() {
		if change.Quit == s.Launch && s.Halting == "" {
			s.Halting = "the agent was quit at the pane"
		}
		s.processEnded()
	}
	s.Session = Session{Launch: change.Launch, Process: change.Process}
	s.Halting = ""
}

// processEnded ends or requeues the turn, the requests, the prompts and the tasks that the agent had.
func (s *State) processEnded() {
	reason := s.Halting
	if reason == "" {
		reason = "the agent's process ended"
	}
	if s.awaitsCompaction() && (s.Compacting || s.awaitsCommand()) {
		s.Overflows = compactionBroken // a compaction that was cut off says nothing against the conversation
	}
	crashed := s.Turn.Phase == TurnRunning && s.Halting == "" && !s.Turn.Interrupt && !s.Turn.ModelEnded
	if msg := s.Turn.Message; crashed && msg.ID != "" {
		s.keepUnfinished(s.Turn)
		s.emit(TurnEnded{s.Turn, message.Interrupted})
		s.retryOrSetAside(msg, true, reason)
		for _, other := range s.Turn.Batch.Others {
			s.retryOrSetAside(other, true, reason)
		}
	} else {
		s.closeTurn(reason)
	}
	s.withdrawRequests(reason, func(Request) bool { return true })
	for _, merged := range s.MergedPrompts {
		if merged.Message.ID != "" {
			s.retryOrSetAside(merged.Message, true, reason)
		}
	}
	if s.Delivery.Phase != NoDelivery {
		// The prompt's hook can be ended a moment before its agent, which then sends the prompt without a receipt.
		mayHaveRun := s.Delivery.Phase == Entered || s.mayHaveRunUnreported()
		s.retryOrSetAside(s.Delivery.Message, mayHaveRun, reason)
	}
	s.reportLostTasks(reason)
}

// reportLostTasks tells each origin once that its background tasks have ended with the process.
func (s *State) reportLostTasks(reason string) {
	var told []message.Cause
	for _, task := range s.Tasks {
		if task.Running && !slices.Contains(told, task.Cause) {
			told = append(told, task.Cause)
			s.followUp(task.Cause, message.Outcome{State: message.Interrupted, Reason: "its background task was cut off: " + reason})
		}
	}
}

// retryOrSetAside requeues a message whose try was cut off, unless the message may be what keeps ending or stalling the agent.
// The message fails at maxCrashes, and a halt on purpose does not count. started marks the next try as a retry.
func (s *State) retryOrSetAside(msg QueuedMessage, started bool, how string) {
	if started {
		msg.Retry = true
	}
	if s.Halting != "" {
		s.requeue(msg, s.Halting)
		return
	}
	msg.Crashes++
	if msg.Crashes < maxCrashes {
		s.requeue(msg, how)
		return
	}
	reason := fmt.Sprintf("%s %d times while it had this message, so it was set aside", how, maxCrashes)
	s.finish(msg, s.cutShort(Turn{Message: msg}, message.Failed, reason))
}

// replaceable reports whether ending the process now would cost nothing.
func (s *State) replaceable() bool {
	risksUpdate := s.settings.Unproven && s.settings.AgentVersion != s.AgentVersion
	_, isBetweenSteps := s.yieldedMessage()
	return !risksUpdate && !isBetweenSteps && s.Delivery.Phase == NoDelivery && !s.Background() && s.restsAtEmptyPrompt()
}

// restsAtEmptyPrompt reports whether ending the process now would cost no turn, and nothing that a person has typed.
func (s *State) restsAtEmptyPrompt() bool {
	view := s.screen.View
	noDraft := view.Box == agent.Empty || s.box() == agent.Own
	emptyPrompt := view.Screen == agent.Prompt && noDraft && !view.Stashed && view.Activity == agent.Idle
	noTurn := s.Turn.Phase == NoTurn && len(s.MergedPrompts) == 0
	nobodyTyping := s.since(s.screen.KeyAt) >= typingPause
	return noTurn && nobodyTyping && (emptyPrompt || s.OpenedAt.IsZero())
}

// consents reports whether the configuration answers the dialog in view. Only
// start-up dialogs come before the first hook, so nothing later can pass for one.
func (s *State) consents() bool {
	dialog := s.screen.View.StartupDialog
	permitted := dialog == agent.TrustWorkspace && s.settings.Trust || dialog == agent.BypassPermissions && s.settings.Bypass
	return s.OpenedAt.IsZero() && s.hasKey(agent.Agree) && permitted
}

// hasJustConsented reports whether the dialog in view is a start-up question that a key was just pressed in.
// The agent's first hook can come before a capture shows that the question has closed.
func (s *State) hasJustConsented() bool {
	view := s.screen.View
	return view.StartupDialog != agent.NoStartupDialog && view.Content == s.consentedDialog && s.since(s.pressedAt) < consentRetry
}

// asksOnlyConsent reports whether a start-up question that the configuration answers is all that is in the way.
// HoldNoHooks is ignored, because the first hook fires only after that question is answered.
func (s *State) asksOnlyConsent(holds []Hold) bool {
	others := slices.DeleteFunc(slices.Clone(holds), func(hold Hold) bool { return hold == HoldNoHooks })
	return only(others, HoldDialog) && s.consents()
}

// giveConsent presses one key, and no other until the screen shows its effect.
func (s *State) giveConsent() {
	content := s.screen.View.Content
	if s.since(s.screen.obstacleAt) >= dialogSettle && (content != s.consentedDialog || s.since(s.pressedAt) >= consentRetry) {
		s.consentedDialog = content
		s.press(agent.Agree)
	}
}
