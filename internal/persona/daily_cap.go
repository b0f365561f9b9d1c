package persona

// Today counts one day's turns that no person started, for the daily cap.
type Today struct {
	Day   string `json:"day,omitempty"`
	Turns int    `json:"turns,omitempty"`
}

// capped reports whether the daily cap keeps a message from starting. A retry is exempt.
func (s *State) capped(msg QueuedMessage) bool {
	return msg.Unprompted && !msg.Retry && s.AtCap()
}

// AtCap reports whether the day's turns that no person started are used up.
func (s *State) AtCap() bool {
	return s.settings.DailyTurns > 0 && s.Today.Day == s.settings.Day && s.Today.Turns >= s.settings.DailyTurns
}

func (s *State) countTurn(msg QueuedMessage) {
	if msg.Unprompted && !msg.Retry {
		if s.Today.Day != s.settings.Day {
			s.Today = Today{Day: s.settings.Day}
		}
		s.Today.Turns++
	}
}
