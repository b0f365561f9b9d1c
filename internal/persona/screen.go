package persona

import (
	"cmp"
	"time"

	"pantheon/internal/agent"
)

const (
	// tmux gives a key's time to the second.
	typingPause    = 3 * time.Second
	abandonedAfter = 20 * time.Second
)

// screenState is the latest look, and since when it has been so.
type screenState struct {
	Captured
	idleAt     time.Time // zero unless idle
	emptyAt    time.Time // zero unless the box is empty
	turnlessAt time.Time // zero unless it is at work outside any turn
	screenAt   time.Time
	hooksOffAt time.Time // when a setting was last seen to switch the hooks off
	keylessAt  time.Time // zero while Pantheon has the keys that a delivery needs
	// mayBeRequest is true if the dialog in view has been seen while a tool call was open.
	mayBeRequest bool
	clearings    int // tries to clear this obstacle away
	obstacle     obstacle
	obstacleAt   time.Time
	stashed      obstacle // the last draft that was stashed
}

// obstacle is what stands on the pane. It changes when a person works there.
type obstacle struct {
	screen   agent.Screen
	content  string
	copyMode bool
}

func (s *State) updateScreen(looked Captured) {
	view := looked.View
	if view.Screen != s.screen.View.Screen || s.screen.screenAt.IsZero() {
		s.screen.screenAt = s.now
	}
	s.screen.Captured = looked
	s.screen.mayBeRequest = view.Screen == agent.Dialog && (s.screen.mayBeRequest || len(s.Calls) > 0)
	s.AgentVersion = cmp.Or(view.Version, s.AgentVersion, s.settings.AgentVersion)
	if view.Bindings.Keymaps != nil {
		s.Keymaps = view.Bindings.Keymaps
	}
	if view.HooksOff != "" {
		s.screen.hooksOffAt = s.now
	}
	s.screen.keylessAt = s.heldSince(s.lacksKeys(), s.screen.keylessAt)
	s.screen.turnlessAt = s.heldSince(view.Activity != agent.Idle && s.Turn.Phase == NoTurn, s.screen.turnlessAt)
	// A frozen agent may look idle just before its stop hook.
	s.screen.idleAt = s.heldSince(view.Activity == agent.Idle && !looked.Unread, s.screen.idleAt)
	s.screen.emptyAt = s.heldSince(view.Screen == agent.Prompt && view.Box == agent.Empty && !looked.Unread, s.screen.emptyAt)

	if current := (obstacle{view.Screen, view.Content, looked.CopyMode}); current != s.screen.obstacle || s.screen.obstacleAt.IsZero() {
		s.screen.obstacle, s.screen.obstacleAt, s.screen.clearings = current, s.now, 0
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
	return !s.screen.idleAt.IsZero() && s.since(s.screen.idleAt) >= d
}

func (s *State) emptyFor(d time.Duration) bool {
	return !s.screen.emptyAt.IsZero() && s.since(s.screen.emptyAt) >= d
}

// abandoned does not wait again for a draft that is back from the stash unchanged.
func (s *State) abandoned() bool {
	unchanged := s.since(s.screen.obstacleAt) >= abandonedAfter || s.screen.stashed.content != "" && s.screen.obstacle == s.screen.stashed
	unchanged = unchanged || s.screen.View.Reconnecting && s.since(s.screen.obstacleAt) >= minReconnectGap
	return unchanged && s.since(s.screen.KeyAt) >= abandonedAfter
}

// box is the input box's content. Text like Pantheon's is a person's unless
// Pantheon expects it there: a long paste shows only as a count of lines.
func (s *State) box() agent.Box {
	box := s.screen.View.Box
	expected := s.Delivery.Phase != NoDelivery || !s.StalePasteAt.IsZero()
	fromStash := s.SubmittedOverStash != "" && s.SubmittedOverStash != s.screen.View.Content
	if (box == agent.Own || box == agent.Edited) && (!expected || fromStash) {
		return agent.Draft
	}
	return box
}
