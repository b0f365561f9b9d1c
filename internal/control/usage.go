package control

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"pantheon/internal/agent"
)

// Usage is how full a persona's context is, what it has used today, and how much of its subscription is used.
type Usage struct {
	ContextTokens  int           `json:"context_tokens"`
	ContextPercent int           `json:"context_percent"`
	ContextSource  ContextSource `json:"context_source"`
	Turns          int           `json:"turns_today"`
	Tokens         int           `json:"tokens_today"`
	Subscription
}

// ContextSource says where the figures on a context come from.
type ContextSource string

// The sources.
const (
	ContextFromAgent ContextSource = "agent"
	ContextEstimated ContextSource = "estimate" // from the transcript
	ContextUnknown   ContextSource = "unknown"
)

// SetContext takes the size that the agent has reported, or else the one that its transcript suggests.
// A reported size without tokens means that the conversation was compacted, which makes the transcript's figure old too.
func (u *Usage) SetContext(reported, estimated agent.ContextSize) {
	size := reported
	u.ContextSource = ContextFromAgent
	if reported.Window == 0 {
		size = estimated
		u.ContextSource = ContextEstimated
	}
	u.ContextTokens = size.Tokens
	u.ContextPercent = 0
	if size.Tokens == 0 || size.Window == 0 {
		u.ContextSource = ContextUnknown
		return
	}
	u.ContextPercent = 100 * size.Tokens / size.Window
}

// ContextCell is the context's fill for a table: "12%", "~12%" for an estimate, or "unknown".
func (u Usage) ContextCell() string {
	switch u.ContextSource {
	case ContextUnknown:
		return "unknown"
	case ContextEstimated:
		return fmt.Sprintf("~%d%%", u.ContextPercent)
	default:
		return fmt.Sprintf("%d%%", u.ContextPercent)
	}
}

// ContextInWords is the context's fill, to follow the word "context".
func (u Usage) ContextInWords() string {
	switch u.ContextSource {
	case ContextUnknown:
		return "unknown until its next answer"
	case ContextEstimated:
		return fmt.Sprintf("about %d%% full (an estimate)", u.ContextPercent)
	default:
		return fmt.Sprintf("%d%% full", u.ContextPercent)
	}
}

func (u Usage) String() string {
	return fmt.Sprintf("Context %s; today %s and %s tokens", u.ContextInWords(), english.Plural(u.Turns, "turn", ""), Count(u.Tokens))
}

// Subscription is what is known of the windows of a persona's subscription.
type Subscription struct {
	// Windows are those that have not been reset since they were read.
	Windows []agent.Window `json:"windows"`
	ReadAt  time.Time      `json:"windows_read_at,omitzero"`
	// Reset lists the windows that have been reset since ReadAt, and whose use is therefore unknown.
	Reset []agent.WindowKind `json:"windows_reset,omitempty"`
	// WhyUnknown is set if Windows is empty.
	WhyUnknown WhyNoWindows `json:"windows_unknown,omitempty"`
}

// WhyNoWindows is the reason why no window of a subscription is known.
type WhyNoWindows string

// The reasons.
const (
	NoSubscription    WhyNoWindows = "no_subscription"
	AgentTellsNone    WhyNoWindows = "agent"
	KeysInsteadOfMod  WhyNoWindows = "keys"
	NoAnswerYet       WhyNoWindows = "no_answer_yet"
	ResetSinceReading WhyNoWindows = "reset"
	NoReadingStored   WhyNoWindows = "no_watchdog"
)

// SubscriptionOf splits a reading into the windows that are still valid at now and those that have been reset.
// whyNone is the reason to give if the reading is empty.
func SubscriptionOf(reading agent.WindowReading, whyNone WhyNoWindows, now time.Time) Subscription {
	subscription := Subscription{Windows: append([]agent.Window{}, reading.Current(now)...), ReadAt: reading.At}
	for _, window := range reading.Windows {
		if !slices.Contains(subscription.Windows, window) {
			subscription.Reset = append(subscription.Reset, window.Kind)
		}
	}
	if len(reading.Windows) == 0 {
		subscription.WhyUnknown = whyNone
	} else if len(subscription.Windows) == 0 {
		subscription.WhyUnknown = ResetSinceReading
	}
	return subscription
}

// Count formats a large number in a few characters, such as 1.2k.
func Count(n int) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}
