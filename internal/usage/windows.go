package usage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pantheon/internal/agent"
	"pantheon/internal/control"
)

// readingIsOld is the age from which a reading is shown with its time. An old reading may be too low, because the
// owner's own work uses the same subscription.
const readingIsOld = 10 * time.Minute

var reasons = map[control.WhyNoWindows]string{
	control.NoSubscription:   "no subscription is in use",
	control.AgentTellsNone:   "only Claude Code reports its windows",
	control.KeysInsteadOfMod: "it runs by keys, and only the mod reports windows",
	control.NoAnswerYet:      "no answer has reported the windows yet",
	control.NoReadingStored:  "no watchdog runs, and no reading is stored",
}

// WhyNoWindows says why a persona has no reading. reported is the size of its context, as the mod has last given it.
func WhyNoWindows(p control.Persona, traits agent.Traits, reported agent.ContextSize) control.WhyNoWindows {
	switch {
	case !traits.Mod:
		return control.AgentTellsNone
	case p.Billing != "login":
		return control.NoSubscription
	case p.Delivery == agent.ByKeys:
		return control.KeysInsteadOfMod
	case reported.Tokens > 0:
		return control.NoSubscription // the mod has reported an answer, and that came without windows
	}
	return control.NoAnswerYet
}

// WindowLines describes a subscription in short lines, with times in now's zone.
func WindowLines(s control.Subscription, now time.Time) []string {
	if reason, isKnown := reasons[s.WhyUnknown]; isKnown {
		return []string{"unknown: " + reason}
	}
	var lines []string
	for _, kind := range s.Reset {
		lines = append(lines, kind.Title()+": unknown, reset since it was read")
	}
	for _, window := range s.Windows {
		reset := "reset time unknown"
		if !window.ResetsAt.IsZero() {
			reset = "resets " + clock(window.ResetsAt, now)
		}
		lines = append(lines, fmt.Sprintf("%s: %s used, %s", window.Kind.Title(), percent(window), reset))
	}
	slices.Sort(lines) // the 5-hour window stays ahead of the weekly one, whichever has been reset
	if len(lines) > 0 && now.Sub(s.ReadAt) >= readingIsOld {
		lines = append(lines, fmt.Sprintf("read %s, %s", humanize.RelTime(s.ReadAt, now, "ago", ""), clock(s.ReadAt, now)))
	}
	return lines
}

// Group is the personas whose subscriptions have the same description.
type Group struct {
	Personas []string
	Lines    []string
}

// Title names the group's subscription.
func (g Group) Title() string { return "Subscription of " + strings.Join(g.Personas, ", ") }

// String returns the group's title and description on one line.
func (g Group) String() string { return g.Title() + ": " + strings.Join(g.Lines, "; ") + "." }

// Groups describes each subscription once, however many personas share it.
func Groups(personas []control.Persona, now time.Time) []Group {
	var groups []Group
	for _, p := range personas {
		lines := WindowLines(p.Usage.Subscription, now)
		if len(lines) == 0 {
			continue // the watchdog is of an earlier release
		}
		i := slices.IndexFunc(groups, func(group Group) bool { return slices.Equal(group.Lines, lines) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, Group{Lines: lines})
		}
		groups[i].Personas = append(groups[i].Personas, p.Name)
	}
	return groups
}

// percent rounds down, so that a window with room never shows as full.
func percent(window agent.Window) string { return fmt.Sprintf("%d%%", int(window.Percent)) }

// clock gives a time in now's zone. It adds the date where a weekday could mean two days.
func clock(at, now time.Time) string {
	const weekdayRange = 6 * 24 * time.Hour
	layout := "Mon 15:04"
	if at.Sub(now).Abs() >= weekdayRange {
		layout = "Mon Jan 2 15:04"
	}
	return at.In(now.Location()).Format(layout)
}
