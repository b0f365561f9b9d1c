package persona

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// When messages go wrong, the cause may be in them or in the session. A check prompt tells the two apart:
// it is Pantheon's own and asks for nothing, so it is safe to repeat, which a person's message is not.

const (
	// suspiciousErrors is how many turns in a row must fail before their conversation is checked.
	suspiciousErrors = 2
	// recheckGap is the pause between the checks of a session that has failed one, while messages wait.
	recheckGap = 5 * time.Minute
	// settingsLag is how long the agent may take to apply an edit of its settings.
	settingsLag = 5 * time.Second
)

// Refusal counts the turns in a row that the model's API has refused in one conversation, for no cause that passes.
type Refusal struct {
	Thread       string `json:"thread,omitempty"`
	Conversation string `json:"conversation"`
	Count        int    `json:"count"`
	Error        string `json:"error"`
	// Poisoned is true once a check prompt has been refused too. Messages then wait for the check at CheckAt.
	Poisoned bool      `json:"poisoned,omitempty"`
	CheckAt  time.Time `json:"check_at,omitzero"`
}

// HookDoubt is set from a prompt that left the box without its hook, until any hook fires.
type HookDoubt struct {
	Raised bool `json:"raised,omitempty"`
	// Message is the one that may have run.
	Message message.ID `json:"message,omitempty"`
	// Confirmed is true once a check prompt has gone without a hook too. Messages then wait for the check at CheckAt.
	Confirmed bool      `json:"confirmed,omitempty"`
	CheckAt   time.Time `json:"check_at,omitzero"`
}

// checkDue reports whether a check prompt is to go ahead of everything else.
func (s *State) checkDue() bool {
	if s.HookDoubt.Raised {
		return s.HookDoubt.CheckAt.IsZero() || !s.now.Before(s.HookDoubt.CheckAt) && len(s.queue.tickets) > 0
	}
	if !s.suspected(s.Thread) {
		return false
	}
	inThread := func(ticket Ticket) bool { return s.threadOf(ticket) == s.Thread }
	return s.refusal(s.Thread).CheckAt.IsZero() || slices.ContainsFunc(s.deliverable(), inThread)
}

// checkNow brings forward the next check of everything that has failed one.
func (s *State) checkNow() {
	s.HookDoubt.CheckAt = time.Time{}
	for i := range s.Refusals {
		s.Refusals[i].CheckAt = time.Time{}
	}
}

func (s *State) refusal(thread string) Refusal {
	for _, refusal := range s.Refusals {
		if refusal.Thread == thread {
			return refusal
		}
	}
	return Refusal{Thread: thread, Conversation: s.Conversation}
}

func (s *State) suspected(thread string) bool { return s.refusal(thread).Count >= suspiciousErrors }

func (s *State) forgetRefusal(thread string) {
	s.Refusals = slices.DeleteFunc(s.Refusals, func(refusal Refusal) bool { return refusal.Thread == thread })
}

// Poisoned returns the refusals of the conversations in which no request gets through.
func (s *State) Poisoned() []Refusal {
	return slices.DeleteFunc(slices.Clone(s.Refusals), func(refusal Refusal) bool { return !refusal.Poisoned })
}

// deliverable returns the queued messages, without those that wait for a poisoned conversation's next check.
func (s *State) deliverable() []Ticket {
	if len(s.Refusals) == 0 {
		return s.queue.tickets
	}
	return slices.DeleteFunc(slices.Clone(s.queue.tickets), func(ticket Ticket) bool {
		return s.now.Before(s.refusal(s.threadOf(ticket)).CheckAt)
	})
}

// heldByPoison reports whether a poisoned conversation leaves the persona nothing that it can do.
func (s *State) heldByPoison() bool {
	if s.settings.PerThread {
		return len(s.queue.tickets) > 0 && len(s.deliverable()) == 0
	}
	return s.refusal(s.Thread).Poisoned && !s.refusal(s.Thread).CheckAt.IsZero()
}

// countRefusal judges the present conversation by a turn that has ended. The wording of an error plays no part.
func (s *State) countRefusal(turn Turn) {
	refusal := s.refusal(s.Thread)
	switch {
	case turn.Outcome.State == message.Answered:
		s.forgetRefusal(s.Thread)
		return
	case turn.Outcome.State != message.Failed || turn.Fault != "" && !turn.Ticket.Check:
		return
	case turn.Fault != "" && turn.Fault != agent.ContextFull:
		return // the check is made again when the fault has passed
	case turn.Ticket.IsInit() && refusal.Count == 0:
		return // nothing says that the conversation is at fault, and a failed init prompt has its own warning
	}
	refusal.Count++
	refusal.Error = turn.Error
	if turn.Ticket.Check && s.suspected(s.Thread) {
		refusal.Poisoned = true
		refusal.CheckAt = s.now.Add(recheckGap)
	}
	s.forgetRefusal(s.Thread)
	s.Refusals = append(s.Refusals, refusal)
	if s.suspected(s.Thread) {
		s.Process = Running // the init prompt cannot end the start here, and other threads may work
	}
}

// doubtHooks handles a prompt that has left the box after its Enter, and that no hook has confirmed.
// It may have run, so it is tried again only if a check prompt shows that the hooks work.
func (s *State) doubtHooks() {
	ticket := s.Delivery.Ticket
	s.dropDelivery()
	if !ticket.Check {
		s.HookDoubt = HookDoubt{Raised: true, Message: ticket.ID}
		s.cutOff(ticket, true, "no hook confirmed it")
		return
	}
	for _, doubted := range slices.Clone(s.queue.tickets) {
		if doubted.ID == s.HookDoubt.Message {
			const reason = "the agent took it, but runs no hooks, so its answer could not be read; the pane shows whether it ran"
			s.finish(doubted, message.Outcome{State: message.Failed, Reason: reason})
		}
	}
	s.HookDoubt = HookDoubt{Raised: true, Confirmed: true, CheckAt: s.now.Add(recheckGap)}
}

// hooksMissing reports whether no hook would confirm a delivery.
func (s *State) hooksMissing() bool {
	neverFired := s.sight.View.Screen == agent.Prompt && s.OpenedAt.IsZero()
	failedCheck := s.HookDoubt.Confirmed && !s.checkDue() && s.Delivery.Phase == NoDelivery
	return neverFired || failedCheck || s.settings.Hookless || s.since(s.sight.hooksOffAt) < settingsLag
}
