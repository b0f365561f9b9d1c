package persona

import (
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
	Text    string      `json:"text,omitempty"`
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
}

// forgetLimit ends one that is over and has no work to test it with. A lost login does not end by itself.
func (s *State) forgetLimit() {
	if s.Limit.Fault != agent.LoggedOut && !s.limited() && s.Turn.Phase == NoTurn && !s.wantsBox() {
		s.Limit = Limit{}
	}
}

// passes reports whether a turn that has ended is to be tried again, and prepares for that.
func (s *State) passes(turn Turn) bool {
	switch turn.Fault {
	case "":
		if turn.Outcome.State == message.Answered && !turn.Ticket.IsInit() {
			s.Overflows = 0
		}
		return false
	case agent.ContextFull:
		return s.makeSpace()
	default:
	}
	// The session's own clock goes on, and its runs must not pile up.
	piling := s.Limit.Fault != "" && turn.Ticket.Role == message.Job && turn.Ticket.Seq == 0 && !turn.Ticket.Retry
	tries := 0
	if s.Limit.Fault == turn.Fault {
		tries = s.Limit.Tries
	}
	s.Limit = Limit{Fault: turn.Fault, Text: turn.Outcome.Reason, ResetAt: turn.ResetAt, Tries: tries + 1}
	wait := min(firstRetry<<min(tries, 10), maxRetry)
	if turn.ResetAt.After(s.now) {
		wait = turn.ResetAt.Sub(s.now) + afterReset
	}
	s.Limit.RetryAt = s.now.Add(wait + s.settings.Stagger).Round(0) // by the wall clock, which a sleep does not stop
	return !piling && (turn.Fault != agent.Overload || s.Limit.Tries%maxOverloads != 0)
}

// makeSpace compacts, then starts a new conversation, and then blames the message.
func (s *State) makeSpace() bool {
	switch s.Overflows++; s.Overflows {
	case 1:
		s.Order = agent.Compact
	case 2:
		s.Order = agent.Clear
		s.emit(News{"'s context was full and could not be compacted, so it has a new conversation, and does not remember earlier turns."})
	default:
		s.Overflows = 0
		return false
	}
	return true
}

// awaitsOrder covers the moment between a command and the first sign that it is being carried out.
func (s *State) awaitsOrder() bool { return s.since(s.orderedAt) < compactionGap }

// capped reports whether a ticket would be one turn too many for the day.
func (s *State) capped(ticket Ticket) bool { return ticket.Unprompted && !ticket.Retry && s.AtCap() }

// AtCap reports whether the day's turns that no person started are used up.
func (s *State) AtCap() bool {
	return s.settings.DailyTurns > 0 && s.Today.Day == s.settings.Day && s.Today.Turns >= s.settings.DailyTurns
}

func (s *State) countTurn(ticket Ticket) {
	if ticket.Unprompted && !ticket.Retry {
		if s.Today.Day != s.settings.Day {
			s.Today = Today{Day: s.settings.Day}
		}
		s.Today.Turns++
	}
}
