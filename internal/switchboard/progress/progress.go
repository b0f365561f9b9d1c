// Package progress decides which chat messages show a progress message, and what that says. It reads no clock and no store.
package progress

import (
	"slices"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

const (
	// requeuedFor is how long a message that is back in the queue keeps its progress message. A notice then explains the wait.
	requeuedFor = time.Minute
	// backgroundFor ends the progress message of a background task that never ends, such as a server.
	backgroundFor = time.Hour
)

// Work is all that is being done for one message.
type Work struct {
	store.ServedMessage
	// Turn is zero unless the persona's open turn serves the message.
	Turn persona.TurnActivity
	// Tasks counts its running background tasks.
	Tasks int
	// Asked are the personas whose answers it waits for.
	Asked []string
	// HasResult is true if an answer or a task's result has come for it, and has not been passed on.
	HasResult bool
	// Queued counts the messages that wait for its persona.
	Queued int
}

// Scene is what all personas are doing at one moment.
type Scene struct {
	Open       []store.OpenMessage
	Activities map[string]persona.Activity
}

// Served returns the ids of the messages for which anything is being done.
func (s Scene) Served() []message.ID {
	var ids []message.ID
	for _, m := range s.Open {
		if m.HasStarted || m.Serves != m.ID {
			ids = append(ids, m.Serves)
		}
		if m.Route == message.ToPersona {
			ids = append(ids, m.Parent)
		}
	}
	for _, activity := range s.Activities {
		ids = append(ids, activity.Turn.Serves)
		ids = append(ids, activity.Background...)
	}
	return slices.DeleteFunc(ids, func(id message.ID) bool { return id == "" })
}

// WorkFor returns what is being done for a message.
func (s Scene) WorkFor(served store.ServedMessage) Work {
	work := Work{ServedMessage: served}
	activity := s.Activities[served.Persona]
	if activity.Turn.Serves == served.ID {
		work.Turn = activity.Turn
	}
	for _, id := range activity.Background {
		if id == served.ID {
			work.Tasks++
		}
	}
	for _, m := range s.Open {
		switch {
		case m.Route == message.ToPersona && m.Parent == served.ID:
			work.Asked = append(work.Asked, m.Persona)
		case m.Serves == served.ID && m.ID != served.ID:
			work.HasResult = true
		case m.Persona == served.Persona && m.State == message.Queued && !m.HasStarted:
			work.Queued++
		}
	}
	slices.Sort(work.Asked)
	work.Asked = slices.Compact(work.Asked)
	return work
}

// Shows reports whether the work may have a progress message now.
func (w Work) Shows(now time.Time) bool {
	if w.Origin.Route != message.ToChat || w.Overheard || w.JoinedTo != "" {
		return false
	}
	switch w.State {
	case message.Started:
		return true
	case message.Queued:
		return now.Sub(w.RequeuedAt) < requeuedFor
	case message.Answered:
		goesOn := w.Tasks > 0 || len(w.Asked) > 0 || w.HasResult
		return w.Turn.IsOpen() || goesOn && now.Sub(w.EndedAt) < backgroundFor
	default:
		return false
	}
}

// MayBegin reports whether the work may get a new progress message. A queued message only keeps the one that it has:
// when a sender adds to a turn, several messages go back to the queue, and the next turn serves only the first.
func (w Work) MayBegin() bool { return w.State != message.Queued }

// IsAfterAnswer reports whether the message's own turn is over. Later work has a progress message of its own, below the answer.
func (w Work) IsAfterAnswer() bool { return w.State.Ended() }

// CanStop reports whether there is a turn to stop, or soon will be.
func (w Work) CanStop() bool { return w.Turn.IsOpen() || !w.IsAfterAnswer() }
