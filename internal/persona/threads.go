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
	// After this many tries to resume it, a thread's conversation counts as gone. After twice as many, a warning asks for a person.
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

func (s *State) threadOf(msg QueuedMessage) string {
	if s.settings.PerThread || message.IsRunThread(msg.Thread) && !s.settings.NoSwitch {
		return msg.Thread
	}
	return ""
}

// bindConversation works out which thread a newly opened conversation belongs to. known is its binding, if it has one.
func (s *State) bindConversation(event agent.Event, known Binding) {
	launch := s.OpenedAt.IsZero()
	s.Init.Applied = ""
	s.Init.Declined = false
	s.Init.WithMessage = false
	switch {
	case known.Conversation != "":
		s.Thread = known.Thread
		if launch && event.Resumed || !s.Switch.At.IsZero() {
			s.Init.Applied = known.Harness
		}
	case launch && s.HasLeftMain:
		s.Thread = unknownThread // the run's conversation was still empty, and this one must not replace the main one
	case launch:
		s.Thread = ""
	case !s.Switch.At.IsZero() && event.Cleared:
		s.Thread = s.Switch.To
		s.Init.WithMessage = s.chosen != "" // no message follows a return to the main conversation
	case !event.Cleared && s.settings.PerThread:
		s.Thread = unknownThread
	}
	s.Switch = Switch{}
	if s.Thread != unknownThread {
		s.HasLeftMain = message.IsRunThread(s.Thread)
	}
	if s.refusal(s.Thread).Conversation != event.Conversation {
		s.forgetRefusal(s.Thread)
	}
	s.recordBinding()
}

func (s *State) recordBinding() { s.emit(Bound{s.Thread, s.Conversation, s.Init.Applied}) }

// switching reports whether a change of conversation has been typed, and its hook may still come.
func (s *State) switching() bool {
	return !s.Switch.At.IsZero() && s.Delivery.Phase == NoDelivery && (s.since(s.Switch.At) < switchWait || !s.idleFor(switchWait))
}

// next chooses the message to deliver. After a switch it is the message that the switch was for. A switch would
// lose a background task's result, so while a task runs only the present thread's messages are chosen.
func (s *State) next() (QueuedMessage, bool) {
	messages := s.deliverable()
	if msg, hasYielded := s.yieldedMessage(); hasYielded {
		return msg, true
	}
	if s.Background() {
		messages = slices.DeleteFunc(slices.Clone(messages), func(msg QueuedMessage) bool { return !s.inOpenThread(msg) })
	}
	if len(messages) == 0 {
		return QueuedMessage{}, false
	}
	if at := slices.IndexFunc(messages, func(msg QueuedMessage) bool { return msg.ID == s.chosen }); at >= 0 {
		return messages[at], true
	}
	return s.queue.pick(messages), true
}

func (s *State) inOpenThread(msg QueuedMessage) bool { return s.threadOf(msg) == s.Thread }

// waitingOnTask reports whether only a background task keeps the messages of other threads waiting.
func (s *State) waitingOnTask() bool {
	if !s.Background() || len(s.deliverable()) == 0 {
		return false
	}
	otherWorkDue := s.initDue() || s.SlashCommand != "" || s.notePhase != noNoteWanted || s.Delivery.Phase != NoDelivery
	return !otherWorkDue && !slices.ContainsFunc(s.deliverable(), s.inOpenThread)
}

// switchFor gives the command that changes to the conversation of the message's thread.
func (s *State) switchFor(msg QueuedMessage) {
	to := s.threadOf(msg)
	if s.Switch.To != to {
		s.Switch = Switch{To: to}
	}
	if s.Switch.Tries == maxResumes {
		s.emit(Bound{Thread: to})
		s.emit(Noted{msg.ID, "its thread's conversation could not be resumed, so it starts a new one"})
		if to == "" && !s.settings.PerThread {
			s.emit(Notice{"'s conversation could not be resumed after a job's own, so it has a new one, and does not remember earlier turns."})
		}
	}
	if s.Thread == "" {
		s.MainContextSize = s.ContextSize
	}
	s.HasLeftMain = s.HasLeftMain || message.IsRunThread(to)
	s.Switch.At = s.now
	s.Switch.Tries++
	s.chosen = msg.ID
	s.recordBinding()
	s.handOver(QueuedMessage{ID: s.ownID("switch"), Command: agent.Resume, Thread: to})
}
