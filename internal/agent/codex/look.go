package codex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"pantheon/internal/agent"
	"pantheon/internal/agent/screen"
)

const (
	promptMark = '›'
	shellMark  = '!'
	margin     = 2
)

var (
	// The title is as Command has set it. It cuts the id short.
	titleParts = regexp.MustCompile(`([A-Za-z ]+) \| ([0-9a-f-]{20,})`)
	clock      = regexp.MustCompile(`(?m)^.*esc to interrupt.*$`)
	// Codex adds the skill that follows a $ to the prompt.
	skill = regexp.MustCompile(`\$([a-z])`)
)

// ReadScreen reads the title too, and the transcript for the error that ended a turn.
func (Agent) ReadScreen(session agent.Session, capture agent.Capture) agent.View {
	rows := screen.Parse(capture.Text)
	asks := strings.Contains(capture.Title, "Action Required")
	title := titleParts.FindStringSubmatch(capture.Title)
	top, box := findBox(rows, capture)
	view := agent.View{Screen: agent.Prompt, Content: box.Text}
	if summary := fmt.Sprintf("[Pasted Content %d chars]", utf8.RuneCountInString(session.Pasted)); strings.Contains(box.Text, summary) {
		box.Summary = summary
	}
	switch {
	case top < 0 || asks:
		view = screen.Covered(screen.Lines(rows), string(promptMark), asks)
	case title == nil:
		view = agent.View{Title: "a prompt without a conversation in its title"}
	case rows[top][0].Char == shellMark && box.Text == "":
		view = agent.View{Screen: agent.Mode, Title: "shell mode", Key: "BSpace"}
	case rows[top][0].Char == shellMark:
		view.Box = agent.Draft
	default:
		view.Box = box.Holds(session.Pasted)
	}
	switch {
	case asks:
		view.Activity = agent.Waiting
	case title == nil:
	case strings.TrimSpace(title[1]) == "Ready":
		view.Activity, view.Failure = agent.Idle, lastFailure(session.Transcript)
		view.CompactionFailure = view.Failure // Codex records a compaction as a turn
	default:
		view.Activity = agent.Busy
	}
	if view.Screen == agent.Prompt {
		view.Conversation = title[2]
	}
	view.Cursor, view.ScreenHash = capture.Cursor, agent.Digest(capture.Text+capture.Title)
	view.Progress = screen.Progress(session.Transcript, clock.ReplaceAllString(screen.Plain(rows[:max(top, 0)]), ""))
	return view
}

// findBox returns the row of the box's mark, or -1. The box has the cursor, which a menu hides, and a blank row ends it before the footer.
func findBox(rows []screen.Row, capture agent.Capture) (top int, box screen.Box) {
	if capture.CursorHidden || capture.Cursor.Y >= len(rows) {
		return -1, box
	}
	lines := screen.Lines(rows)
	for top = capture.Cursor.Y; top >= 0 && (lines[top] == "" || lines[top][0] == ' '); {
		top--
	}
	if top < 0 || rows[top][0].Dim || rows[top][0].Char != promptMark && rows[top][0].Char != shellMark {
		return -1, box
	}
	end := len(lines)
	for _, blank := range []bool{true, false, true} {
		for end > capture.Cursor.Y+1 && (lines[end-1] == "") == blank {
			end--
		}
	}
	var typed []string
	for _, row := range rows[top:end] {
		typed = append(typed, row.Typed(margin))
	}
	if typed[0], box.Scrolled = strings.CutSuffix(typed[0], " ↑"); strings.HasSuffix(lines[top], " ↑") {
		box.Scrolled = true
	}
	if box.Text = strings.Join(typed, "\n"); box.Text == "" && capture.Cursor.X > margin {
		box.Text = " "
	}
	return top, box
}

// Escape keeps what could name a skill from doing so.
func (Agent) Escape(text string) string { return skill.ReplaceAllString(text, `$$\$1`) }

// Type has Codex's own words for the orders.
func (Agent) Type(order agent.SlashCommand, _ string) string { return "/" + string(order) }

// Keys uses Codex's default key bindings.
func (Agent) Keys(action agent.Action, view agent.View) []string {
	switch {
	case action == agent.SubmitSafely && !strings.HasPrefix(view.Content, "/"):
		return []string{"Tab"} // which would only complete a command
	case action == agent.Erase:
		// Ctrl+U takes one line, or one line break, at a time.
		return append([]string{"C-e"}, slices.Repeat([]string{"C-u"}, 200)...)
	}
	return agent.UsualKeys(action, view)
}
