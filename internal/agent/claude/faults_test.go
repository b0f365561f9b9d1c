package claude

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
)

func TestAResetTimeIsReadInItsOwnZone(t *testing.T) {
	now := time.Date(2030, 12, 31, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"You've hit your limit · resets 3pm (UTC)":       "2030-12-31 15:00",
		"limit reached, resets at 12:30am (Asia/Seoul)":  "2030-12-31 15:30",
		"resets 9:55am (UTC)":                            "2030-12-31 09:55",
		"resets 9am (UTC)":                               "2031-01-01 09:00",
		"Weekly limit reached · resets Jan 2, 8am (UTC)": "2031-01-02 08:00",
		"the connection reset 3 times":                   "0001-01-01 00:00",
	} {
		assert.Equal(t, want, resetTime(text, now).UTC().Format("2006-01-02 15:04"), text)
	}
}

func TestTheLimitsMenuIsLeftWithoutAChoice(t *testing.T) {
	view := coveredView("────\n What do you want to do?\n ❯ 1. Switch to extra usage\n   2. Stop and wait for limit to reset\n Enter to confirm · Esc to cancel", statusWaiting)
	assert.Equal(t, agent.Mode, view.Screen)
	assert.Equal(t, []string{"Escape"}, Agent{}.Keys(agent.Leave, view))
}
