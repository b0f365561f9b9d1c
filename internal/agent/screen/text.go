package screen

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"pantheon/internal/agent"
)

// Lines are the rows without their attributes.
func Lines(rows []Row) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.String()
	}
	return lines
}

// Plain returns the rows as one text without attributes.
func Plain(rows []Row) string { return strings.Join(Lines(rows), "\n") }

// Title returns the first line that is not blank, trimmed.
func Title(lines []string) string {
	for _, line := range lines {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			return trimmed
		}
	}
	return ""
}

// Covered returns the view of a screen without an input box. The screen is a dialog if asks is true,
// or if it has a numbered option that is selected with mark.
func Covered(lines []string, mark string, asks bool) agent.View {
	view := agent.View{Title: Title(lines), Content: strings.Join(lines, "\n")}
	for _, line := range slices.Backward(lines) {
		line = strings.Trim(line, "│ ")
		option, marked := strings.CutPrefix(line, mark+" ")
		if marked && len(option) > 2 && option[1] == '.' {
			asks = true
		}
		if question, _, found := strings.Cut(line, "?"); asks && found && question != "" {
			view.Title = question + "?"
			break
		}
	}
	if asks {
		view.Screen = agent.Dialog
	}
	return view
}

// Progress changes when the transcript grows, or what has been said on the screen changes.
func Progress(transcript, said string) string {
	var written int64
	if info, err := os.Stat(transcript); err == nil {
		written = info.Size()
	}
	return fmt.Sprint(written, " ", agent.Digest(said))
}
