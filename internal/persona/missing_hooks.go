package persona

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// settingsLag is how long the agent may take to apply an edit of its settings.
const settingsLag = 5 * time.Second

// HookDoubt is raised when a prompt leaves the input box without its hook. Any hook that fires clears it.
type HookDoubt struct {
	Raised bool `json:"raised,omitempty"`
	// Message is the unconfirmed message, which may have run.
	Message message.ID `json:"message,omitempty"`
	// Confirmed is true once a test prompt has gone without a hook too. Messages then wait for the next test, at TestAt.
	Confirmed bool      `json:"confirmed,omitempty"`
	TestAt    time.Time `json:"test_at,omitzero"`
}

// doubtHooks handles a prompt that has left the box after its Enter, and that no hook has confirmed.
// It may have run, so it is tried again only if a test prompt shows that the hooks work.
func (s *State) doubtHooks() {
	msg := s.Delivery.Message
	s.dropDelivery()
	if !msg.IsTest {
		s.HookDoubt = HookDoubt{Raised: true, Message: msg.ID}
		const reason = "no hook confirmed it"
		if msg.Stored() {
			s.retryOrSetAside(msg, true, reason)
		} else {
			s.finish(msg, message.Outcome{State: message.Failed, Reason: reason}) // this makes the init prompt back off
		}
		return
	}
	for _, doubted := range slices.Clone(s.queue.messages) {
		if doubted.ID == s.HookDoubt.Message {
			const reason = "the agent took it, but runs no hooks, so its answer could not be read; the pane shows whether it ran"
			s.finish(doubted, message.Outcome{State: message.Failed, Reason: reason})
		}
	}
	s.HookDoubt = HookDoubt{Raised: true, Confirmed: true, TestAt: s.now.Add(retestGap)}
}

// hooksMissing reports whether no hook would confirm a delivery.
func (s *State) hooksMissing() bool {
	neverFired := s.screen.View.Screen == agent.Prompt && s.OpenedAt.IsZero()
	failedTest := s.HookDoubt.Confirmed && !s.testDue() && s.Delivery.Phase == NoDelivery
	return neverFired || failedTest || s.settings.Hookless || s.since(s.screen.hooksOffAt) < settingsLag
}
