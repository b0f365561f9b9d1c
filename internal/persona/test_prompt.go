package persona

import (
	"slices"
	"time"
)

// When messages go wrong, the cause may be in them or in the session. A test prompt tells the two apart.
// It is Pantheon's own and asks for nothing, so it is safe to repeat, which a person's message is not.
// poison.go and missing_hooks.go have the two reasons to send one. In both, a zero TestAt means that the test is due at once.

// retestGap is the pause between the tests of a session that has failed one, while messages wait.
const retestGap = 5 * time.Minute

// testDue reports whether a test prompt is to go ahead of everything else.
func (s *State) testDue() bool {
	if s.HookDoubt.Raised {
		return s.HookDoubt.TestAt.IsZero() || !s.now.Before(s.HookDoubt.TestAt) && len(s.queue.messages) > 0
	}
	if !s.suspected(s.Thread) {
		return false
	}
	return s.refusal(s.Thread).TestAt.IsZero() || slices.ContainsFunc(s.deliverable(), s.inOpenThread)
}

// testNow brings forward the next test of everything that has failed one.
func (s *State) testNow() {
	s.HookDoubt.TestAt = time.Time{}
	for i := range s.Refusals {
		s.Refusals[i].TestAt = time.Time{}
	}
}
