package control

import (
	"fmt"
	"time"

	"pantheon/internal/message"
)

// Work is what a persona is working on. Personas may read it too, so it holds no message's text and no tool's arguments.
type Work struct {
	// On finishes the words "working on", as in "the job digest".
	On string `json:"on"`
	// Message is the message whose sender gets the result, if there is one.
	Message message.ID `json:"message,omitempty"`
	Since   time.Time  `json:"since,omitzero"`
	// Step is what it does now, as in "running a command".
	Step string `json:"step"`
}

// String returns a sentence without its full stop, or "" if there is no work. It names no time of day, so it holds in any time zone.
func (w Work) String() string {
	switch {
	case w.On == "":
		return ""
	case w.Since.IsZero():
		return fmt.Sprintf("Working on %s: %s", w.On, w.Step)
	}
	return fmt.Sprintf("Working for %s on %s: %s", Elapsed(time.Since(w.Since)), w.On, w.Step)
}

// Elapsed formats a time that has passed, with less precision the longer it is.
func Elapsed(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}
