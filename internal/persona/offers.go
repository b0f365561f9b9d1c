package persona

import (
	"time"

	"pantheon/internal/agent"
)

const (
	// A dialog that opens this close to a usage limit is the limit's menu, whatever it offers on this plan.
	limitMenuWithin = 5 * time.Second
	// A second Escape at the prompt would open the rewind menu, so the first is given time to show.
	declineRepeat = 2 * time.Second
	maxDeclines   = 3
)

// showsOffer reports whether the dialog in view is one that the agent has opened by itself, and that can be
// closed without a choice. A request for permission and a question from the model each come with a tool call.
func (s *State) showsOffer() bool {
	view := s.screen.View
	if view.Screen != agent.Dialog || s.inMainCall() || s.callCanAsk() || len(s.Requests) > 0 {
		return false
	}
	return view.Offer || !s.screen.mayBeRequest && s.followsLimit()
}

// followsLimit reports whether the present screen appeared at about the time of a usage limit's error.
func (s *State) followsLimit() bool {
	limitAt := s.Limit.At
	if s.Turn.Fault == agent.UsageLimit {
		limitAt = s.Turn.StoppedAt
	} else if s.Limit.Fault != agent.UsageLimit {
		return false
	}
	return s.screen.screenAt.Sub(limitAt).Abs() < limitMenuWithin
}

// canDecline reports whether Pantheon will close the dialog in view, so that no person need be called.
func (s *State) canDecline() bool {
	return s.showsOffer() && s.screen.clearings < maxDeclines && s.hasKey(agent.Leave)
}

// decline closes an offer even when no message waits, because an open offer also keeps the session's own jobs from firing.
// It leaves the choice to a person who is at the keys.
func (s *State) decline() {
	ready := s.since(s.screen.obstacleAt) >= dialogSettle && s.since(s.pressedAt) >= declineRepeat && !s.screen.Unread
	if !ready || s.since(s.screen.KeyAt) < abandonedAfter {
		return
	}
	if s.screen.CopyMode {
		s.emit(LeaveCopyMode{})
		return
	}
	s.screen.clearings++
	s.screen.dialogAnsweredAt = s.now
	s.press(agent.Leave)
}
