package cron_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/cron"
)

func TestASchedulesWordsOrElseItsExpression(t *testing.T) {
	for expression, want := range map[string]string{
		"0 7 * * *":                    "daily at 07:00",
		"30 7,19 * * mon-fri":          "weekdays at 07:30, 19:30",
		"0 9 * * sat,7":                "weekends at 09:00",
		"@weekly":                      "Sundays at 00:00",
		"0 9 * * 1,3":                  "Mon, Wed at 09:00",
		"0 9 1,15 * *":                 "monthly on the 1st, 15th at 09:00",
		"0 9 29 2 *":                   "yearly on Feb 29 at 09:00",
		"* * * * *":                    "every minute",
		"*/15 * * * *":                 "every 15 minutes",
		"5 */2 * * *":                  "every 2 hours from 00:05",
		"0 9-18 * * 1-5":               "weekdays every hour from 09:00 to 18:00",
		"@every 90m":                   "every 90 minutes",
		"@every 14d":                   "every 2 weeks",
		"CRON_TZ=Asia/Seoul 0 7 * * *": "daily at 07:00 Asia/Seoul",
		"*/7 * * * *":                  "*/7 * * * *",
		"0 7 1 * mon":                  "0 7 1 * mon",
		"0 7 * jan *":                  "0 7 * jan *",
		"nonsense":                     "nonsense",
	} {
		assert.Equal(t, want, cron.InWords(expression))
	}
}

func TestAnotherTimeOfDayKeepsTheDaysAndTheZone(t *testing.T) {
	for expression, want := range map[string]string{
		"0 7 * * mon-fri":            "30 8 * * mon-fri",
		"@weekly":                    "30 8 * * 0",
		"CRON_TZ=Asia/Seoul @daily":  "CRON_TZ=Asia/Seoul 30 8 * * *",
		"TZ=Asia/Seoul 0 7 1,15 * *": "TZ=Asia/Seoul 30 8 1,15 * *",
	} {
		moved, err := cron.AtTimeOfDay(expression, "8:30")
		require.NoError(t, err)
		assert.Equal(t, want, moved)
	}
	_, err := cron.AtTimeOfDay("@hourly", "8:30")
	assert.ErrorContains(t, err, "not one time of day")
}

func TestAReadableNameIsAValidOne(t *testing.T) {
	for prompt, want := range map[string]string{
		"Give me the morning briefing, in short":        "give-morning-briefing",
		"Read .claude/skills/cron/briefing.md and act":  "briefing",
		"Follow .claude/skills/triage/SKILL.md":         "triage",
		"/today":                                        "today",
		"☀️ 아침 브리핑을 작성해 주세요":                            "아침-브리핑을-작성해",
		"Pneumonoultramicroscopicsilicovolcanoconiosis": "pneumonoultramicroscopic",
		"?!": "job",
	} {
		assert.Equal(t, want, cron.ReadableName(prompt))
		assert.NoError(t, cron.CheckName(want))
	}
}

func TestAJobHasMovedOnlyIfNothingShowsThatItIsStillWanted(t *testing.T) {
	seven := cron.Job{Name: "old", Schedule: "0 7 * * *", Prompt: "brief me"}
	eight := cron.Job{Name: "new", Schedule: "0 8 * * *", Prompt: "brief  me"}
	other := cron.Job{Name: "other", Schedule: "0 7 * * *", Prompt: "water the plants"}
	for _, c := range []struct {
		reading cron.Reading
		moved   bool
	}{
		{cron.Reading{}, true},
		{cron.Reading{Text: "brief me at 08:00, and rest at 17:00"}, true},
		{cron.Reading{Text: "brief me at 08:00, water at 07:00", Repeated: []cron.Job{other}}, true},
		{cron.Reading{Text: "brief me at 7am and at 8am"}, false},
		{cron.Reading{Text: "7시와 8시에 브리핑"}, false},
		{cron.Reading{Listed: true, Text: "`0 8 * * *`: brief me"}, true},
		{cron.Reading{Listed: true, Text: "`0 7 * * *` and `0 8 * * *`: brief me"}, false},
		{cron.Reading{Listed: true, Text: "the jobs are in another file"}, false},
	} {
		c.reading.Left = []cron.Job{seven}
		c.reading.New = []cron.Job{eight}
		assert.Equal(t, c.moved, len(c.reading.Moves()) == 1, c.reading.Text)
	}
	assert.Empty(t, cron.Reading{Left: []cron.Job{other}, New: []cron.Job{eight}}.Moves())
}
