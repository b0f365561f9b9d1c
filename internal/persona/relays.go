package persona

import (
	"fmt"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// relayGap is the quiet after which turns no longer count as one run.
const relayGap = time.Hour

// Relays counts the turns in a row that keys began with nobody at the pane, and
// that passed something on. Keys carry no hop count, so this stands in for one.
type Relays struct {
	Count int       `json:"count,omitempty"`
	Turn  string    `json:"turn,omitempty"`
	At    time.Time `json:"at,omitzero"`
}

func (s *State) noteRelay(event agent.Event) {
	typed := s.Turn.Ticket.ID == "" && s.Turn.Cause.Serves == ""
	if event.Kind != agent.CallBegan || !event.Sends && !event.Types || !typed || s.Relays.Turn == s.Turn.ID {
		return
	}
	if s.Relays = (Relays{s.Relays.Count + 1, s.Turn.ID, s.now}); s.Relays.Count == message.MaxHops {
		s.emit(Notice{fmt.Sprintf(" has passed on %d prompts in a row that came as tmux keys, so it may pass on no more for an hour, "+
			"or until a person writes to it.", message.MaxHops)})
	}
}

func (s *State) forgetRelays() {
	if s.since(s.Relays.At) >= relayGap || s.screen.KeyAt.After(s.Relays.At) {
		s.Relays = Relays{}
	}
}
