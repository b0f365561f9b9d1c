package persona

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// switchWait is how long an idle agent is given to confirm a switch.
	switchWait = 10 * time.Second
	// After so many tries a thread's conversation counts as gone, and after twice as many a person is needed.
	maxResumes = 2
	// unknownThread is the thread of a conversation that a person has resumed at the pane. No message has it.
	unknownThread = "?"
)

// Binding says which thread a conversation holds, and which version of the harness it has read.
type Binding struct{ Thread, Conversation, Harness string }

// Switch is a change of conversation that no hook has confirmed yet.
type Switch struct {
	To    string    `json:"to,omitempty"`
	At    time.Time `json:"at,omitzero"`
	Tries int       `json:"tries,omitempty"`
}

func (s *State) threadOf(ticket QueuedMessage) string {
	if s.settings.PerThread {
		return ticket.Thread
	}
	return ""
}

// opened works out whose conversation it is. known is its binding, if it has one.
func (s *State) opened(event agent.Event, known Binding) {
	launch := s.OpenedAt.IsZero()
	s.forgetHarness()
	switch {
	case known.Conversation != "":
		if s.Thread = known.Thread; !launch && !s.Switch.At.IsZero() {
			s.Init.Applied = known.Harness
		}
	case launch:
		s.Thread = ""
	case !s.Switch.At.IsZero() && event.Cleared:
		s.Thread = s.Switch.To
	case !event.Cleared && s.settings.PerThread:
		s.Thread = unknownThread
	}
	s.Switch = Switch{}
	if s.refusal(s.Thread).Conversation != event.Conversation {
		s.forgetRefusal(s.Thread)
	}
	s.emit(Bound{s.Thread, event.Conversation, s.Init.Applied})
}

// switching is true from the command until its hook, or until it is clear that none comes.
func (s *State) switching() bool {
	return !s.Switch.At.IsZero() && s.Delivery.Phase == NoDelivery && (s.since(s.Switch.At) < switchWait || !s.idleFor(switchWait))
}

// next keeps to its choice through a switch. A background task's result would
// be lost by one, so meanwhile only the present thread's messages go.
func (s *State) next() (QueuedMessage, bool) {
	tickets := s.deliverable()
	if len(tickets) == 0 {
		return QueuedMessage{}, false
	}
	at := slices.IndexFunc(tickets, func(t QueuedMessage) bool { return t.ID == s.chosen })
	if s.Background() && s.settings.PerThread {
		at = slices.IndexFunc(tickets, func(t QueuedMessage) bool { return t.Thread == s.Thread })
		if at < 0 {
			return QueuedMessage{}, false
		}
	}
	if at < 0 {
		return s.queue.pick(tickets), true
	}
	return tickets[at], true
}

// waitingOnTask reports whether only a background task keeps the messages of other threads waiting.
func (s *State) waitingOnTask() bool {
	return s.settings.PerThread && s.Background() && len(s.queue.tickets) > 0 && !s.initDue() && s.SlashCommand == "" && s.leaving == staying &&
		s.Delivery.Phase == NoDelivery && !slices.ContainsFunc(s.queue.tickets, func(t QueuedMessage) bool { return t.Thread == s.Thread })
}

func (s *State) switchFor(ticket QueuedMessage) {
	to := s.threadOf(ticket)
	if s.Switch.To != to {
		s.Switch = Switch{To: to}
	}
	if s.Switch.Tries == maxResumes {
		s.emit(Bound{Thread: to})
		s.emit(Noted{ticket.ID, "its thread's conversation could not be resumed, so it starts a new one"})
	}
	s.Switch.At, s.Switch.Tries, s.chosen = s.now, s.Switch.Tries+1, ticket.ID
	s.emit(Bound{s.Thread, s.Conversation, s.Init.Applied})
	s.paste(Delivery{Ticket: QueuedMessage{ID: s.ownID("switch"), Command: agent.Resume, Thread: to}})
}

// remember makes an episode of a turn that was somebody's, and not one of Pantheon's own.
func (s *State) remember(turn Turn) {
	if s.settings.Memory && turn.Outcome.State == message.Answered && (turn.Ticket.Stored() || turn.Ticket.ID == "") {
		s.emit(Remembered{Conversation: s.Conversation, Opener: turn.Ticket.ID, Serves: turn.Cause.Serves, Prompt: turn.Prompt, Reply: turn.Outcome.WholeAnswer()})
	}
}
