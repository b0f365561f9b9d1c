package claude

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"pantheon/internal/agent"
	"pantheon/internal/message"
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
	mark         cell
	text         string // what was typed, without hints
	scrolled     bool   // its first rows, and so its mark, are out of sight
	above, below string
}

// findBox relies on the box's own rows being indented, so that none looks like a rule.
func findBox(rows []row, cursor agent.Cursor) (inputBox, bool) {
	isRule := func(i int) bool { return len(rows[i]) > 0 && rows[i][0].char == '─' }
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
	box := inputBox{above: plain(rows[max(0, top-2):top]), below: plain(rows[bottom+1:])}
	switch first := rows[top+1]; {
	case len(first) >= margin && first[1].char == '\u00a0' && (first[0].char == promptMark || first[0].char == shellMark):
		box.mark = first[0]
	case hiddenRows.MatchString(rows[top].String()):
		if box.scrolled, box.mark.char = true, promptMark; strings.Contains(box.below, "! for shell mode") {
			box.mark.char = shellMark
		}
	default:
		return inputBox{}, false
	}
	lines := make([]string, bottom-top-1)
	for i := range lines {
		lines[i] = typed(rows[top+1+i])
	}
	box.text = strings.Join(lines, "\n")
	if box.text == "" && (cursor.X > margin || box.scrolled) {
		box.text = " "
	}
	return box, true
}

// typed drops a hint: dim text, whose first letter may be under the cursor.
func typed(r row) string {
	var kept row
	for i := margin; i < len(r); i++ {
		startsHint := r[i].reverse && i+1 < len(r) && r[i+1].dim
		if !r[i].dim && !startsHint {
			kept = append(kept, r[i])
		}
	}
	return kept.String()
}

func plain(rows []row) string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.String()
	}
	return strings.Join(lines, "\n")
}

// holds compares the box with Pantheon's latest paste.
func (b inputBox) holds(pasted string) agent.Box {
	if b.text == "" {
		return agent.Empty
	}
	id, ok := message.LeadingID(pasted)
	if !ok {
		if b.text == pasted && b.mark.char == promptMark {
			return agent.Own // a command
		}
		return agent.Draft
	}
	for _, match := range collapsedPaste.FindAllStringSubmatch(b.text, -1) {
		if match[1] == strconv.Itoa(strings.Count(pasted, "\n")) {
			if match[0] == b.text {
				return agent.Own
			}
			return agent.Edited
		}
	}
	shown := squeeze(b.text)
	if !strings.Contains(shown, string(id)) {
		return agent.Draft
	}
	whole := strings.HasPrefix(shown, squeeze(message.HeaderStart(id)))
	added, missing := compare(shown, squeeze(pasted))
	if strings.HasSuffix(shown, squeeze(message.EndLine(id))) && !added && (whole && !missing || b.scrolled) {
		return agent.Own
	}
	return agent.Edited
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// compare counts characters, since the screen may reorder right-to-left text
// and drop what tmux has no width for. Only ASCII is sure to be shown.
func compare(shown, pasted string) (added, missing bool) {
	surplus := map[rune]int{}
	for _, char := range shown {
		surplus[char]++
	}
	for _, char := range pasted {
		surplus[char]--
	}
	for char, count := range surplus {
		ascii := char <= unicode.MaxASCII
		added = added || count > 0 && (ascii || unicode.IsLetter(char))
		missing = missing || count < 0 && ascii
	}
	return added, missing
}
