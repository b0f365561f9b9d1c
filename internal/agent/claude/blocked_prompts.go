package claude

import (
	"regexp"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
)

// blockNotice captures the reason in what Claude Code records when a hook blocks or stops a prompt. It leaves out the
// copy of the prompt that may follow.
var blockNotice = regexp.MustCompile(`(?s)^(?:UserPromptSubmit operation blocked|Operation stopped) by hook:?(.*?)(?:\n\nOriginal prompt: |$)`)

// noticeEntry is a line of the transcript. A notice has the type "system", and does not carry its turn's id.
type noticeEntry struct {
	Type    string    `json:"type"`
	Turn    string    `json:"promptId"`
	Content string    `json:"content"`
	At      time.Time `json:"timestamp"`
}

// readBlock reports whether a hook has kept the turn's prompt from the model, and returns the hook's reason.
// The transcript may still end with an earlier turn's notice. So a notice counts only if it follows this turn's prompt,
// or if isAbout accepts it.
func readBlock(turn agent.Turn) (reason string, isBlocked bool) {
	var notice []string
	for entry := range transcript.Backward[noticeEntry](turn.Transcript) {
		switch {
		case entry.Type == "assistant":
			return "", false
		case entry.Type == "user" && (notice == nil || entry.Turn != turn.ID):
			return "", false
		case entry.Type == "user":
			return notice[1], true // Claude Code records a stopped prompt ahead of its notice, but not a blocked one
		case entry.Type == "system" && notice == nil:
			notice = blockNotice.FindStringSubmatch(entry.Content)
			if notice != nil && entry.isAbout(turn) {
				return notice[1], true
			}
		}
	}
	return "", false
}

// isAbout reports whether a notice quotes the turn's message, or is newer than the turn. The time alone is not enough,
// because a watchdog that was not running learns of a turn only after the notice was written.
func (e noticeEntry) isAbout(turn agent.Turn) bool {
	quotesMessage := turn.Message != "" && strings.Contains(e.Content, string(turn.Message))
	isNewer := !turn.BeganAt.IsZero() && e.At.After(turn.BeganAt)
	return quotesMessage || isNewer
}
