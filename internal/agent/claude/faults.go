package claude

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
)

// compactionFailed stands between "Prompt is too long" and the error that the compaction met.
const compactionFailed = "automatic compaction failed: "

// noCompactCommand is Claude Code's answer to /compact where that has been switched off.
const noCompactCommand = "Unknown command: /compact"

// causes classify the errors of a compaction, which come without a code. The first match counts.
var causes = []struct {
	words string
	fault agent.Fault
}{
	{`/login|not logged in|API Error: 401|OAuth|authenticat`, agent.LoggedOut},
	{`hit your|limiting requests|(usage|rate|hour|weekly|session) limit|API Error: 429|\(429\)|credit balance|out of .*(usage|credits)`, agent.UsageLimit},
	{`API Error: 5\d\d|overloaded|connect|timed out|network`, agent.Overload},
	{`too long|not enough messages|context (limit|window)`, agent.ContextFull},
}

// faultOf classifies the error that ended a turn. A context is not called full while it could still be compacted.
func faultOf(code, text string) agent.Fault {
	if _, cause, found := strings.Cut(text, compactionFailed); found {
		return faultOfCause(cause)
	}
	switch {
	case code == "rate_limit" || code == "billing_error":
		return agent.UsageLimit
	case isOverload(code, text):
		return agent.Overload
	case code == "authentication_failed" || strings.HasPrefix(code, "oauth_"):
		return agent.LoggedOut
	case strings.Contains(strings.ToLower(text), "prompt is too long"):
		return agent.ContextFull
	}
	return ""
}

func isOverload(code, text string) bool {
	if code == "unknown" {
		return strings.Contains(strings.ToLower(text), "connect")
	}
	return code == "server_error" || code == "overloaded"
}

// faultOfCause classifies the error of a compaction. It compiles its patterns at each call and not at start-up, because
// every hook starts this program and few hooks need them.
func faultOfCause(text string) agent.Fault {
	for _, cause := range causes {
		if regexp.MustCompile("(?i)" + cause.words).MatchString(text) {
			return cause.fault
		}
	}
	return ""
}

// triesToRenew is how many attempts Claude Code is given to renew a login by itself. It needs one, and these take about 4 s.
const triesToRenew = 3

// refusedAttempt matches the spinner's line for a refused login. The line quotes the server's error, or says
// "Authentication failed" if that error does not fit.
var refusedAttempt = regexp.MustCompile(`(?i)^\S (401\b.*?|Authentication failed) · retrying\b.*· attempt (\d+)/`)

// loginRefusal returns View.LoginRefusal. It reads the spinner, because no hook or file tells of an attempt that is to be repeated.
func loginRefusal(screen string) string {
	match := refusedAttempt.FindStringSubmatch(spinner.FindString(screen))
	if match == nil {
		return ""
	}
	if attempt, _ := strconv.Atoi(match[2]); attempt <= triesToRenew {
		return ""
	}
	return match[1]
}

// compactionFailure returns the error of a /compact that has just failed. It reads the transcript, because no hook reports that error.
func compactionFailure(path string, now time.Time) agent.Failure {
	type entry struct {
		Type    string `json:"type"`
		Content string `json:"content"`
		Message struct {
			Content string `json:"content"`
		} `json:"message"`
	}
	for e := range transcript.Backward[entry](path) {
		if text, failed := strings.CutPrefix(e.Content+e.Message.Content, "<local-command-stderr>"); failed {
			text = strings.TrimSuffix(text, "</local-command-stderr>")
			return agent.Failure{Text: text, Fault: faultOfCause(text), ResetAt: resetTime(text, now)}
		}
		if strings.Contains(e.Content+e.Message.Content, noCompactCommand) && e.Type == "system" {
			return agent.Failure{Text: "Claude Code has no /compact, as when DISABLE_COMPACT is set"}
		}
		if e.Type == "user" || e.Type == "assistant" {
			break
		}
	}
	return agent.Failure{}
}

// resetWords has the groups weekday, month, day, hour, minute, half of the day, and zone.
const resetWords = `(?i)resets? (?:at |on )?(?:(mon|tue|wed|thu|fri|sat|sun)[a-z]*(?:,| at)? )?(?:([a-z]{3}) (\d{1,2})(?:, \d{4})?(?:,| at)? )?` +
	`(\d{1,2})(?::(\d\d))? ?([ap]m)?(?: \(([\w/+-]+)\))?`

// resetTime reads "resets 3pm (Asia/Seoul)", "resets Mon 12:00am" and "resets Oct 9, 10:30am". It is zero if the text names no time.
func resetTime(text string, now time.Time) time.Time {
	match := regexp.MustCompile(resetWords).FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	weekday, month, day := match[1], match[2], match[3]
	hours, minutes, half := match[4], match[5], match[6]
	zoneName := match[7]
	if minutes == "" && half == "" {
		return time.Time{}
	}
	if zone, err := time.LoadLocation(cmp.Or(zoneName, "Local")); err == nil {
		now = now.In(zone)
	}
	hour, _ := strconv.Atoi(hours)
	minute, _ := strconv.Atoi(minutes)
	switch strings.ToLower(half) {
	case "pm":
		hour = hour%12 + 12
	case "am":
		hour %= 12
	}
	// A time that has only just passed is still today's.
	earliest := now.Add(-10 * time.Minute)
	if date, err := time.Parse("Jan 2", month+" "+day); err == nil {
		at := time.Date(now.Year(), date.Month(), date.Day(), hour, minute, 0, 0, now.Location())
		if at.Before(earliest) {
			return at.AddDate(1, 0, 0)
		}
		return at
	}
	at := time.Date(now.Year(), now.Month(), now.Day(), hour, minute, 0, 0, now.Location())
	isWrongWeekday := func(at time.Time) bool {
		return weekday != "" && !strings.EqualFold(at.Format("Mon"), weekday) && at.Sub(now) < 8*24*time.Hour
	}
	for at.Before(earliest) || isWrongWeekday(at) {
		at = at.AddDate(0, 0, 1)
	}
	return at
}
