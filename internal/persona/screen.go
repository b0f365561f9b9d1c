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
	// dialogCloses is how long an answered dialog may take to leave the screen on a busy machine.
	dialogCloses = 3 * time.Second
)

// screenState is the latest capture of the pane, and the times since which its parts have been unchanged.
type screenState struct {
	Captured
	idleAt     time.Time // zero unless idle
	emptyAt    time.Time // zero unless the box is empty
	turnlessAt time.Time // zero unless the agent is at work outside any turn
	screenAt   time.Time
	hooksOffAt time.Time // when a setting was last seen to switch the hooks off
	keylessAt  time.Time // zero while Pantheon has the keys that a delivery needs
	// mayBeRequest is true if the dialog in view has been seen while a tool call was open.
	mayBeRequest bool
	// dialogAnsweredAt is when an offer was last declined, or a request's hook last ended with a decision.
	dialogAnsweredAt time.Time
	clearings        int // tries to clear this obstacle away
	obstacle         obstacle
	obstacleAt       time.Time
	stashed          obstacle // the last draft that was stashed
	expiry           expiryNotice
}

// obstacle is what the pane shows, as far as it can be in a delivery's way. It changes when a person works there.
type obstacle struct {
	screen   agent.Screen
	content  string
	copyMode bool
}

func (s *State) updateScreen(capture Captured) {
	view := capture.View
	if view.Screen != s.screen.View.Screen || s.screen.screenAt.IsZero() {
		s.screen.screenAt = s.now
	}
	s.noteLoginExpiry(view.LoginExpiry)
	s.screen.Captured = capture
	if view.Screen != agent.Dialog {
		s.screen.mayBeRequest = false
	} else if len(s.Calls) > 0 {
		s.screen.mayBeRequest = true
	}
	s.stopIfLoginIsRefused(view.LoginRefusal)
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
	s.screen.idleAt = s.heldSince(view.Activity == agent.Idle && !capture.Unread, s.screen.idleAt)
	s.screen.emptyAt = s.heldSince(view.Screen == agent.Prompt && view.Box == agent.Empty && !capture.Unread, s.screen.emptyAt)

	current := obstacle{screen: view.Screen, content: view.Content, copyMode: capture.CopyMode}
	if current != s.screen.obstacle || s.screen.obstacleAt.IsZero() {
		s.screen.obstacle = current
		s.screen.obstacleAt = s.now
		s.screen.clearings = 0
	}
}

// dialogIsClosing reports whether the dialog in view has just been answered. Nobody is called to such a dialog.
func (s *State) dialogIsClosing() bool {
	answeredAt := s.screen.dialogAnsweredAt
	return s.since(answeredAt) < dialogCloses && !s.screen.screenAt.After(answeredAt)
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

// heldFor reports whether a condition whose start heldSince tracks has held for at least d.
func (s *State) heldFor(began time.Time, d time.Duration) bool {
	return !began.IsZero() && s.since(began) >= d
}

func (s *State) idleFor(d time.Duration) bool { return s.heldFor(s.screen.idleAt, d) }

func (s *State) emptyFor(d time.Duration) bool { return s.heldFor(s.screen.emptyAt, d) }

// abandoned reports whether nobody is working on what the pane shows.
// A draft that has come back from the stash unchanged is not waited for a second time.
func (s *State) abandoned() bool {
	age := s.since(s.screen.obstacleAt)
	backFromStash := s.screen.stashed.content != "" && s.screen.obstacle == s.screen.stashed
	leftByReconnect := s.screen.View.Reconnecting && age >= minReconnectGap
	unchanged := age >= abandonedAfter || backFromStash || leftByReconnect
	return unchanged && s.since(s.screen.KeyAt) >= abandonedAfter
}

// box says whose text is in the input box. A long paste shows only as a count of lines,
// so text that looks like Pantheon's counts as a person's draft unless Pantheon expects its own there.
func (s *State) box() agent.Box {
	box := s.screen.View.Box
	expected := s.Delivery.isTyped() || !s.StalePasteAt.IsZero()
	fromStash := s.SubmittedOverStash != "" && s.SubmittedOverStash != s.screen.View.Content
	if (box == agent.Own || box == agent.Edited) && (!expected || fromStash) {
		return agent.Draft
	}
	return box
}
