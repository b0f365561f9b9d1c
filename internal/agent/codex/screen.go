package codex

import (
	"fmt"
	"regexp"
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
	// Command has set the title to hold the run state and the conversation's id, which Codex cuts short.
	titleParts = regexp.MustCompile(`([A-Za-z ]+) \| ([0-9a-f-]{20,})`)
	clock      = regexp.MustCompile(`(?m)^.*esc to interrupt.*$`)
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
	if asks {
		view.Activity = agent.Waiting
	} else if title != nil {
		view.Activity = agent.Busy
		if strings.TrimSpace(title[1]) == "Ready" {
			view.Activity = agent.Idle
			view.Failure = lastFailure(session.Transcript)
			view.CompactionFailure = view.Failure // Codex records a compaction as a turn
		}
	}
	if view.Screen == agent.Prompt {
		view.Conversation = title[2]
	}
	view.Cursor = capture.Cursor
	view.ScreenHash = agent.Digest(capture.Text + capture.Title)
	view.Progress = screen.Progress(session.Transcript, clock.ReplaceAllString(screen.Plain(rows[:max(top, 0)]), ""))
	return view
}

// findBox returns the input box and the row of its prompt mark, or -1. The box holds the cursor, which is hidden while a
// menu is open. A blank row separates the box from the footer.
func findBox(rows []screen.Row, capture agent.Capture) (top int, box screen.Box) {
	if capture.CursorHidden || capture.Cursor.Y >= len(rows) {
		return -1, box
	}
	lines := screen.Lines(rows)
	top = capture.Cursor.Y
	for top >= 0 && (lines[top] == "" || lines[top][0] == ' ') {
		top--
	}
	if top < 0 || !isMark(rows[top][0]) {
		return -1, box
	}
	// From the bottom, skip the blank rows, then the footer, then the blank rows above the footer.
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
	typed[0], box.Scrolled = strings.CutSuffix(typed[0], " ↑")
	if strings.HasSuffix(lines[top], " ↑") {
		box.Scrolled = true
	}
	box.Text = strings.Join(typed, "\n")
	if box.Text == "" && capture.Cursor.X > margin {
		box.Text = " "
	}
	return top, box
}

func isMark(cell screen.Cell) bool {
	return !cell.Dim && (cell.Char == promptMark || cell.Char == shellMark)
}
