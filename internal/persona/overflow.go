package persona

import (
	"fmt"
	"strings"

	"pantheon/internal/agent"
)

// OverflowStep says what has been tried against a full context. It is stored as a number.
type OverflowStep int

const (
	triedNothing OverflowStep = iota
	triedCompacting
	triedClearing
	// compactionBroken: the compaction failed for a cause other than the size, so the conversation must not be cleared.
	compactionBroken
)

// handleOverflow takes the next step against a full context, and reports whether the message is to be tried again.
// It first compacts, then starts a new conversation, and then lets the message fail.
func (s *State) handleOverflow() bool {
	switch s.Overflows {
	case triedNothing:
		s.Overflows = triedCompacting
		s.SlashCommand = agent.Compact
	case triedCompacting:
		s.Overflows = triedClearing
		s.SlashCommand = agent.Clear
		s.emit(Notice{"'s context was full and could not be compacted, so it has a new conversation, and does not remember earlier turns."})
	default:
		s.Overflows = triedNothing
		return false
	}
	return true
}

// Overflowed reports whether the next full context would cost the persona its conversation.
func (s *State) Overflowed() bool { return s.Overflows == triedCompacting }

// awaitsCompaction reports whether the command to compact a full context has been typed, and no turn has begun since.
func (s *State) awaitsCompaction() bool {
	return s.Overflowed() && s.SlashCommand == "" && s.Turn.Phase == NoTurn
}

// compactionFailed keeps the conversation, unless the compaction failed because of the conversation's size.
func (s *State) compactionFailed(failure agent.Failure) {
	switch failure.Fault {
	case agent.ContextFull:
		return // the next overflow clears the conversation
	case "":
		s.Overflows = compactionBroken
		if failure.Text != s.CompactionError {
			s.CompactionError = failure.Text
			s.emit(Notice{fmt.Sprintf("'s context is full and cannot be compacted, so its messages fail: %s. "+
				"Mend that, or start a new conversation with `!fresh`.", strings.TrimRight(failure.Text, ". \n"))})
		}
	default:
		s.Overflows = triedNothing
		s.waitOut(failure, s.now)
	}
}

// awaitsCommand reports whether a command was typed so recently that the agent may not show yet that it is running it.
func (s *State) awaitsCommand() bool { return s.since(s.commandTypedAt) < compactionGap }
