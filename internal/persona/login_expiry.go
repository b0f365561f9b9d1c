package persona

import (
	"fmt"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/warning"
)

// expiryNoticeLife is how long the agent's notice is trusted. The notice gives a number of days, so it is out of date after one.
const expiryNoticeLife = 24 * time.Hour

// expiryNotice is the agent's notice that its login is about to lapse. It is remembered, because it soon scrolls out of view.
// Only the tokens would tell of a renewal, and Pantheon does not read them.
type expiryNotice struct {
	text, launch string
	shownAt      time.Time
}

// noteLoginExpiry remembers a capture's notice. It must run before that capture is stored, because it checks for an earlier capture.
func (s *State) noteLoginExpiry(text string) {
	known := s.screen.expiry
	if text == "" || text == known.text && s.Launch == known.launch {
		return
	}
	shownAt := s.now.Round(0) // by the wall clock, which a sleep does not stop
	if s.screen.At.IsZero() && !s.OpenedAt.IsZero() {
		// A new watchdog finds what the agent drew at its start, which stays there even after a renewal.
		shownAt = s.OpenedAt
	}
	s.screen.expiry = expiryNotice{text: text, launch: s.Launch, shownAt: shownAt}
}

// loginExpiryWarning stands for a day, or until a new process has started without the notice.
func (s *State) loginExpiryWarning(around Surroundings) warning.Warning {
	notice := s.screen.expiry
	isRenewed := notice.launch != s.Launch && s.Process == Running
	if notice.text == "" || isRenewed || s.since(notice.shownAt) >= expiryNoticeLife || around.Stopped || s.Limit.Fault == agent.LoggedOut {
		return warning.Absent(warning.LoginExpiring)
	}
	remedy := func(restart string) string {
		return fmt.Sprintf("Messages would wait from then on. %s. This warning then ends within a day, or at once with `%s %s`.",
			around.HowToLogIn, restart, around.Name)
	}
	return warning.New(warning.LoginExpiring, fmt.Sprintf("%s's agent says: %q.", around.Name, notice.text), remedy("pantheon restart")).
		WithChatRemedy(remedy("!restart"))
}
