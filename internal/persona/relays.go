package persona

import (
	"fmt"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// relayGap is how long after the last relayed turn the count starts again from zero.
const relayGap = time.Hour

// Relays counts the turns in a row that were typed as tmux keys with nobody at the pane, and that sent
// something on. Typed keys carry no hop count, so this count takes its place.
type Relays struct {
	Count int       `json:"count,omitempty"`
	Turn  string    `json:"turn,omitempty"`
	At    time.Time `json:"at,omitzero"`
}

// countRelay counts a typed turn once, at its first call that sends a message or types keys.
func (s *State) countRelay(event agent.Event) {
	typed := s.Turn.Message.ID == "" && s.Turn.Cause.Serves == ""
	passesOn := event.Kind == agent.CallBegan && (event.Sends || event.Types)
	if !typed || !passesOn || s.Relays.Turn == s.Turn.ID {
		return
	}
	s.Relays = Relays{Count: s.Relays.Count + 1, Turn: s.Turn.ID, At: s.now}
	if s.Relays.Count == message.MaxHops {
		s.emit(Notice{fmt.Sprintf(" has passed on %d prompts in a row that came as tmux keys, so it may pass on no more for an hour, "+
			"or until a person writes to it.", message.MaxHops)})
	}
}

func (s *State) forgetRelays() {
	if s.since(s.Relays.At) >= relayGap || s.screen.KeyAt.After(s.Relays.At) {
		s.Relays = Relays{}
	}
}
