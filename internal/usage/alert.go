package usage

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"pantheon/internal/agent"
)

const (
	// nearlyFull is the percentage of a window from which the owner is told.
	nearlyFull = 90
	// resetJitter is how far two readings of one period may differ in its reset time. The shortest period has five hours.
	resetJitter = 30 * time.Minute
	// endlessPeriod stands for the period of a window without a reset time. It is over when the use has fallen.
	endlessPeriod = "endless"
)

// Alert decides whether to tell the owner that a window is nearly full. told is the period that Alert last returned for
// that window. It returns the period to remember, and the notice, which is empty if there is nothing new to tell.
func Alert(window agent.Window, told string, personas []string, now time.Time) (period, notice string) {
	if window.Percent < nearlyFull {
		if told == endlessPeriod {
			return "", ""
		}
		return told, ""
	}
	if isOfPeriod(window, told) {
		return told, ""
	}
	notice = fmt.Sprintf("The %s of the subscription of %s is %s used", window.Kind.Title(), english.WordSeries(personas, "and"), percent(window))
	const advice = ". `!usage` shows who used what."
	if window.ResetsAt.IsZero() {
		return endlessPeriod, notice + advice
	}
	return window.ResetsAt.UTC().Format(time.RFC3339), notice + ", and resets " + clock(window.ResetsAt, now) + advice
}

func isOfPeriod(window agent.Window, period string) bool {
	if window.ResetsAt.IsZero() {
		return period == endlessPeriod
	}
	resetsAt, err := time.Parse(time.RFC3339, period)
	return err == nil && window.ResetsAt.Sub(resetsAt).Abs() <= resetJitter
}
