package claude

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
)

func faultOf(code, text string) agent.Fault {
	switch {
	case code == "rate_limit" || code == "billing_error":
		return agent.UsageLimit
	case code == "server_error" || code == "overloaded" || code == "unknown" && strings.Contains(strings.ToLower(text), "connect"):
		return agent.Overload
	case code == "authentication_failed" || strings.HasPrefix(code, "oauth_"):
		return agent.LoggedOut
	case strings.Contains(strings.ToLower(text), "prompt is too long"):
		return agent.ContextFull
	}
	return ""
}

// resetTime reads "resets 3pm (Asia/Seoul)" and "resets Oct 9, 10:30am". It is zero if the text names no time.
func resetTime(text string, now time.Time) time.Time {
	match := regexp.MustCompile(`(?i)resets? (?:at )?(?:([a-z]{3}) (\d{1,2})(?:,| at)? )?(\d{1,2})(?::(\d\d))? ?([ap]m)?(?: \(([\w/+-]+)\))?`).FindStringSubmatch(text)
	if match == nil || match[4] == "" && match[5] == "" {
		return time.Time{}
	}
	if zone, err := time.LoadLocation(cmp.Or(match[6], "Local")); err == nil {
		now = now.In(zone)
	}
	hour, _ := strconv.Atoi(match[3])
	minute, _ := strconv.Atoi(match[4])
	if half := strings.ToLower(match[5]); half == "pm" {
		hour = hour%12 + 12
	} else if half == "am" {
		hour %= 12
	}
	// A time that has only just passed is still today's.
	const grace = 10 * time.Minute
	at, years, days := time.Date(now.Year(), now.Month(), now.Day(), hour, minute, 0, 0, now.Location()), 0, 1
	if date, err := time.Parse("Jan 2", match[1]+" "+match[2]); err == nil {
		at, years, days = time.Date(now.Year(), date.Month(), date.Day(), hour, minute, 0, 0, now.Location()), 1, 0
	}
	if at.Before(now.Add(-grace)) {
		at = at.AddDate(years, 0, days)
	}
	return at
}
