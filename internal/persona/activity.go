package persona

import (
	"cmp"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// Activity is what a persona is doing, for people to follow.
type Activity struct {
	// Turn is zero while no turn is open.
	Turn TurnActivity
	// Background has an entry for each running background task: the message that it serves, which may be none.
	Background []message.ID
}

// TurnActivity is how far the open turn has come.
type TurnActivity struct {
	ID      string
	Serves  message.ID
	BeganAt time.Time
	// Occasion says what the turn is for, as far as that is known without its message.
	Occasion string
	// Step is the call that is under way, if there is one. LastStep is the latest call, even if that has ended.
	Step, LastStep agent.Step
	// Pause says what the turn does instead of its work, such as "waiting for an owner's approval".
	Pause string
}

// IsOpen reports whether there is a turn.
func (t TurnActivity) IsOpen() bool { return !t.BeganAt.IsZero() }

// Doing says what happens now, without any of a tool's arguments.
func (t TurnActivity) Doing() string { return cmp.Or(t.Pause, t.Step.Action, "thinking") }

// Activity returns what the persona is doing. The state forgets a call that has ended, so LastStep may come from the previous result.
func (s *State) Activity(previous Activity) Activity {
	var activity Activity
	for _, task := range s.Tasks {
		if task.Running {
			activity.Background = append(activity.Background, task.Cause.Serves)
		}
	}
	if s.Turn.Phase == NoTurn {
		return activity
	}
	step := s.presentStep()
	activity.Turn = TurnActivity{
		ID:       s.Turn.ID,
		Serves:   s.Turn.Cause.Serves,
		BeganAt:  s.Turn.BeganAt,
		Occasion: s.Turn.occasion(),
		Step:     step,
		LastStep: step,
		Pause:    s.pauseOfTurn(),
	}
	if step.Action == "" && previous.Turn.ID == s.Turn.ID {
		activity.Turn.LastStep = previous.Turn.LastStep
	}
	return activity
}

// presentStep returns the main agent's latest open call. A subagent's calls are left out, since it may work for somebody else.
func (s *State) presentStep() agent.Step {
	for _, call := range slices.Backward(s.Calls) {
		if call.Subagent == "" && call.Action != "" {
			return agent.Step{Action: call.Action, Detail: call.detail}
		}
	}
	return agent.Step{}
}

func (s *State) pauseOfTurn() string {
	if s.Turn.Interrupt {
		return "stopping"
	}
	for _, request := range s.OpenRequests() {
		if s.causeOf(request.Subagent).Serves != s.Turn.Cause.Serves {
			continue
		}
		if len(request.Questions) > 0 {
			return "waiting for the answer to a question"
		}
		return "waiting for an owner's approval"
	}
	if s.Compacting {
		return "summarising the conversation to make room"
	}
	return ""
}

func (t Turn) occasion() string {
	switch {
	case t.Message.IsInit():
		return "its instructions"
	case t.Message.HandOver:
		return "a hand-over note"
	case t.Message.Stored():
		return "a message"
	case t.Message.ID != "":
		return "a check of Pantheon's"
	case t.Task != "":
		return "the result of a background task"
	}
	return "a prompt at its terminal"
}
