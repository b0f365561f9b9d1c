package agent

import (
	"slices"
	"time"
)

// WindowKind names a period over which a subscription limits its use.
type WindowKind string

// The windows of a Claude subscription. An agent may report others.
const (
	FiveHours WindowKind = "five_hour"
	SevenDays WindowKind = "seven_day"
)

// Title is the window's name for people.
func (k WindowKind) Title() string {
	switch k {
	case FiveHours:
		return "5-hour window"
	case SevenDays:
		return "weekly window"
	}
	return string(k) + " window"
}

// Window is how much of a subscription's allowance for one period is used.
type Window struct {
	Kind    WindowKind `json:"kind"`
	Percent float64    `json:"percent"`
	// ResetsAt is zero if the provider has not said when the period ends.
	ResetsAt time.Time `json:"resets_at,omitzero"`
}

// WindowReading is what the provider said of an account's windows with one of its answers.
type WindowReading struct {
	Windows []Window  `json:"windows,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Account string    `json:"account,omitempty"` // as in Login
}

// Current returns the windows that have not been reset since the reading.
func (r WindowReading) Current(now time.Time) []Window {
	return slices.DeleteFunc(slices.Clone(r.Windows), func(window Window) bool {
		return !window.ResetsAt.IsZero() && !window.ResetsAt.After(now)
	})
}
