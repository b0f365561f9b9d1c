package gemini

import (
	"regexp"
	"slices"

	"pantheon/internal/agent"
)

// Gemini attaches the file that follows any @, also within a word.
var mention = regexp.MustCompile(`\\?@`)

// Escape marks each @, so that it stays text.
func (Agent) Escape(text string) string { return mention.ReplaceAllString(text, `\@`) }

// Type returns the text of a slash command.
func (Agent) Type(command agent.SlashCommand, _ string) string {
	if command == agent.Compact {
		return "/compress"
	}
	return "/" + string(command)
}

// Keys uses Gemini's default key bindings. Gemini has no safer way to submit than Enter, and needs none: no call outlasts its turn.
func (Agent) Keys(action agent.Action, view agent.View) []string {
	if action == agent.Erase {
		// Ctrl+C would do, but a second one quits.
		return append([]string{"C-e"}, slices.Repeat([]string{"C-u", "BSpace"}, 2*maxLines)...)
	}
	return agent.UsualKeys(action, view)
}
