package persona

import (
	"time"

	"pantheon/internal/agent"
)

const (
	// tmux gives a key's time to the second.
	typingPause    = 3 * time.Second
	abandonedAfter = 20 * time.Second
)

// sight is the latest look, and since when it has been so.
type sight struct {
	Looked
	idleAt     time.Time // zero unless idle
	emptyAt    time.Time // zero unless the box is empty
	obstacle   obstacle
	obstacleAt time.Time
	stashed    obstacle // the last draft that was stashed
}

// obstacle is what stands on the pane. It changes when a person works there.
type obstacle struct {
	screen   agent.Screen
	content  string
	copyMode bool
}

func (s *State) see(looked Looked) {
	view := looked.View
	s.sight.Looked = looked
	s.sight.idleAt = s.heldSince(view.Activity == agent.Idle, s.sight.idleAt)
	s.sight.emptyAt = s.heldSince(view.Screen == agent.Prompt && view.Box == agent.Empty, s.sight.emptyAt)

	if current := (obstacle{view.Screen, view.Content, looked.CopyMode}); current != s.sight.obstacle || s.sight.obstacleAt.IsZero() {
		s.sight.obstacle, s.sight.obstacleAt = current, s.now
	}
}

// heldSince returns when a condition began to hold, or the zero time if it does not.
func (s *State) heldSince(holds bool, began time.Time) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case began.IsZero():
		return s.now
	}
	return began
}

func (s *State) idleFor(d time.Duration) bool {
	return !s.sight.idleAt.IsZero() && s.since(s.sight.idleAt) >= d
}

func (s *State) emptyFor(d time.Duration) bool {
	return !s.sight.emptyAt.IsZero() && s.since(s.sight.emptyAt) >= d
}

// abandoned does not wait again for a draft that is back from the stash unchanged.
func (s *State) abandoned() bool {
	unchanged := s.since(s.sight.obstacleAt) >= abandonedAfter || s.sight.stashed.content != "" && s.sight.obstacle == s.sight.stashed
	return unchanged && s.since(s.sight.KeyAt) >= abandonedAfter
}

// box is the input box's content. Text like Pantheon's is a person's unless
// Pantheon expects it there: a long paste shows only as a count of lines.
func (s *State) box() agent.Box {
	box := s.sight.View.Box
	if (box == agent.Own || box == agent.Edited) && s.Delivery.Phase == NoDelivery && s.LeftOver.IsZero() {
		return agent.Draft
	}
	return box
}
