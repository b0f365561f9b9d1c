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

// Size says how a process tree stands to its memory limit.
type Size int

// The sizes.
const (
	Fits Size = iota
	Large
	Huge // twice the limit
)

// vitals are since when each sign of life has been missing. They count only time in which the watchdog was looking.
type vitals struct {
	lookedAt            time.Time
	pulse, progress     string
	pulseAt, progressAt time.Time
	deafAt              time.Time // zero while it reads its input
	escapedAt           time.Time
}

func (s *State) takePulse() {
	v, view := &s.vitals, s.sight.View
	if s.now.Round(0).Sub(v.lookedAt) > lookGap {
		*v = vitals{}
	}
	v.lookedAt = s.now.Round(0)
	if view.Pulse != v.pulse || v.pulseAt.IsZero() {
		v.pulse, v.pulseAt = view.Pulse, s.now
	}
	waitsForOthers := s.Turn.Phase != TurnRunning || view.Screen != agent.Prompt || view.Activity != agent.Busy ||
		slices.ContainsFunc(s.Calls, func(call Call) bool { return call.Subagent == "" })
	if view.Progress != v.progress || waitsForOthers || v.progressAt.Before(s.changedAt) || v.progressAt.IsZero() {
		v.progress, v.progressAt = view.Progress, s.now
	}
	v.deafAt = s.heldSince(s.sight.Unread, v.deafAt)
}

// hang says how the agent hangs, if it does.
func (s *State) hang() string {
	limit := s.settings.HangLimit
	if s.Compacting {
		limit *= compactionFactor
	}
	switch frozen := min(s.settings.HangLimit, frozenLimit); {
	case limit == 0:
	case !s.vitals.deafAt.IsZero() && s.since(s.vitals.deafAt) >= frozen:
		return fmt.Sprintf("took no key for %s", frozen)
	case s.since(s.vitals.progressAt) >= limit:
		return fmt.Sprintf("made no progress for %s", limit)
	}
	return ""
}

// treat reports whether it has acted on a hang, or on too much memory.
func (s *State) treat() bool {
	v, hang := &s.vitals, s.hang()
	mayTrim := s.since(s.TrimmedAt) >= trimGap
	if hang == "" {
		v.escapedAt = time.Time{}
	}
	switch running := s.Turn.Phase == TurnRunning; {
	case hang != "" && running && v.escapedAt.IsZero() && s.sight.View.Screen == agent.Prompt && !s.sight.CopyMode:
		v.escapedAt, s.Turn.Hung = s.now, "the agent "+hang
		s.press(agent.Interrupt)
	case hang != "" && s.since(v.escapedAt) < min(s.settings.HangLimit, escapeLimit):
	case hang != "":
		s.emit(News{" " + hang + ", so it was restarted with its conversation."})
		s.emit(Kill{"it " + hang})
	case mayTrim && s.settings.Size == Huge:
		s.TrimmedAt = s.now
		s.emit(News{" took over twice its memory limit, so it was restarted at once with its conversation."})
		s.emit(Kill{"it is far over its memory limit"})
	case mayTrim && s.settings.Size == Large && s.replaceable():
		s.TrimmedAt = s.now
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
	return s.since(s.vitals.pulseAt) >= still && s.since(s.pressedAt) >= still && s.since(s.sight.KeyAt) >= still &&
		s.sight.View.Screen == agent.Prompt && s.sight.View.Box == agent.Empty && !s.sight.CopyMode && !s.sight.Unread
}

// LongCall reports whether messages wait behind a tool call that has outlasted any likely length. It may still be working.
func (s *State) LongCall() bool {
	return len(s.queue.tickets) > 0 && s.settings.HangLimit > 0 && len(s.Requests) == 0 && slices.ContainsFunc(s.Calls, func(call Call) bool {
		return call.Subagent == "" && s.since(call.At) >= compactionFactor*s.settings.HangLimit
	})
}
