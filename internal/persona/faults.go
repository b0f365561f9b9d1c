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

// Limit is a temporary fault of the model's, such as a usage limit or a lost login. It outlives the process.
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

// retrySoon brings the next try forward. It keeps the persona's stagger, so that sessions do not all renew one login at once.
func (s *State) retrySoon() {
	soon := s.now.Add(s.settings.Stagger)
	if s.Limit.Fault != "" && soon.Before(s.Limit.RetryAt) {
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

// forgetLimit clears a limit whose wait is over when there is no work to test it with. A lost login does not end by itself.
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
		return s.handleOverflow()
	default:
	}
	// The session keeps firing its own jobs during a fault, and those runs must not pile up.
	firedBySession := turn.Ticket.Role == message.Job && turn.Ticket.Seq == 0 && !turn.Ticket.Retry
	wouldPileUp := s.Limit.Fault != "" && firedBySession
	s.waitOut(agent.Failure{Text: cmp.Or(turn.Error, turn.Outcome.Reason), Fault: turn.Fault, ResetAt: turn.ResetAt}, turn.StoppedAt)
	overloadedTooOften := turn.Fault == agent.Overload && s.Limit.Tries%maxOverloads == 0
	return !wouldPileUp && !overloadedTooOften
}

// waitOut holds all work until a temporary fault may be over.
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

// capped reports whether a message would be one turn too many for the day.
func (s *State) capped(msg QueuedMessage) bool {
	return msg.Unprompted && !msg.Retry && s.AtCap()
}

// AtCap reports whether the day's turns that no person started are used up.
func (s *State) AtCap() bool {
	return s.settings.DailyTurns > 0 && s.Today.Day == s.settings.Day && s.Today.Turns >= s.settings.DailyTurns
}

func (s *State) countTurn(msg QueuedMessage) {
	if msg.Unprompted && !msg.Retry {
		if s.Today.Day != s.settings.Day {
			s.Today = Today{Day: s.settings.Day}
		}
		s.Today.Turns++
	}
}
