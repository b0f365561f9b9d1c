package persona

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// Each try leaves its prompt in the conversation, so the tries move apart.
	firstRetry    = 15 * time.Second
	maxRetry      = 15 * time.Minute
	afterReset    = 15 * time.Second
	maxOverloads  = 40 // some eight hours, after which the message itself is suspected
	compactionGap = 5 * time.Second
)

// Limit is a fault of the model's that passes. It outlives the process.
type Limit struct {
	Fault   agent.Fault `json:"fault,omitempty"`
	Text    string      `json:"text,omitempty"` // in the agent's words
	At      time.Time   `json:"at,omitzero"`    // of the latest error
	ResetAt time.Time   `json:"reset_at,omitzero"`
	RetryAt time.Time   `json:"retry_at,omitzero"`
	Tries   int         `json:"tries,omitempty"`
}

// Today counts the turns that no person started.
type Today struct {
	Day   string `json:"day,omitempty"`
	Turns int    `json:"turns,omitempty"`
}

func (s *State) limited() bool { return s.Limit.Fault != "" && s.now.Before(s.Limit.RetryAt) }

// retrySoon keeps this persona's place in the order, so that sessions do not all renew one login at once.
func (s *State) retrySoon() {
	if soon := s.now.Add(s.settings.Stagger); s.Limit.Fault != "" && soon.Before(s.Limit.RetryAt) {
		s.Limit.RetryAt = soon
	}
}

func (s *State) modelAnswered() {
	if s.Limit.Fault != "" {
		s.emit(Recovered{s.Limit.Fault})
	}
	s.Limit = Limit{}
	s.AnsweredAt = s.now
}

// forgetLimit ends one that is over and has no work to test it with. A lost login does not end by itself.
func (s *State) forgetLimit() {
	if s.Limit.Fault != agent.LoggedOut && !s.limited() && s.Turn.Phase == NoTurn && !s.wantsBox() {
		s.Limit = Limit{}
	}
}

// willRetry reports whether a turn that has ended is to be tried again, and prepares for that.
func (s *State) willRetry(turn Turn) bool {
	switch turn.Fault {
	case "":
		if turn.Outcome.State == message.Answered && !turn.Ticket.IsInit() {
			s.Overflows = triedNothing
			s.CompactionError = ""
		}
		return false
	case agent.ContextFull:
		return s.makeSpace()
	default:
	}
	// The session's own clock goes on, and its runs must not pile up.
	piling := s.Limit.Fault != "" && turn.Ticket.Role == message.Job && turn.Ticket.Seq == 0 && !turn.Ticket.Retry
	s.waitOut(agent.Failure{Text: cmp.Or(turn.Error, turn.Outcome.Reason), Fault: turn.Fault, ResetAt: turn.ResetAt}, turn.StoppedAt)
	return !piling && (turn.Fault != agent.Overload || s.Limit.Tries%maxOverloads != 0)
}

// waitOut holds all work until a fault that passes may be over.
func (s *State) waitOut(failure agent.Failure, at time.Time) {
	tries := 0
	if s.Limit.Fault == failure.Fault {
		tries = s.Limit.Tries
	}
	s.Limit = Limit{Fault: failure.Fault, Text: failure.Text, At: at, ResetAt: failure.ResetAt, Tries: tries + 1}
	wait := min(firstRetry<<min(tries, 10), maxRetry)
	if failure.ResetAt.After(s.now) {
		wait = failure.ResetAt.Sub(s.now) + afterReset
	}
	s.Limit.RetryAt = s.now.Add(wait + s.settings.Stagger).Round(0) // by the wall clock, which a sleep does not stop
}

// OverflowStep says what has been tried against a full context. It is stored as a number.
type OverflowStep int

const (
	triedNothing OverflowStep = iota
	triedCompacting
	triedClearing
	// compactionBroken: the compaction failed for a cause other than the size, so the conversation must not be cleared.
	compactionBroken
)

// makeSpace compacts, then starts a new conversation, and then blames the message.
func (s *State) makeSpace() bool {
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

// awaitsCompaction reports whether the order to compact a full context has been given, and no turn has begun since.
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

// awaitsCommand covers the moment between a command and the first sign that it is being carried out.
func (s *State) awaitsCommand() bool { return s.since(s.commandTypedAt) < compactionGap }

// capped reports whether a ticket would be one turn too many for the day.
func (s *State) capped(ticket QueuedMessage) bool {
	return ticket.Unprompted && !ticket.Retry && s.AtCap()
}

// AtCap reports whether the day's turns that no person started are used up.
func (s *State) AtCap() bool {
	return s.settings.DailyTurns > 0 && s.Today.Day == s.settings.Day && s.Today.Turns >= s.settings.DailyTurns
}

func (s *State) countTurn(ticket QueuedMessage) {
	if ticket.Unprompted && !ticket.Retry {
		if s.Today.Day != s.settings.Day {
			s.Today = Today{Day: s.settings.Day}
		}
		s.Today.Turns++
	}
}
