package gemini

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"pantheon/internal/agent"
	"pantheon/internal/agent/screen"
)

const (
	margin  = 3
	maxRows = 10
	hint    = "  Type your message or @"
	// A paste of more lines shows as their count.
	maxLines = 5
)

var (
	clock = regexp.MustCompile(`(?m)^.*(esc to cancel|\? for shortcuts|Executing Hook).*$`)
	// hookSpinner is the line that shows while hooks run. A message cannot imitate it, because its lines are indented further.
	hookSpinner = regexp.MustCompile(`^ [\x{2800}-\x{28ff}] Executing Hook`)
)

// ReadScreen takes the activity from the title, which also says Ready under a start-up dialog.
func (Agent) ReadScreen(session agent.Session, capture agent.Capture) agent.View {
	lines := screen.Lines(screen.Parse(capture.Text))
	asks := strings.HasPrefix(capture.Title, "✋")
	top, box := findBox(lines, capture.Cursor)
	box.Summary = summaryOf(session.Pasted).FindString(box.Text)
	view := agent.View{Screen: agent.Prompt, Content: box.Text}
	switch {
	case top < 0 || asks:
		view = screen.Covered(lines, "●", asks)
	case lines[top][1] == '!' && strings.HasPrefix(box.Text, "  Type your shell command"):
		view = agent.View{Screen: agent.Mode, Title: "shell mode", Key: "Escape"}
	case lines[top][1] == '!':
		view.Box = agent.Draft
	default:
		view.Box = box.Holds(session.Pasted)
	}
	switch {
	case asks:
		view.Activity = agent.Waiting
	case slices.ContainsFunc(lines, hookSpinner.MatchString):
		view.Activity = agent.Busy // the title says Ready until the prompt's hooks have ended
	case strings.HasPrefix(capture.Title, "◇"):
		view.Activity = agent.Idle
	case strings.HasPrefix(capture.Title, "✦") || strings.HasPrefix(capture.Title, "⏲"):
		view.Activity = agent.Busy
	case view.Screen == agent.Prompt:
		view = agent.View{Title: "a prompt without its state in the title; ui.dynamicWindowTitle must be on"}
	}
	if session.Overflowed {
		view.CompactionFailure = compressionFailure(session.Transcript)
	}
	view.Cursor = capture.Cursor
	view.ScreenHash = agent.Digest(capture.Text)
	view.Progress = screen.Progress(session.Transcript, clock.ReplaceAllString(strings.Join(lines[:max(top, 0)], "\n"), ""))
	return view
}

// summaryOf matches the placeholder that Gemini shows in the box for this paste.
func summaryOf(pasted string) *regexp.Regexp {
	size := fmt.Sprint(len(utf16.Encode([]rune(pasted))), " chars")
	if count := strings.Count(pasted, "\n") + 1; count > maxLines {
		size = fmt.Sprint(count, " lines")
	}
	return regexp.MustCompile(`\[Pasted Text: ` + size + `( #\d+)?\]`)
}

// findBox returns the row of the box's mark, or -1. The cursor is in the box only while that has the focus.
func findBox(lines []string, cursor agent.Cursor) (top int, box screen.Box) {
	inside := func(i int) bool { return lines[i] == "" || strings.HasPrefix(lines[i], "   ") }
	if cursor.Y >= len(lines) || cursor.X < margin {
		return -1, box
	}
	top = cursor.Y
	for top >= 0 && inside(top) {
		top--
	}
	if top < 0 || !slices.Contains([]string{" > ", " * ", " ! "}, (lines[top] + "   ")[:margin]) {
		return -1, box
	}
	end := cursor.Y + 1
	for i := end; i < len(lines) && inside(i); i++ {
		if lines[i] != "" {
			end = i + 1
		}
	}
	var typed []string
	for _, line := range lines[top:end] {
		typed = append(typed, line[min(margin, len(line)):])
	}
	box = screen.Box{Text: strings.Join(typed, "\n"), Scrolled: end-top >= maxRows}
	if strings.HasPrefix(box.Text, hint) && cursor == (agent.Cursor{X: margin, Y: top}) {
		box.Text = ""
	} else if box.Text == "" {
		box.Text = " "
	}
	return top, box
}
