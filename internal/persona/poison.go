package persona

import (
	"cmp"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// suspiciousErrors is how many turns in a row must fail before their conversation is tested.
	suspiciousErrors = 2
	// A person may interrupt a test prompt, so a conversation counts as poisoned only after this many tests that end without an error
	// and without an answer.
	maxStoppedTests = 3
)

// Refusal counts the turns in a row that the model's API has refused in one conversation, other than for a temporary fault.
type Refusal struct {
	Thread       string `json:"thread,omitempty"`
	Conversation string `json:"conversation"`
	Count        int    `json:"count"`
	Error        string `json:"error"`
	// Poisoned is true once a test prompt has been refused too. Messages then wait for the next test, at TestAt.
	Poisoned bool      `json:"poisoned,omitempty"`
	TestAt   time.Time `json:"test_at,omitzero"`
}

func (s *State) refusal(thread string) Refusal {
	for _, refusal := range s.Refusals {
		if refusal.Thread == thread {
			return refusal
		}
	}
	return Refusal{Thread: thread, Conversation: s.Conversation}
}

// suspected reports whether enough turns in a row were refused that the thread's conversation may be poisoned.
func (s *State) suspected(thread string) bool { return s.refusal(thread).Count >= suspiciousErrors }

func (s *State) forgetRefusal(thread string) {
	s.Refusals = slices.DeleteFunc(s.Refusals, func(refusal Refusal) bool { return refusal.Thread == thread })
}

// awaitsTest reports whether a message waits for the next test of its poisoned conversation.
func (s *State) awaitsTest(msg QueuedMessage) bool {
	return s.now.Before(s.refusal(s.threadOf(msg)).TestAt)
}

// heldByPoison reports whether a poisoned conversation leaves the persona nothing that it can do.
func (s *State) heldByPoison() bool {
	if s.settings.PerThread {
		return len(s.deliverable()) == 0 && !s.chatsAreBehind && slices.ContainsFunc(s.queue.messages, s.awaitsTest)
	}
	return s.refusal(s.Thread).Poisoned && !s.refusal(s.Thread).TestAt.IsZero()
}

// countsAsRefusal reports whether a turn's end is evidence that its conversation is poisoned. The error's wording is not looked at.
func (s *State) countsAsRefusal(turn Turn) bool {
	switch {
	case turn.Message.IsTest:
		// A temporary fault delays the next test by itself. A full context may be permanent.
		return turn.Fault == "" || turn.Fault == agent.ContextFull
	case turn.Message.IsInit() && s.refusal(s.Thread).Count == 0:
		return false // a failed init prompt has a warning of its own
	}
	return turn.Outcome.State == message.Failed && turn.Fault == ""
}

// countRefusal updates the present conversation's count of refusals after a turn. An answered turn resets the count.
func (s *State) countRefusal(turn Turn) {
	if turn.Outcome.State == message.Answered {
		s.forgetRefusal(s.Thread)
		return
	}
	if !s.countsAsRefusal(turn) {
		return
	}
	refusal := s.refusal(s.Thread)
	refusal.Count++
	refusal.Error = cmp.Or(turn.Error, turn.Outcome.Reason)
	conclusive := turn.Outcome.State == message.Failed || refusal.Count >= suspiciousErrors+maxStoppedTests
	if turn.Message.IsTest && s.suspected(s.Thread) && conclusive {
		refusal.Poisoned = true
		refusal.TestAt = s.now.Add(retestGap)
	}
	s.forgetRefusal(s.Thread)
	s.Refusals = append(s.Refusals, refusal)
	if s.suspected(s.Thread) {
		s.Init.Owed = s.Init.Owed || s.Process == Starting
		s.Process = Running // the init prompt cannot end the start here, and other threads may work
	}
}
