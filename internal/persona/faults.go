package persona

import (
	"cmp"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// Each try leaves its prompt in the conversation, so the wait between tries doubles, from firstRetry up to maxRetry.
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

func (s *State) limited() bool { return s.Limit.Fault != "" && s.now.Before(s.Limit.RetryAt) }

// retrySoon brings the next try forward. It keeps the persona's stagger, so that sessions do not all renew one login at once.
func (s *State) retrySoon() {
	soon := s.now.Add(s.settings.Stagger)
	if s.Limit.Fault != "" && soon.Before(s.Limit.RetryAt) {
		s.Limit.RetryAt = soon
	}
}

// onSignedIn brings this persona's next try forward, and that of every other logged-out persona, since they may share the login.
func (s *State) onSignedIn() {
	s.retrySoon()
	s.emit(Recovered{agent.LoggedOut})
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

// stopIfLoginIsRefused ends a turn that the agent would go on trying for minutes, while its sender is told nothing.
// The turn then counts as one that has failed for a lost login, so its messages wait and are tried again.
func (s *State) stopIfLoginIsRefused(refusal string) {
	if refusal == "" || s.Turn.Phase != TurnRunning || s.Turn.Interrupt || s.inMainCall() {
		return
	}
	s.Turn.Fault = agent.LoggedOut
	s.Turn.Error = refusal
	s.Turn.StoppedAt = s.now
	s.Turn.Reason = "the model failed: " + refusal
	s.Turn.Interrupt = true
}

// willRetry reports whether a turn that has ended is to be tried again, and prepares for that.
func (s *State) willRetry(turn Turn) bool {
	switch turn.Fault {
	case "":
		if turn.Outcome.State == message.Answered && !turn.Message.IsInit() {
			s.Overflows = triedNothing
			s.CompactionError = ""
		}
		return false
	case agent.ContextFull:
		return s.handleOverflow()
	default:
	}
	if s.noteModelLimit(turn) {
		return true
	}
	// The session keeps firing its own jobs during a fault, and those runs must not pile up.
	firedBySession := turn.Message.Role == message.Job && turn.Message.Seq == 0 && !turn.Message.Retry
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
