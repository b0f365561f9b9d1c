package claude

import (
	"regexp"
	"strconv"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/agent/screen"
)

const (
	promptMark = '❯'
	shellMark  = '!'
	margin     = 2 // the mark and a no-break space
)

var (
	collapsedPaste = regexp.MustCompile(`\[Pasted\s+text\s+#\d+\s+\+(\d+)\s+lines\]`)
	hiddenRows     = regexp.MustCompile(`^─+ ↑ \d+ more `)
)

// inputBox is the rows between the two rules that enclose the cursor.
type inputBox struct {
	mark         screen.Cell
	text         string // what was typed, without hints
	scrolled     bool   // its first rows, and so its mark, are out of sight
	above, below string
}

// findBox returns the input box that holds the cursor. The box's own rows are indented, so none of them looks like a rule.
func findBox(rows []screen.Row, cursor agent.Cursor) (inputBox, bool) {
	isRule := func(i int) bool { return len(rows[i]) > 0 && rows[i][0].Char == '─' }
	top, bottom := cursor.Y, cursor.Y
	if cursor.Y >= len(rows) || isRule(cursor.Y) {
		return inputBox{}, false
	}
	for top >= 0 && !isRule(top) {
		top--
	}
	for bottom < len(rows) && !isRule(bottom) {
		bottom++
	}
	if top < 0 || bottom == len(rows) {
		return inputBox{}, false
	}
	box := inputBox{above: screen.Plain(rows[max(0, top-2):top]), below: screen.Plain(rows[bottom+1:])}
	switch first := rows[top+1]; {
	case startsWithMark(first):
		box.mark = first[0]
	case hiddenRows.MatchString(rows[top].String()):
		box.scrolled = true
		box.mark.Char = promptMark
		if strings.Contains(box.below, "! for shell mode") {
			box.mark.Char = shellMark
		}
	default:
		return inputBox{}, false
	}
	lines := make([]string, bottom-top-1)
	for i := range lines {
		lines[i] = rows[top+1+i].Typed(margin)
	}
	box.text = strings.Join(lines, "\n")
	if box.text == "" && (cursor.X > margin || box.scrolled) {
		box.text = " "
	}
	return box, true
}

func startsWithMark(row screen.Row) bool {
	return len(row) >= margin && row[1].Char == '\u00a0' && (row[0].Char == promptMark || row[0].Char == shellMark)
}

// holds compares the box with Pantheon's latest paste, which may be shown collapsed to a count of lines.
func (b inputBox) holds(pasted string) agent.Box {
	box := screen.Box{Text: b.text, Scrolled: b.scrolled}
	for _, match := range collapsedPaste.FindAllStringSubmatch(b.text, -1) {
		if match[1] == strconv.Itoa(strings.Count(pasted, "\n")) {
			box.Summary = match[0]
		}
	}
	return box.Holds(pasted)
}
