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
	// A stop is final after this long, unless the agent is busy again: a hook of the user's can make it continue.
	stopStands   = 2 * time.Second
	escapeRepeat = time.Second // a quicker second Escape would open the rewind menu
	maxEscapes   = 3
	// abortWait is how long the mod is given to stop a turn, before Escape is tried.
	abortWait = 2 * time.Second

	stoppedByCommand = "it was stopped with `pantheon interrupt` or `!stop`"
	stoppedAtPane    = "it was stopped at the pane (Esc, or No at a dialog), or refused by a hook"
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
	Message   QueuedMessage   `json:"ticket,omitzero"` // the message that opened it, if one did
	Cause     message.Cause   `json:"cause,omitzero"`
	BeganAt   time.Time       `json:"began_at,omitzero"`
	StoppedAt time.Time       `json:"stopped_at,omitzero"`
	Outcome   message.Outcome `json:"outcome,omitzero"`
	Written   message.Written `json:"written,omitempty"`
	// ModelEnded is true if the transcript or the mod shows that the model has ended the turn, although no stop hook has said so.
	ModelEnded bool `json:"model_ended,omitempty"`
	// EndsInError is true if the transcript shows an error, whose hook has yet to come.
	EndsInError bool `json:"ends_in_error,omitempty"`
	// Delivered has a digest of each passage that was passed on when this turn seemed to have ended before.
	Delivered []string        `json:"delivered,omitempty"`
	Prompt    string          `json:"prompt,omitempty"` // the prompt's text, if it was typed
	Task      string          `json:"task,omitempty"`   // the background task whose result opened the turn
	Replied   message.Outcome `json:"replied,omitzero"` // what was sent through the reply tool
	Fault     agent.Fault     `json:"fault,omitempty"`
	Error     string          `json:"error,omitempty"` // in the agent's words
	ResetAt   time.Time       `json:"reset_at,omitzero"`
	Hung      string          `json:"hung,omitempty"` // why the watchdog has interrupted it
	Interrupt bool            `json:"interrupt,omitempty"`
	Reason    string          `json:"reason,omitempty"` // why the interrupt was asked for
	Escapes   int             `json:"escapes,omitempty"`
	// AbortRequest is the id of the request with which the mod was asked to stop the turn.
	AbortRequest int `json:"abort_request,omitempty"`
	// YieldRequest is the id of the request with which the mod was asked to end the turn for its speaker's new words.
	YieldRequest int `json:"yield_request,omitempty"`
	// HasYielded is true if the turn has ended because of YieldRequest, and HasOutput if the model had produced output by then.
	HasYielded bool `json:"has_yielded,omitempty"`
	HasOutput  bool `json:"has_output,omitempty"`
	// ByMod is true if the mod submitted the prompt, which then never returns to the input box.
	ByMod bool       `json:"by_mod,omitempty"`
	Batch Batch      `json:"batch,omitzero"`
	Tools ToolCounts `json:"tools,omitempty"`
	// FinalCounts are the tokens that the model's replies have used, as the mod has reported them.
	FinalCounts []agent.Tokens `json:"final_counts,omitempty"`
}

// MergedPrompt is a prompt that was submitted during a turn. The agent merges it
// into that turn at the next tool result, or else runs it afterwards.
type MergedPrompt struct {
	Message QueuedMessage `json:"ticket,omitzero"` // empty if a person typed it
	Merged  bool          `json:"merged,omitempty"`
}

// closeTurn ends the open turn, if there is one. A turn that has not stopped by itself counts as interrupted, for the given reason.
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
			reason = cmp.Or(turn.Reason, stoppedByCommand)
		}
		turn.Outcome = s.cutShort(turn, message.Interrupted, reason)
		if turn.Message.ID != "" && !turn.ByMod {
			s.StalePasteAt = s.now
		}
	}
	s.Turn = Turn{}
	s.LastTurn = Turn{
		ID:        turn.ID,
		Message:   QueuedMessage{ID: turn.Message.ID, Joined: turn.Message.Joined},
		Cause:     turn.Cause,
		Delivered: digestsOf(turn),
	}
	s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool { return call.Subagent == "" && call.ID != "" })
	s.Compacting = false
	s.withdrawRequests("its turn has ended", func(request Request) bool { return request.Subagent == "" })
	s.emit(TurnEnded{turn, turn.Outcome.State})
	s.remember(turn)
	if s.judgeChosenModel(turn) && turn.Message.Stored() {
		turn.Message.Retry = true
		s.requeue(turn.Message, "the model that was chosen is refused")
		return
	}
	s.countRefusal(turn)
	s.finishOrRetry(turn)
}

