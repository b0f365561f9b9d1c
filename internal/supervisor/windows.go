package supervisor

import "pantheon/internal/agent"

// Windows returns the newest reading of a persona's subscription, from whichever persona on that account has it.
// It is zero if there is none.
func (s *Supervisor) Windows(name string) agent.WindowReading {
	return s.windowsOf(s.loopOf(name).published.Load().account)
}

func (s *Supervisor) windowsOf(account string) agent.WindowReading {
	var newest agent.WindowReading
	for _, l := range s.allLoops() {
		reading := l.published.Load().windows
		if reading.Account == account && reading.At.After(newest.At) {
			newest = reading
		}
	}
	return newest
}
