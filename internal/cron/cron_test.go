package cron_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/cron"
)

func parseTime(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed
}

func TestWhatPeopleTypeInACrontab(t *testing.T) {
	for typed, want := range map[string]string{
		"0 7 * * 7":                        "0 7 * * 0",
		" 0\t7  * *\tMON-fri\r":            "0 7 * * 1,2,3,4,5",
		"00 07 * * FRI-SUN":                "0 7 * * 0,5,6",
		"0 7 * * 1-7/2":                    "0 7 * * 0,1,3,5",
		"0 7 * * 0-7":                      "0 7 * * 0,1,2,3,4,5,6",
		"0 7 1 January,JUL Sunday":         "0 7 1 1,7 0",
		"@DAILY":                           "0 0 * * *",
		"CRON_TZ=Asia/Seoul\t*/20 * * * *": "0,20,40 * * * *",
		"0 0 29 2 *":                       "0 0 29 2 *",
	} {
		parsed, err := cron.Parse(typed, "")
		require.NoError(t, err, typed)
		plain, _ := parsed.Plain()
		assert.Equal(t, want, plain, typed)
	}
}

func TestWhatCannotWorkIsRefusedByName(t *testing.T) {
	for typed, want := range map[string]string{
		"0 0 30 2 *": "can never fire", "0 0 31 apr *": "can never fire", ", * * * *": `the minute ""`, "*-5 * * * *": `the minute "*-5"`,
		"*/90 * * * *": "use @every", "*/0 * * * *": "step", "0 22-2 * * *": "22-2", "0 0 L * *": `the day cannot be "l": use 1 to 31`,
		"0 0 * * 8": "use 0 to 7", "0 7 * * mon-tues": `the weekday cannot be "tues": use 0 to 7, or sun, mon, tue,`, "60 * * * *": "use 0 to 59",
		"0 0 0 * * *": "five fields", "": "five fields", "TZ=UTC": "five fields", "TZ=KST @daily": `"KST" is unknown`,
		"@reboot": "harness", "@sometimes": "@sometimes", "@every 0s": "not a duration", "@every -5m": "not a duration", "@every": "not a duration",
	} {
		_, err := cron.Parse(typed, "")
		assert.ErrorContains(t, err, want, typed)
	}
}

func TestClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone, schedule, from string
		want                 []string
	}{
		{"America/New_York", "30 2 * * *", "2030-03-09T12:00:00Z", []string{"03-10 03:00 -0400", "03-11 02:30 -0400"}},
		{"America/New_York", "30 1 * * *", "2030-11-02T12:00:00Z", []string{"11-03 01:30 -0400", "11-04 01:30 -0500"}},
		{"America/New_York", "30 1 * * *", "2030-11-03T06:10:00Z", []string{"11-04 01:30 -0500"}},
		{"America/New_York", "30 * * * *", "2030-11-03T05:00:00Z", []string{"11-03 01:30 -0400", "11-03 01:30 -0500", "11-03 02:30 -0500"}},
		{"America/Santiago", "@daily", "2024-09-07T12:00:00Z", []string{"09-08 01:00 -0300", "09-09 00:00 -0300"}},
		{"Australia/Lord_Howe", "0 9 * * *", "2030-10-05T12:00:00Z", []string{"10-06 09:00 +1100", "10-07 09:00 +1100"}},
		{"Pacific/Apia", "0 9 * * *", "2011-12-29T20:00:00Z", []string{"12-31 00:00 +1400", "12-31 09:00 +1400"}},
		{"America/New_York", "0 7 * * *", "2040-12-30T13:00:00Z", []string{"12-31 07:00 -0500", "01-01 07:00 -0500"}},
		{"America/New_York", "0 0 29 2 *", "2096-03-01T00:00:00Z", []string{"02-29 00:00 -0500"}},
		{"Asia/Seoul", "@every 1d 90m", "2030-01-01T00:00:00Z", []string{"01-02 10:30 +0900"}},
	} {
		parsed, err := cron.Parse(c.schedule, c.zone)
		require.NoError(t, err)
		due := parseTime(t, c.from)
		for _, want := range c.want {
			due = parsed.Next(due)
			assert.Equal(t, want, due.Format("01-02 15:04 -0700"), c)
		}
	}
}

func TestALongAbsenceIsOneRound(t *testing.T) {
	due := parseTime(t, "2030-01-01T00:00:00Z")
	now := parseTime(t, "2033-06-01T10:00:30Z")
	for expression, want := range map[string]string{"* * * * *": "2033-06-01T10:00:00Z", "@every 7s": "2033-06-01T10:00:30Z", "0 0 * * *": "2033-06-01T00:00:00Z"} {
		round, err := cron.Job{Schedule: expression, Timezone: "UTC"}.Round(due, now)
		require.NoError(t, err)
		assert.Equal(t, want, round.Due.Format(time.RFC3339), expression)
		assert.True(t, round.More, expression)
		assert.True(t, round.Next.After(now), expression)
	}
}

func TestAMomentIsATimeOfDayOrADateThatHasNotPassed(t *testing.T) {
	now := parseTime(t, "2030-03-04T10:00:00+09:00")
	for text, want := range map[string]string{"9:30": "2030-03-05T09:30:00+09:00", "2030-03-04  18:00": "2030-03-04T18:00:00+09:00"} {
		got, err := cron.ParseTime(text, "Asia/Seoul", now)
		require.NoError(t, err)
		assert.Equal(t, want, got.Format(time.RFC3339))
	}
	for text, want := range map[string]string{"2030-03-04 09:00": "has passed", "03/04/2031": "is not a time"} {
		_, err := cron.ParseTime(text, "Asia/Seoul", now)
		assert.ErrorContains(t, err, want)
	}
}

func TestAMomentThatTheClockJumpsOverIsTheEndOfTheGap(t *testing.T) {
	for _, c := range []struct{ zone, text, want string }{
		{"America/New_York", "2027-03-14 02:30", "2027-03-14T03:00:00-04:00"},
		{"Europe/Berlin", "2027-03-28 02:30", "2027-03-28T03:00:00+02:00"},
		{"America/New_York", "2027-03-14T02:30:00-05:00", "2027-03-14T02:30:00-05:00"},
	} {
		got, err := cron.ParseTime(c.text, c.zone, parseTime(t, "2027-01-01T00:00:00Z"))
		require.NoError(t, err)
		assert.Equal(t, c.want, got.Format(time.RFC3339))
	}
}

func FuzzEveryAcceptedScheduleFires(f *testing.F) {
	for i, seed := range []string{"0 7 * * mon-fri", "@every 3w", "TZ=UTC", "*/5 0-23/2 29 feb 5-7/1", "CRON_TZ=Pacific/Apia 0 0 30 12 *"} {
		f.Add(seed, uint32(i)<<29)
	}
	zones := []string{"UTC", "America/Santiago", "Australia/Lord_Howe", "Pacific/Apia", "Europe/Dublin"}
	f.Fuzz(func(t *testing.T, expression string, seconds uint32) {
		parsed, err := cron.Parse(expression, zones[int(seconds)%len(zones)])
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		from := time.Unix(int64(seconds), 0)
		for range 3 {
			next := parsed.Next(from)
			require.True(t, next.After(from))
			from = next
		}
	})
}
