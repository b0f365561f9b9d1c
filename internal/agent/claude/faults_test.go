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
		"You've hit your limit · resets 3pm (UTC)":                "2030-12-31 15:00",
		"limit reached, resets at 12:30am (Asia/Seoul)":           "2030-12-31 15:30",
		"resets 9:55am (UTC)":                                     "2030-12-31 09:55",
		"resets 9am (UTC)":                                        "2031-01-01 09:00",
		"Weekly limit reached · resets Jan 2, 8am (UTC)":          "2031-01-02 08:00",
		"You've hit your weekly limit · resets Mon 12:00am (UTC)": "2031-01-06 00:00",
		"resets Tuesday at 9am (UTC)":                             "2031-01-07 09:00",
		"resets Jan 2, 2031, 8am (UTC)":                           "2031-01-02 08:00",
		"the connection reset 3 times":                            "0001-01-01 00:00",
	} {
		assert.Equal(t, want, resetTime(text, now).UTC().Format("2006-01-02 15:04"), text)
	}
}

func TestAFailedCompactionIsClassedByItsCause(t *testing.T) {
	for cause, want := range map[string]agent.Fault{
		"Please run /login · API Error: 401 nope":                               agent.LoggedOut,
		"API Error: 529 Overloaded":                                             agent.Overload,
		"API Error: Connection error.":                                          agent.Overload,
		"You've hit your 5-hour limit · resets 9pm (UTC)":                       agent.UsageLimit,
		"API Error: Server is temporarily limiting requests":                    agent.UsageLimit,
		"Conversation too long. Press esc twice to go up a few messages":        agent.ContextFull,
		"API Error: 400 something that nobody has seen · /clear to start fresh": "",
	} {
		assert.Equal(t, want, faultOf("invalid_request", "Prompt is too long · automatic compaction failed: "+cause), cause)
	}
}
