package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
)

func TestQuietHoursAreReadAsPeopleWriteThem(t *testing.T) {
	for usual, spellings := range map[string][]string{
		"22:00-07:00": {"22-7", " 22:00 – 7:00 ", "10pm-7am", "10 PM to 7 a.m.", "2200-0700", "22.00~07.00", "22h-7h", "22시~7시", "오후 10시 ~ 오전 7시", "10pm-07:00"},
		"00:00-06:30": {"24:00-6:30", "12am-6:30am", "midnight until 630", "0시-6시 30분"},
		"12:00-13:00": {"noon-1pm", "12pm-13"},
	} {
		want, err := config.ParseQuietHours(usual, time.UTC)
		require.NoError(t, err)
		for _, spelling := range spellings {
			got, err := config.ParseQuietHours(spelling, time.UTC)
			require.NoError(t, err, spelling)
			assert.Equal(t, want, got, spelling)
		}
	}
}

func TestWrongQuietHoursNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"22:00":       "one start and one end",
		"22:00-":      "one start and one end",
		"1-2,3-4":     "one start and one end",
		"25:00-07:00": `"25:00" is no time`,
		"22:00-7:60":  `"7:60" is no time`,
		"22pm-7am":    `"22pm" is no time`,
		"night-7":     `"night" is no time`,
		"10-7am":      "am or pm",
		"0:00-24:00":  "the same time",
	} {
		_, err := config.ParseQuietHours(text, time.UTC)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestQuietHoursFollowTheClockOfTheirZone(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	isQuiet := func(hours, moment string) bool {
		quiet, err := config.ParseQuietHours(hours, zone)
		require.NoError(t, err)
		at, err := time.ParseInLocation("2006-01-02 15:04", moment, zone)
		require.NoError(t, err)
		return quiet.Contains(at.UTC())
	}
	// The clocks go forward in this night.
	for moment, want := range map[string]bool{
		"2030-03-09 21:59": false, "2030-03-09 22:00": true, "2030-03-10 00:00": true, "2030-03-10 06:59": true, "2030-03-10 07:00": false,
	} {
		assert.Equal(t, want, isQuiet("22:00-07:00", moment), moment)
		assert.Equal(t, !want, isQuiet("07:00-22:00", moment), moment)
		assert.False(t, isQuiet("", moment))
		assert.False(t, isQuiet("off", moment))
	}
}
