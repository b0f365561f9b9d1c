package screen

import (
	"strings"
	"unicode"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// Box is an input box as an agent shows it.
type Box struct {
	Text string // what was typed, without hints
	// Summary is what stands in Text for a long paste, if its size is that of Pantheon's.
	Summary  string
	Scrolled bool // its first rows are out of sight
}

// Holds compares the box with Pantheon's latest paste.
func (b Box) Holds(pasted string) agent.Box {
	id, isEnvelope := message.LeadingID(pasted)
	shown := squeeze(b.Text)
	switch {
	case b.Text == "":
		return agent.Empty
	case !isEnvelope && pasted != "" && strings.TrimRight(b.Text, "\n") == pasted:
		return agent.Own // a command
	case !isEnvelope:
		return agent.Draft
	case b.Summary != "" && squeeze(b.Summary) == shown:
		return agent.Own
	case b.Summary != "":
		return agent.Edited
	case !strings.Contains(shown, string(id)):
		return agent.Draft
	}
	hasStart := strings.HasPrefix(shown, squeeze(message.HeaderStart(id)))
	hasEnd := strings.HasSuffix(shown, squeeze(message.EndLine(id)))
	added, missing := compare(shown, squeeze(pasted))
	nothingRemoved := b.Scrolled || (hasStart && !missing) // a scrolled box does not show the start
	if hasEnd && !added && nothingRemoved {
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
		if count > 0 && (ascii || unicode.IsLetter(char)) {
			added = true
		}
		if count < 0 && ascii {
			missing = true
		}
	}
	return added, missing
}
