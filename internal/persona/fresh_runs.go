package persona

import (
	"slices"
	"time"

	"pantheon/internal/message"
)

// The run of a job with context = "fresh" is a thread with a conversation of its own, even for a persona that otherwise
// has only the main one. The persona returns to the main conversation as soon as the run leaves nothing to do,
// so that a person at the pane finds it there.

// freshRunWait is how long a run and the main conversation wait for each other's background task, which may never end.
const freshRunWait = 5 * time.Minute

// mustReturnToMain reports whether the main conversation is to be opened again now.
func (s *State) mustReturnToMain() bool {
	isAway := s.HasLeftMain && s.Thread != "" && !s.settings.NoSwitch
	return isAway && !s.Background() && !slices.ContainsFunc(s.deliverable(), s.inOpenThread)
}

// returnedToMain restores the main conversation's context size and trusts its list of jobs, since no turn may come soon to report them.
func (s *State) returnedToMain() {
	s.ContextSize = s.MainContextSize
	s.Jobs.Known = true
}

// stopWaitingForTask ends the wait for a background task after freshRunWait. If the task is in the main conversation,
// the waiting runs move there. If it is in a run's own conversation, the task is given up.
func (s *State) stopWaitingForTask() {
	switch {
	case !s.heldFor(s.waitingOnTaskSince, freshRunWait):
	case s.Thread == "":
		s.moveRunsToMain()
	case message.IsRunThread(s.Thread):
		s.reportLostTasks("other messages had waited too long for the job's own conversation to end")
		s.Tasks = nil
	}
}

func (s *State) moveRunsToMain() {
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

// IsInFreshRun reports whether a run's own conversation is open.
func (s *State) IsInFreshRun() bool { return message.IsRunThread(s.Thread) }
