package persona

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// settingsLag is how long the agent may take to apply an edit of its settings.
const settingsLag = 5 * time.Second

// HookDoubt is set from a prompt that left the box without its hook, until any hook fires.
type HookDoubt struct {
	Raised bool `json:"raised,omitempty"`
	// Message is the one that may have run.
	Message message.ID `json:"message,omitempty"`
	// Confirmed is true once a test prompt has gone without a hook too. Messages then wait for the next test, at TestAt.
	Confirmed bool      `json:"confirmed,omitempty"`
	TestAt    time.Time `json:"test_at,omitzero"`
}

// doubtHooks handles a prompt that has left the box after its Enter, and that no hook has confirmed.
// It may have run, so it is tried again only if a test prompt shows that the hooks work.
func (s *State) doubtHooks() {
	ticket := s.Delivery.Ticket
	s.dropDelivery()
	if !ticket.IsTest {
		s.HookDoubt = HookDoubt{Raised: true, Message: ticket.ID}
		const reason = "no hook confirmed it"
		if ticket.Stored() {
			s.cutOff(ticket, true, reason)
		} else {
			s.finish(ticket, message.Outcome{State: message.Failed, Reason: reason}) // which has the init prompt back off
		}
		return
	}
	for _, doubted := range slices.Clone(s.queue.tickets) {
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
