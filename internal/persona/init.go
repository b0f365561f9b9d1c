package persona

import (
	"fmt"
	"strings"
	"time"

	"pantheon/internal/message"
)

const (
	firstInitRetry = 15 * time.Second
	maxInitRetry   = 5 * time.Minute
	// An editor that saves as one types must not start a turn for each word.
	editSettle = 2 * time.Second
	// A harness that tells the persona to edit it would otherwise be read again without end.
	maxRereads = 2
	// At most this many messages go ahead of a resumed session's init prompt, since that prompt may register jobs.
	maxPassings = 3
)

// Init tracks the prompt that applies the harness.
type Init struct {
	// Applied is the version of the Markdown that the conversation has read.
	Applied string `json:"applied,omitempty"`
	Count   int    `json:"count,omitempty"`
	Rereads int    `json:"rereads,omitempty"`
	// WithMessage is true in a thread's new conversation, whose first message brings the init prompt along.
	WithMessage bool `json:"with_message,omitempty"`
	// Passings counts the messages that have gone ahead of the init prompt.
	Passings int `json:"passings,omitempty"`
	// Owed is true if the process left Starting without its init prompt, because its conversation was suspected of being poisoned.
	Owed bool `json:"owed,omitempty"`
	// Declined is true if the init prompt was interrupted once, so it waits until a message needs it. A second interrupt is a failure.
	Declined bool      `json:"declined,omitempty"`
	Failure  string    `json:"failure,omitempty"`
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
}

// harnessUnread reports whether the conversation has yet to read the present harness.
// It is false if the file went missing after it was read, and in a conversation that may be poisoned.
func (s *State) harnessUnread() bool {
	unread := s.Init.Applied == "" || s.settings.Harness != "" && s.settings.Harness != s.Init.Applied
	return unread && !s.suspected(s.Thread)
}

// initDue reports whether the init prompt is to have a turn of its own.
// Each process gets it even if its conversation has read the harness, because a harness may say what to do at a start.
func (s *State) initDue() bool {
	if s.harnessForMessage() != "" {
		return false
	}
	return s.harnessUnread() || (s.Process == Starting || s.Init.Owed) && !s.suspected(s.Thread)
}

// harnessForMessage returns the version of the harness that the next message is to bring along, if any.
func (s *State) harnessForMessage() string {
	if s.Init.WithMessage && s.harnessUnread() {
		return s.settings.Harness
	}
	return ""
}

// messageMayPassInit reports whether a message waits that need not wait for the init prompt.
func (s *State) messageMayPassInit() bool {
	return !s.harnessUnread() && s.Init.Passings < maxPassings && len(s.deliverable()) > 0 && !s.Background()
}

// initWanted reports whether the init prompt should go even with no message behind it.
func (s *State) initWanted() bool {
	isEdit := s.Init.Applied != "" && s.harnessUnread()
	return s.initDue() && !s.Init.Declined && (!isEdit || s.since(s.editedAt) >= editSettle)
}

// nextNumber returns a number that is greater than any before it in this launch.
func (s *State) nextNumber() int {
	s.Init.Count++
	return s.Init.Count
}

// ownID returns a new id for one of Pantheon's own prompts.
func (s *State) ownID(kind string) message.ID {
	return message.ID(fmt.Sprintf("%s-%s%d", kind, strings.ToLower(s.Launch[:min(len(s.Launch), 6)]), s.nextNumber()))
}

func (s *State) initEnded(msg QueuedMessage, outcome message.Outcome) {
	switch {
	case outcome.State == message.Answered:
		s.harnessApplied(msg.Harness)
	case outcome.State == message.Interrupted && !s.Init.Declined && s.Init.Failures == 0:
		s.Init.Declined = true
		s.Init.Owed = false
		s.Process = Running
	case s.suspected(s.Thread):
		s.Init = Init{Count: s.Init.Count} // the conversation is at fault, so another one need not wait
	default:
		s.Init.RetryAt = s.now.Add(min(firstInitRetry<<min(s.Init.Failures, 10), maxInitRetry))
		s.Init.Failure = outcome.Reason
		s.Init.Declined = false
		s.Init.Failures++
	}
}

// harnessApplied records that the conversation has read a version of the harness. If the harness changed
// during that turn, it is read again, but at most maxRereads times in a row.
func (s *State) harnessApplied(version string) {
	next := Init{Applied: version, Count: s.Init.Count}
	if current := s.settings.Harness; current != "" && current != version {
		next.Rereads = s.Init.Rereads + 1
		if next.Rereads > maxRereads {
			next.Applied = current
			next.Rereads = 0
		}
	}
	s.Init = next
	s.recordBinding()
	s.Process = Running
	if s.NoteToPass() != "" {
		s.HandOverNote = HandOverNote{}
	}
}

// forgetHarness notes that the conversation no longer holds the harness.
func (s *State) forgetHarness() {
	s.Init.Applied = ""
	s.Init.Declined = false
	s.recordBinding()
}
