package persona

import (
	"cmp"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
)

// inferHooks derives from the view the events for which some agents have no hook.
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

// onHookFired applies a hook of the present launch, once. Hooks of other launches are ignored, except for a compaction:
// the present launch has resumed the compacted conversation, which must read the harness again.
func (s *State) onHookFired(event HookFired) {
	isCurrent := event.Launch == s.Launch && s.Process.Live()
	isAbort := event.Kind == agent.Ended && !event.ModelEnded && !event.Failed && !event.Yielded
	switch {
	case isAbort && event.DuringExit:
		// A signal has cut the turn off, so Esc must not be blamed. processEnded will retry or end its messages.
	case isCurrent && !s.isRepeat(event.Mod):
		s.onHook(event.Event, event.Known)
	case !isCurrent && event.Kind == agent.Compacted && event.Subagent == "" && s.Conversation != "":
		s.forgetHarness()
	}
}

// onHook applies one hook's event. For a conversation that has been opened, known is its binding, if it has one.
func (s *State) onHook(event agent.Event, known Binding) {
	if event.Kind == agent.RequestEnded {
		s.onRequestEnded(event) // it is no hook of the agent's, so it proves nothing about them
		return
	}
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
	wasAway := s.HasLeftMain
	switch event.Kind {
	case agent.Opened:
		s.onOpened(event, known)
	case agent.Compacting:
		if event.Subagent == "" {
			s.Compacting = true
		}
	case agent.Compacted:
		s.onCompacted(event)
	case agent.Prompted:
		s.Transcript = cmp.Or(event.Transcript, s.Transcript)
		s.onPrompted(event)
	case agent.Refused:
		s.StalePasteAt = s.now
	case agent.SignedIn:
		s.onSignedIn()
	case agent.Blocked:
		s.onBlocked(event.Turn, event.Text)
	case agent.Ended:
		s.onEnded(event)
	case agent.Stopped, agent.Faulted:
		if event.Subagent == "" {
			s.onStopped(event)
		}
	default:
		if event.Kind == agent.CallBegan {
			s.modelAnswered()
		}
		s.trackRequests(event)
		s.trackCall(event)
		s.recordToolCall(event)
		s.countRelay(event)
	}
	s.Jobs.Learn(event, heartbeat.Turn{Init: s.Turn.Message.IsInit(), Repair: s.Turn.Message.Repair}, s.settings.Jobs)
	if wasAway && !s.HasLeftMain && s.Thread == "" && event.Resumed {
		s.returnedToMain()
	}
	if event.Final && event.Subagent == "" {
		s.closeTurn("")
	}
}

func (s *State) onOpened(event agent.Event, known Binding) {
	s.closeTurn("the conversation was cleared or switched")
	s.Conversation = event.Conversation
	s.Transcript = event.Transcript
	s.commandTypedAt = time.Time{}
	s.ContextSize = agent.ContextSize{}
	s.Mod.Launched = s.Mod.Launched || event.WithMod
	s.bindConversation(event, known)
	if s.Delivery.Phase == Submitted && s.Delivery.Message.Command == "" {
		s.dropDelivery() // the prompt has waited in the agent while a person changed the conversation
	}
	if s.OpenedAt.IsZero() {
		s.OpenedAt = s.now
		s.FirstConversation = event.Conversation
	}
}

func (s *State) onCompacted(event agent.Event) {
	s.Compacting = false
	s.commandTypedAt = time.Time{}
	if event.Subagent != "" {
		return
	}
	s.emit(Forgot{s.Conversation})
	s.ContextSize.Tokens = 0
	if msg := s.Turn.Message; !msg.IsInit() && msg.WithHarness == "" {
		s.forgetHarness()
	}
}

// onPrompted works out where a submitted prompt came from, and whether it opens a turn or joins the running one.
func (s *State) onPrompted(event agent.Event) {
	var msg QueuedMessage
	var batch Batch
	byMod := false
	if s.Delivery.Phase != NoDelivery && event.Message == s.Delivery.Message.ID {
		byMod = s.Delivery.Phase == Submitted
		msg = s.confirmDelivery()
	} else {
		msg, batch = s.fired(event)
		if s.joinBatch(msg, batch, event.Turn) {
			return
		}
	}
	tasks := s.finishTasks(event.Tasks)
	unsure := len(s.MergedPrompts) > 0 && s.Turn.ID != event.Turn
	if unsure {
		// This prompt has opened the turn, or has joined one that an earlier prompt opened without a hook.
		s.markMerged()
		s.enterTurn(event.Turn)
	}
	if s.Turn.Phase == NoTurn || s.Turn.ID != event.Turn {
		s.openTurn(event, msg, batch, tasks)
		s.Turn.ByMod = byMod
	} else if len(event.Tasks) == 0 {
		s.MergedPrompts = append(s.MergedPrompts, MergedPrompt{Message: msg, Merged: unsure})
		if running := s.Turn.Message; running.Stored() {
			s.emit(Noted{running.ID, "another prompt was submitted during its turn, and may shape the answer"})
		}
	}
	for _, task := range tasks {
		if task.Cause.Serves != "" && task.Cause.Serves != s.Turn.Cause.Serves {
			s.emit(Remind{task})
		}
	}
}

