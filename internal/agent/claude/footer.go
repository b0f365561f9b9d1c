package claude

import (
	"regexp"
	"strings"
)

// Under the input box come the user's status line, which can say anything, and then Claude Code's own footer.
var (
	// modeRow begins the footer. Older versions leave it out in the default permission mode.
	modeRow = regexp.MustCompile(`(?m)^ +(⏵⏵|⏸) `)
	// The list of agents ends the footer. The one whose view is open has the filled dot.
	subagentViewed = regexp.MustCompile(`(?m)^[❯ ]+◯ main(?:  .*)?\n(?:.+\n)*?[❯ ├└│─]+[●⏺] `)
	stashNotice    = regexp.MustCompile(`(?m)(draft stashed|› stashed)$`)
	// loginNotice stands at the left edge, where no text of the conversation does, or just above the box.
	loginNotice = regexp.MustCompile(`(?m)^(?:⚠ | {10,})(Your login expires in \d+ days?) · run /login`)
)

// footer returns the rows under the box without the user's status line. sure is false if the two cannot be told apart.
func (b inputBox) footer() (text string, sure bool) {
	rows := modeRow.FindAllStringIndex(b.below, -1)
	if rows == nil {
		return b.below, false
	}
	return b.below[rows[len(rows)-1][0]:], true
}

// showsSubagent reports whether the box writes to a subagent.
func (b inputBox) showsSubagent() bool {
	footer, _ := b.footer()
	return subagentViewed.MatchString(footer)
}

// showsWork reports whether the footer says that a turn runs. It says so sooner than the status file does.
func (b inputBox) showsWork(status string) bool {
	footer, sure := b.footer()
	return strings.Contains(footer, "esc to interrupt") && (sure || status != statusIdle)
}

// loginExpiry returns Claude Code's notice that the login is about to lapse, or "".
func loginExpiry(screen string) string {
	if match := loginNotice.FindStringSubmatch(screen); match != nil {
		return match[1]
	}
	return ""
}
