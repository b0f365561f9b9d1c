package persona

import (
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
)

const (
	// A frozen agent leaves no doubt, so it is given less time than a stalled one.
	frozenLimit = time.Minute
	// escapeLimit is how long an interrupt may take before the process is replaced.
	escapeLimit = 15 * time.Second
	// A look that comes later than this follows a sleep, in which nothing could have happened.
	lookGap = 30 * time.Second
	// A compaction shows no progress, and gets this many times as long.
	compactionFactor = 4
	// A process that is too large again this soon after a restart would only be so once more.
	trimGap = 30 * time.Minute
)

// MemoryUse says how a process tree stands to its memory limit.
type MemoryUse int

// The sizes.
const (
	UnderLimit MemoryUse = iota
	OverLimit
	DoubleLimit // twice the limit
)

// liveness are since when each sign of life has been missing. They count only time in which the watchdog was looking.
type liveness struct {
	capturedAt                  time.Time
	screenHash, progress        string
	screenChangedAt, progressAt time.Time
	notReadingSince             time.Time // zero while it reads its input
	escapedAt                   time.Time
}

func (s *State) updateLiveness() {
	v, view := &s.liveness, s.screen.View
	if s.now.Round(0).Sub(v.capturedAt) > lookGap {
		*v = liveness{}
	}
	v.capturedAt = s.now.Round(0)
	if view.ScreenHash != v.screenHash || v.screenChangedAt.IsZero() {
		v.screenHash, v.screenChangedAt = view.ScreenHash, s.now
	}
	waitsForOthers := s.Turn.Phase != TurnRunning || view.Screen != agent.Prompt || view.Activity != agent.Busy ||
		slices.ContainsFunc(s.Calls, func(call Call) bool { return call.Subagent == "" })
	if view.Progress != v.progress || waitsForOthers || v.progressAt.Before(s.changedAt) || v.progressAt.IsZero() {
		v.progress, v.progressAt = view.Progress, s.now
	}
	v.notReadingSince = s.heldSince(s.screen.Unread, v.notReadingSince)
}

// hang says how the agent hangs, if it does.
func (s *State) hang() string {
	limit := s.settings.HangLimit
	if s.Compacting {
		limit *= compactionFactor
	}
	switch frozen := min(s.settings.HangLimit, frozenLimit); {
	case limit == 0:
	case !s.liveness.notReadingSince.IsZero() && s.since(s.liveness.notReadingSince) >= frozen:
		return fmt.Sprintf("took no key for %s", frozen)
	case s.since(s.liveness.progressAt) >= limit:
		return fmt.Sprintf("made no progress for %s", limit)
	}
	return ""
}

// handleHang reports whether it has acted on a hang, or on too much memory.
func (s *State) handleHang() bool {
	v, hang := &s.liveness, s.hang()
	mayTrim := s.since(s.MemoryRestartAt) >= trimGap
	if hang == "" {
		v.escapedAt = time.Time{}
	}
	switch running := s.Turn.Phase == TurnRunning; {
	case hang != "" && running && v.escapedAt.IsZero() && s.screen.View.Screen == agent.Prompt && !s.screen.CopyMode:
		v.escapedAt, s.Turn.Hung = s.now, "the agent "+hang
		s.press(agent.Interrupt)
	case hang != "" && s.since(v.escapedAt) < min(s.settings.HangLimit, escapeLimit):
	case hang != "":
		s.emit(Notice{" " + hang + ", so it was restarted with its conversation."})
		s.emit(Kill{"it " + hang})
	case mayTrim && s.settings.MemoryUse == DoubleLimit:
		s.MemoryRestartAt = s.now
		s.emit(Notice{" took over twice its memory limit, so it was restarted at once with its conversation."})
		s.emit(Kill{"it is far over its memory limit"})
	case mayTrim && s.settings.MemoryUse == OverLimit && s.replaceable():
		s.MemoryRestartAt = s.now
		s.emit(Replace{"it is over its memory limit"})
	case running && s.settings.HangLimit > 0 && s.needsProbe():
		s.press(agent.Probe)
	default:
		return false
	}
	return true
}

// needsProbe is true if a turn's screen stands still. A key that stays unread then shows that the agent is frozen.
func (s *State) needsProbe() bool {
	still := min(s.settings.HangLimit, frozenLimit) / 2
	return s.since(s.liveness.screenChangedAt) >= still && s.since(s.pressedAt) >= still && s.since(s.screen.KeyAt) >= still &&
		s.screen.View.Screen == agent.Prompt && s.screen.View.Box == agent.Empty && !s.screen.CopyMode && !s.screen.Unread
}

// LongCall reports whether messages wait behind a tool call that has outlasted any likely length. It may still be working.
func (s *State) LongCall() bool {
	return len(s.queue.tickets) > 0 && s.settings.HangLimit > 0 && len(s.Requests) == 0 && slices.ContainsFunc(s.Calls, func(call Call) bool {
		return call.Subagent == "" && s.since(call.At) >= compactionFactor*s.settings.HangLimit
	})
}
