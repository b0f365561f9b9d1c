package persona

import (
	"slices"
	"time"

	"pantheon/internal/message"
)

// The run of a job with context = "fresh" is a thread with a conversation of its own, even for a persona that otherwise
// has only the main one. That persona returns to the main conversation as soon as the run leaves nothing to do,
// so that a person at the pane finds it there.

// freshRunWait is how long a run waits for a background task of the main conversation, which may never end.
const freshRunWait = 5 * time.Minute

// mustReturnToMain reports whether the main conversation is to be opened again now.
func (s *State) mustReturnToMain() bool {
	isAway := s.HasLeftMain && s.Thread != "" && !s.settings.PerThread && !s.settings.NoSwitch
	return isAway && !s.Background() && !slices.ContainsFunc(s.deliverable(), s.inOpenThread)
}

// returnedToMain restores what was known of the main conversation, since no turn may come to tell it again.
func (s *State) returnedToMain() {
	s.ContextSize = s.MainContextSize
	s.Jobs.Known = true
}

// stopWaitingForOwnConversation moves the runs that have long waited for a background task into the main conversation.
func (s *State) stopWaitingForOwnConversation() {
	if s.Thread != "" || !s.heldFor(s.waitingOnTaskSince, freshRunWait) {
		return
	}
	for _, msg := range slices.Clone(s.deliverable()) {
		if message.IsRunThread(msg.Thread) {
			msg.Thread = ""
			s.queue.remove(msg.ID)
			s.queue.add(msg)
			s.emit(Moved{ID: msg.ID})
			s.emit(Noted{msg.ID, "it runs in the main conversation, which a background task keeps open"})
		}
	}
}
