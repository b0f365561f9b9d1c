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
// An earlier turn's notice may still be the transcript's last word, so a notice counts only with a sign that it is this turn's.
func readBlock(turn agent.Turn) (reason string, isBlocked bool) {
	var notice []string
	for entry := range transcript.Backward[noticeEntry](turn.Transcript) {
		switch {
		case entry.Type == "assistant":
			return "", false
		case entry.Type == "user" && (notice == nil || entry.Turn != turn.ID):
			return "", false
		case entry.Type == "user":
			return notice[1], true // a stopped prompt is kept, ahead of its notice
		case entry.Type == "system" && notice == nil:
			notice = blockNotice.FindStringSubmatch(entry.Content)
			if notice != nil && entry.isAbout(turn) {
				return notice[1], true
			}
		}
	}
	return "", false
}

// isAbout goes by the message's id as well as the time, because a watchdog that was away learns of a turn only after its notice.
func (e noticeEntry) isAbout(turn agent.Turn) bool {
	quotesMessage := turn.Message != "" && strings.Contains(e.Content, string(turn.Message))
	return quotesMessage || !turn.BeganAt.IsZero() && e.At.After(turn.BeganAt)
}