// confirmDelivery ends the delivery with its receipt, and returns the message that was delivered.
func (s *State) confirmDelivery() QueuedMessage {
	msg := s.Delivery.Message
	s.Delivery = Delivery{}
	s.queue.remove(msg.ID)
	if !msg.Stored() {
		return msg
	}
	s.emit(Started{ID: msg.ID})
	for _, joined := range msg.Joined {
		s.queue.remove(joined.ID)
		s.emit(Started{ID: joined.ID, JoinedTo: msg.ID})
	}
	s.Yielded = Yielded{}
	s.countTurn(msg)
	if s.initDue() {
		s.Init.Passings++
	}
	s.HandOverNote = HandOverNote{}
	s.chosen = ""
	if msg.Role == message.Owner || msg.Role == message.Guest {
		s.Relays = Relays{}
	}
	return msg
}

// openTurn starts the turn of a prompt. If the prompt is no message, the turn serves the origin
// of the first finished task, or that of the last turn if the agent continues it.
func (s *State) openTurn(event agent.Event, msg QueuedMessage, batch Batch, finished []Task) {
	s.closeTurn(stoppedAtPane)
	s.Turn = Turn{
		Phase:   TurnRunning,
		ID:      event.Turn,
		Message: msg,
		Cause:   msg.Cause,
		BeganAt: s.now,
		Batch:   batch,
		Prompt:  event.Text,
	}
	if msg.ID != "" {
		return
	}
	if len(finished) > 0 {
		s.Turn.Cause = finished[0].Cause
		s.Turn.Task = finished[0].ID
	}
	if event.Continues {
		s.continueLastTurn()
	}
}

// onStopped records the turn's outcome. Unless the stop is final, the turn stays open, because a hook of the user's can make the agent go on.
func (s *State) onStopped(event agent.Event) {
	s.enterTurn(event.Turn)
	s.Turn.Phase = TurnStopped
	s.Turn.StoppedAt = s.now
	s.Turn.Fault = event.Fault
	s.Turn.ResetAt = event.ResetAt
	s.Turn.FinalCounts = append(s.Turn.FinalCounts, event.FinalCounts...)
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

// onBlocked ends a turn whose prompt never reached the model.
func (s *State) onBlocked(turn, reason string) {
	if s.Turn.Phase == TurnRunning && s.Turn.ID == turn {
		s.closeTurn("a hook of the user's refused it: " + cmp.Or(strings.TrimSpace(reason), "it gave no reason"))
	}
}

// onEnded closes a turn that is over. A turn that has failed is left to its fault's hook, which may come later.
func (s *State) onEnded(event agent.Event) {
	s.ContextSize = event.ContextSize
	s.noteWindows(event)
	if s.Turn.Phase == NoTurn || s.Turn.ID != event.Turn {
		return
	}
	s.addWritten(event.Written)
	if event.Failed {
		s.Turn.EndsInError = true
		return
	}
	s.Turn.HasYielded = event.Yielded && s.Turn.YieldRequest != 0
	s.Turn.HasOutput = event.HasOutput
	s.Turn.ModelEnded = s.Turn.ModelEnded || event.ModelEnded
	s.closeTurn(cmp.Or(s.Halting, stoppedAtPane)) // an agent that is told to exit may abort its turn first
}

// enterTurn makes sure that the turn from which a hook came is the open one.
func (s *State) enterTurn(id string) {
	if s.Turn.Phase != NoTurn && s.Turn.ID == id {
		s.Turn.Phase = TurnRunning
		s.Turn.Batch.FiredAt = time.Time{}
		return
	}
	s.closeTurn(stoppedAtPane)
	s.Turn = Turn{Phase: TurnRunning, ID: id, BeganAt: s.now}
	switch {
	case id == s.LastTurn.ID:
		s.continueLastTurn() // the last turn had not ended after all
	case len(s.MergedPrompts) == 1 && !s.MergedPrompts[0].Merged:
		s.Turn.Message = s.MergedPrompts[0].Message
		s.Turn.Cause = s.Turn.Message.Cause
		s.MergedPrompts = nil
	default:
		s.markMerged() // there is no telling which prompt opened this turn
	}
}

func (s *State) markMerged() {
	for i := range s.MergedPrompts {
		s.MergedPrompts[i].Merged = true
	}
}
