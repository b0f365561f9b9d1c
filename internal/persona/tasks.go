package persona

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// No hook says that a call was permitted or denied. One that has opened no
	// dialog in this time is most likely running, or over.
	callCanAsk = 10 * time.Second
	// A finished task is remembered because it can report again.
	maxTasks = 200
	maxCalls = 200
)

// Call is a tool call that a hook has let through, and that has not ended.
// Without an ID it is a dialog that a hook has announced.
type Call struct {
	ID       string    `json:"id,omitempty"`
	Subagent string    `json:"subagent,omitempty"`
	Digest   string    `json:"digest,omitempty"`
	Sends    bool      `json:"sends,omitempty"`
	At       time.Time `json:"at"`
	// Action and detail are the call's step. The detail may hold a secret, so it is never stored.
	Action string `json:"action,omitempty"`
	detail string
}

// Task is a subagent or a command in the background.
type Task struct {
	ID      string        `json:"id"`
	Cause   message.Cause `json:"cause,omitzero"`
	Running bool          `json:"running,omitempty"`
}

func (s *State) trackCall(event agent.Event) {
	if event.Subagent == "" && event.Call != "" {
		s.enterTurn(event.Turn)
	}
	s.countTool(event)
	s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool {
		announced := call.ID == "" && call.Subagent == event.Subagent
		switch event.Kind {
		case agent.CallEnded:
			return call.ID == event.Call || announced
		case agent.SubagentEnded, agent.CallsEnded:
			return call.Subagent == event.Subagent
		default:
			return announced && event.Kind == agent.Asking
		}
	})
	switch event.Kind {
	case agent.CallBegan, agent.Asking:
		call := Call{
			ID:       event.Call,
			Subagent: event.Subagent,
			Digest:   event.Digest,
			Sends:    event.Sends,
			At:       s.now,
			Action:   event.Step.Action,
			detail:   event.Step.Detail,
		}
		if len(s.Calls) > maxCalls {
			s.Calls = s.Calls[len(s.Calls)-maxCalls:]
		}
		s.Calls = append(s.Calls, call)
	case agent.CallEnded:
		if event.Subagent == "" {
			s.markMerged()
		}
		for _, id := range event.Tasks {
			s.startTask(id, s.causeOf(event.Subagent))
		}
	default:
	}
}

// sawDialog drops the dialogs that hooks have announced, now that the screen shows one.
func (s *State) sawDialog() {
	s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool { return call.ID == "" })
}

// inMainCall reports whether the main agent, as opposed to a subagent, has a call open.
func (s *State) inMainCall() bool {
	return slices.ContainsFunc(s.Calls, func(call Call) bool { return call.Subagent == "" })
}

// callCanAsk reports whether a call is recent enough that it may still open a dialog.
func (s *State) callCanAsk() bool {
	return slices.ContainsFunc(s.Calls, func(call Call) bool { return s.since(call.At) < callCanAsk })
}

func (s *State) task(id string) *Task {
	if i := slices.IndexFunc(s.Tasks, func(task Task) bool { return task.ID == id }); i >= 0 {
		return &s.Tasks[i]
	}
	return nil
}

func (s *State) startTask(id string, cause message.Cause) {
	if known := s.task(id); known != nil {
		if !known.Running {
			known.Cause = cause // whoever resumes a task gets its next result
			known.Running = true
		}
		return
	}
	if done := slices.IndexFunc(s.Tasks, func(task Task) bool { return !task.Running }); done >= 0 && len(s.Tasks) >= maxTasks {
		s.Tasks = slices.Delete(s.Tasks, done, done+1)
	}
	s.Tasks = append(s.Tasks, Task{ID: id, Cause: cause, Running: true})
}

// listTasks applies a stop hook's list of running tasks. A task that no call has started
// is a command that a person put into the background, so it serves no message.
func (s *State) listTasks(running []string) {
	for _, id := range running {
		if s.task(id) != nil {
			s.startTask(id, s.Turn.Cause)
		} else {
			s.startTask(id, message.Cause{})
		}
	}
	for i := range s.Tasks {
		s.Tasks[i].Running = slices.Contains(running, s.Tasks[i].ID)
	}
}

func (s *State) finishTasks(ids []string) []Task {
	var finished []Task
	for _, id := range ids {
		if task := s.task(id); task != nil {
			task.Running = false
			finished = append(finished, *task)
		}
	}
	return finished
}

// Background reports whether a background task is running.
func (s *State) Background() bool {
	return slices.ContainsFunc(s.Tasks, func(task Task) bool { return task.Running })
}

// causeOf returns the cause of a subagent's task, or else that of the open turn.
func (s *State) causeOf(subagent string) message.Cause {
	if task := s.task(subagent); task != nil {
		return task.Cause
	}
	return s.Turn.Cause
}

// Asker returns the cause on whose behalf the persona is calling Pantheon.
// If the call could be for more than one message, it is ambiguous, and the cause serves none of them.
func (s *State) Asker() (asker message.Cause, isAmbiguous bool) {
	var causes []message.Cause
	for _, call := range s.Calls {
		if call.Sends {
			causes = append(causes, s.causeOf(call.Subagent))
		}
	}
	if len(causes) == 0 {
		if s.Turn.Phase != NoTurn {
			causes = append(causes, s.Turn.Cause)
		}
		for _, task := range s.Tasks {
			if task.Running {
				causes = append(causes, task.Cause)
			}
		}
	}
	if len(causes) == 0 {
		return message.Cause{}, false
	}
	asker = slices.MaxFunc(causes, func(a, b message.Cause) int { return a.Hops - b.Hops })
	isAmbiguous = slices.ContainsFunc(causes, func(cause message.Cause) bool { return cause.IsAmbiguous || cause.Serves != asker.Serves })
	if isAmbiguous {
		asker.Serves = ""
		asker.IsAmbiguous = true
	}
	if asker.Chain == "" {
		asker.Hops = max(s.Relays.Count-1, 0)
	}
	return asker, isAmbiguous
}
