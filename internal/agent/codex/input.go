package codex

import (
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/agent"
)

// Codex adds the skill that follows a $ to the prompt.
var skill = regexp.MustCompile(`\$([a-z])`)

// Escape puts a backslash after each $ that could name a skill.
func (Agent) Escape(text string) string { return skill.ReplaceAllString(text, `$$\$1`) }

// Type returns the text of a slash command.
func (Agent) Type(command agent.SlashCommand, _ string) string { return "/" + string(command) }

// Keys uses Codex's default key bindings.
func (Agent) Keys(action agent.Action, view agent.View) []string {
	switch {
	case action == agent.SubmitSafely && !strings.HasPrefix(view.Content, "/"):
		return []string{"Tab"} // on a slash command, Tab would only complete it
	case action == agent.Erase:
		// Ctrl+U takes one line, or one line break, at a time.
		return append([]string{"C-e"}, slices.Repeat([]string{"C-u"}, 200)...)
	}
	return agent.UsualKeys(action, view)
}
