package usage_test

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/store"
	"pantheon/internal/usage"
)

// now is a Thursday.
var now = time.Date(2030, 1, 31, 12, 0, 0, 0, time.FixedZone("KST", 9*3600))

func TestTheOwnerHearsOnceInEachPeriod(t *testing.T) {
	reset := now.Add(time.Hour).UTC()
	told := ""
	noticeAt := func(percent float64, resetsAt time.Time) (notice string) {
		told, notice = usage.Alert(agent.Window{Kind: agent.FiveHours, Percent: percent, ResetsAt: resetsAt}, told, []string{"pm", "cto"}, now)
		return notice
	}
	assert.Empty(t, noticeAt(89.9, reset))
	assert.Contains(t, noticeAt(90, reset), "The 5-hour window of the subscription of pm and cto is 90% used, and resets Thu 13:00.")
	assert.Empty(t, noticeAt(89, reset))
	assert.Empty(t, noticeAt(99, reset.Add(-3*time.Second)))
	assert.NotEmpty(t, noticeAt(95, reset.Add(5*time.Hour)))

	assert.NotEmpty(t, noticeAt(95, time.Time{}))
	assert.Empty(t, noticeAt(96, time.Time{}))
	assert.Empty(t, noticeAt(10, time.Time{}))
	assert.NotEmpty(t, noticeAt(91, time.Time{}), "without a reset time, a period ends when the use falls")
}

func TestAnOldOrResetReadingSaysSo(t *testing.T) {
	reading := agent.WindowReading{At: now, Windows: []agent.Window{
		{Kind: agent.FiveHours, Percent: 99.6, ResetsAt: now.Add(time.Hour)},
		{Kind: agent.SevenDays, Percent: 41, ResetsAt: now.AddDate(0, 0, 6)},
	}}
	after := func(wait time.Duration) []string {
		return usage.WindowLines(control.SubscriptionOf(reading, control.NoAnswerYet, now.Add(wait)), now.Add(wait))
	}
	assert.Equal(t, []string{"5-hour window: 99% used, resets Thu 13:00", "weekly window: 41% used, resets Wed Feb 6 12:00"}, after(0))
	assert.Equal(t, []string{
		"5-hour window: unknown, reset since it was read", "weekly window: 41% used, resets Wed 12:00", "read 3 hours ago, Thu 12:00",
	}, after(3*time.Hour))
	assert.Equal(t, control.ResetSinceReading, control.SubscriptionOf(reading, control.NoAnswerYet, now.AddDate(0, 0, 7)).WhyUnknown)
}

func TestUnknownWindowsHaveTheirReason(t *testing.T) {
	claude := agent.Traits{Abilities: config.Abilities{Mod: true}}
	shown := func(billing string, way agent.Way, traits agent.Traits, tokens int) string {
		why := usage.WhyNoWindows(control.Persona{Billing: billing, Delivery: way}, traits, agent.ContextSize{Tokens: tokens})
		return strings.Join(usage.WindowLines(control.SubscriptionOf(agent.WindowReading{}, why, now), now), "")
	}
	assert.Contains(t, shown("login", agent.ByMod, claude, 0), "unknown: no answer")
	assert.Contains(t, shown("login", agent.ByMod, claude, 1000), "unknown: no subscription")
	assert.Contains(t, shown("api_key", agent.ByMod, claude, 0), "unknown: no subscription")
	assert.Contains(t, shown("login", agent.ByKeys, claude, 0), "unknown: it runs by keys")
	assert.Contains(t, shown("login", agent.ByKeys, agent.Traits{}, 0), "unknown: only Claude Code")
}

func TestTheTableFitsAndSaysWhatIsUnknown(t *testing.T) {
	large := agent.Tokens{Input: 999_900, Output: 999_900, CacheWrite: 999_900, CacheRead: 999_900_000}
	report := usage.NewReport(usage.Period{Now: now, Days: 2}, []control.Persona{{Name: "pm", DisplayName: strings.Repeat("기획 비서", 9)}}, []store.Use{
		{Persona: "pm", Day: "2030-01-29", Unsplit: 7},
		{Persona: "old", Day: "2030-01-30", Unsplit: 5000},
		{Persona: "pm", Job: "아침\x1b[2J\n브리핑", Day: "2030-01-31", Turns: 99_999, Tokens: large, Unfinished: 2},
	}, "")
	assert.Equal(t, large.Sum()+5000, report.Total.Total)
	text := report.Text()
	assert.Regexp(t, `(?m)^Wed Jan 30 +0 +\? +\? +\? +\? +5k\* ▏$`, text)
	assert.Regexp(t, `(?s)old \(removed\).*pm/아침 브리핑 .*5k of these tokens were counted by an earlier release.*2\sreplies`, text)
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, ansi.StringWidth(line), 80, line)
	}
}
