package persona

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
)

func TestTheNoticeOfAnExpiryCountsForADayFromWhenItWasDrawn(t *testing.T) {
	const notice = "Your login expires in 3 days"
	start := time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)
	newWatchdog := func() *State {
		var s State
		s.Launch = "first"
		s.Process = Running
		s.OpenedAt = start
		return &s
	}
	warns := func(s *State, after time.Duration, shown string) bool {
		s.now = start.Add(after)
		s.updateScreen(Captured{At: s.now, View: agent.View{LoginExpiry: shown}})
		return s.loginExpiryWarning(Surroundings{Name: "pm"}).Text != ""
	}

	s := newWatchdog()
	assert.True(t, warns(s, time.Second, notice))
	assert.True(t, warns(s, time.Hour, ""), "it has only scrolled away")
	assert.False(t, warns(s, 25*time.Hour, notice))
	assert.True(t, warns(s, 50*time.Hour, "Your login expires in 1 day"))
	s.Launch = "second"
	assert.False(t, warns(s, 51*time.Hour, ""))

	assert.True(t, warns(newWatchdog(), time.Hour, notice))
	assert.False(t, warns(newWatchdog(), 100*time.Hour, notice))
}