// finishOrRetry passes on the outcome of a closed turn, or has its messages tried again.
func (s *State) finishOrRetry(turn Turn) {
	messages := append([]QueuedMessage{turn.Message}, turn.Batch.Others...)
	retry := s.willRetry(turn)
	endedByHang := turn.Hung != "" && turn.Phase == TurnRunning && !turn.Interrupt && s.Halting == ""
	switch {
	case turn.Message.ID == "" && retry && turn.Task != "" && turn.Cause.Serves != "":
		s.emit(Remind{Task{ID: turn.Task, Cause: turn.Cause}})
	case turn.Message.ID == "":
		s.followUp(turn.Cause, turn.Outcome)
	case turn.HasYielded && turn.Phase == TurnRunning && !turn.Interrupt:
		s.requeueYielded(turn)
	case retry && !turn.Message.HandOver:
		s.keepUnfinished(turn)
		for _, msg := range messages {
			msg.Retry = true
			s.requeue(msg, turn.Outcome.Reason)
		}
	case endedByHang:
		s.keepUnfinished(turn)
		for _, msg := range messages {
			s.retryOrSetAside(msg, true, turn.Hung)
		}
	default:
		s.finish(turn.Message, turn.Outcome)
		s.finishBatch(turn)
	}
}

// settleTurn ends the turn or the compaction that the latest capture shows to be over, and requeues the merged messages.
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
		if !s.Turn.Interrupt && !s.Turn.ModelEnded && !s.Turn.EndsInError && s.Turn.Hung == "" {
			limit = max(limit, s.settings.IdleLag)
		}
		if s.idleFor(limit) {
			s.closeTurn(stoppedAtPane)
		}
	case NoTurn:
		if s.idleFor(idleEndsTurn) {
			s.Compacting = false // a compaction that fails fires no hook
		}
	}
	if s.Turn.Phase == NoTurn && s.idleFor(idleEndsQueue) {
		for _, merged := range s.MergedPrompts {
			if merged.Message.ID != "" {
				merged.Message.Retry = true
				s.StalePasteAt = s.now
				s.requeue(merged.Message, "it was merged into another turn")
			}
		}
		s.MergedPrompts = nil
	}
}

// onInterruptAsked marks the running turn to be stopped. It also cancels the messages that were about to join the turn,
// since they are part of the same request.
func (s *State) onInterruptAsked(event InterruptAsked) {
	s.Turn.Interrupt = s.Turn.Phase == TurnRunning
	s.Turn.Escapes = 0
	s.Turn.Reason = event.Reason
	if !s.Turn.Interrupt || s.Turn.YieldRequest == 0 {
		return
	}
	for _, msg := range slices.Clone(s.queue.messages) {
		if s.canJoin(s.Turn.Message, msg) {
			s.Turn.Reason = cmp.Or(event.Reason, stoppedByCommand) + ", together with what was being added to it"
			s.onCancelAsked(CancelAsked{ID: msg.ID, Reason: "the turn that it was about to join was stopped"})
		}
	}
}

// needsEscape reports whether a tool call runs that Escape can end. The mod's abort would move a command to the background.
func (s *State) needsEscape() bool {
	escapesHaveFailed := s.Turn.Escapes >= maxEscapes && s.since(s.pressedAt) >= escapeRepeat
	return s.inMainCall() && s.hasKey(agent.Interrupt) && !s.screen.InputOff && !escapesHaveFailed
}

// interrupt stops the running turn, through the mod if it can, and otherwise with Escape.
// It repeats Escape, since the first may only close a panel or leave vim's insert mode.
func (s *State) interrupt() {
	if s.canAbort() && !s.needsEscape() {
		if s.inMainCall() {
			s.Turn.Reason = cmp.Or(s.Turn.Reason, stoppedByCommand) + ", but a command that was running may go on in the background"
		}
		s.abortTurn()
		return
	}
	if s.Turn.AbortRequest != 0 && s.Turn.Escapes == 0 && s.since(s.pressedAt) < abortWait {
		return
	}
	if s.screen.View.Activity == agent.Idle || s.Turn.Escapes >= maxEscapes || !s.hasKey(agent.Interrupt) {
		return
	}
	switch {
	case s.screen.CopyMode:
		s.emit(LeaveCopyMode{})
	case s.Turn.Escapes == 0 || s.since(s.pressedAt) >= escapeRepeat:
		s.Turn.Escapes++
		s.press(agent.Interrupt)
	}
}

// remember records an answered turn as an episode, unless one of Pantheon's own prompts opened it.
func (s *State) remember(turn Turn) {
	if s.settings.Memory && turn.Outcome.State == message.Answered && (turn.Message.Stored() || turn.Message.ID == "") {
		s.emit(Remembered{
			Conversation: s.Conversation,
			Opener:       turn.Message.ID,
			Serves:       turn.Cause.Serves,
			Scope:        turn.Cause.StandIn().Scope,
			Prompt:       turn.Prompt,
			Reply:        turn.Outcome.WholeAnswer(),
		})
	}
}
