package persona

import (
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
)

const (
	// An agent that reads no input is certainly frozen, so it gets at most this long, however long the hang limit is.
	frozenLimit = time.Minute
	// escapeLimit is how long an interrupt may take before the process is replaced.
	escapeLimit = 15 * time.Second
	// A longer gap between captures means that the machine slept, and the agent could make no progress.
	captureGap = 30 * time.Second
	// A compaction shows no progress, so its hang limit is multiplied by this. LongCall uses the same factor.
	compactionFactor = 4
	// If a process is too large again this soon after a restart, another restart would not help.
	memoryRestartGap = 30 * time.Minute
)

// MemoryUse says how a process tree's memory compares with its limit.
type MemoryUse int

// The levels of memory use.
const (
	UnderLimit MemoryUse = iota
	OverLimit
	DoubleLimit // twice the limit
)

// liveness records when each sign of life was last seen. Only time in which the watchdog was capturing the pane counts.
type liveness struct {
	capturedAt                  time.Time
	screenHash, progress        string
	screenChangedAt, progressAt time.Time
	notReadingSince             time.Time // zero while it reads its input
	escapedAt                   time.Time
	modSilentSince              time.Time // zero while the mod listens, or has a reason not to
}

func (s *State) updateLiveness() {
	live := &s.liveness
	view := s.screen.View
	wallClock := s.now.Round(0)
	if wallClock.Sub(live.capturedAt) > captureGap {
		*live = liveness{}
	}
	live.capturedAt = wallClock
	if view.ScreenHash != live.screenHash || live.screenChangedAt.IsZero() {
		live.screenHash = view.ScreenHash
		live.screenChangedAt = s.now
	}
	expectsProgress := s.Turn.Phase == TurnRunning && view.Screen == agent.Prompt && view.Activity == agent.Busy && !s.inMainCall()
	progressed := view.Progress != live.progress || live.progressAt.Before(s.changedAt)
	if progressed || !expectsProgress || live.progressAt.IsZero() {
		live.progress = view.Progress
		live.progressAt = s.now
	}
	live.notReadingSince = s.heldSince(s.screen.Unread, live.notReadingSince)
	modCanRun := !s.screen.Unread && s.since(s.screen.hooksOffAt) >= settingsLag
	live.modSilentSince = s.heldSince(s.modIsSilent() && modCanRun, live.modSilentSince)
}

// hang says how the agent hangs, if it does.
func (s *State) hang() string {
	limit := s.settings.HangLimit
	if s.Compacting {
		limit *= compactionFactor
	}
	if limit == 0 {
		return ""
	}
	frozen := min(s.settings.HangLimit, frozenLimit)
	switch {
	case s.heldFor(s.liveness.notReadingSince, frozen):
		return fmt.Sprintf("took no key for %s", frozen)
	case s.since(s.liveness.progressAt) >= limit:
		return fmt.Sprintf("made no progress for %s", limit)
	}
	return ""
}

// handleHang deals with a hang or with too much memory, and probes a turn whose screen stands still.
// It reports whether it did any of these, in which case nothing else may be typed.
func (s *State) handleHang() bool {
	if hang := s.hang(); hang != "" {
		s.interruptOrKill(hang)
		return true
	}
	s.liveness.escapedAt = time.Time{}
	if s.restartForMemory() {
		return true
	}
	if s.Turn.Phase == TurnRunning && s.settings.HangLimit > 0 && s.needsProbe() {
		s.press(agent.Probe)
		return true
	}
	return false
}

// interruptOrKill tries one interrupt on a hung turn, and kills the agent if that is impossible or does not help in time.
func (s *State) interruptOrKill(hang string) {
	canInterrupt := s.Turn.Phase == TurnRunning && s.screen.View.Screen == agent.Prompt && !s.screen.CopyMode
	if canInterrupt && s.liveness.escapedAt.IsZero() {
		s.liveness.escapedAt = s.now
		s.Turn.Hung = "the agent " + hang
		if s.canAbort() {
			s.abortTurn()
		} else {
			s.press(agent.Interrupt)
		}
		return
	}
	if s.since(s.liveness.escapedAt) < min(s.settings.HangLimit, escapeLimit) {
		return
	}
	s.emit(Notice{" " + hang + ", so it was restarted with its conversation."})
	s.emit(Kill{"it " + hang})
}

// restartForMemory restarts an agent that is over its memory limit, and reports whether it did.
func (s *State) restartForMemory() bool {
	if s.since(s.MemoryRestartAt) < memoryRestartGap {
		return false
	}
	switch {
	case s.settings.MemoryUse == DoubleLimit:
		s.MemoryRestartAt = s.now
		s.emit(Notice{" took over twice its memory limit, so it was restarted at once with its conversation."})
		s.emit(Kill{"it is far over its memory limit"})
		return true
	case s.settings.MemoryUse == OverLimit && s.replaceable():
		s.MemoryRestartAt = s.now
		s.emit(Replace{"it is over its memory limit"})
		return true
	}
	return false
}

// needsProbe is true if a turn's screen stands still. A key that stays unread then shows that the agent is frozen.
func (s *State) needsProbe() bool {
	still := min(s.settings.HangLimit, frozenLimit) / 2
	quiet := s.since(s.liveness.screenChangedAt) >= still && s.since(s.pressedAt) >= still && s.since(s.screen.KeyAt) >= still
	emptyPrompt := s.screen.View.Screen == agent.Prompt && s.screen.View.Box == agent.Empty
	return quiet && emptyPrompt && !s.screen.CopyMode && !s.screen.Unread
}

// LongCall reports whether messages wait behind a tool call that has outlasted any likely length. It may still be working.
func (s *State) LongCall() bool {
	nobodyWaits := len(s.queue.messages) == len(s.givingWay()) // the queue is empty, or has only jobs that wait for the reserve
	if nobodyWaits || s.settings.HangLimit <= 0 || len(s.Requests) > 0 {
		return false
	}
	return slices.ContainsFunc(s.Calls, func(call Call) bool {
		return call.Subagent == "" && s.since(call.At) >= compactionFactor*s.settings.HangLimit
	})
}
