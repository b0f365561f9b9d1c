package home

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Moves has the new path of each folder that has moved, by its old path.
type Moves map[string]string

// Apply rewrites each path in a text that lies in one of the folders. If folders are nested, the innermost one decides.
func (m Moves) Apply(text string) string {
	var moved strings.Builder
	for at := 0; at < len(text); {
		if from := m.folderAt(text, at); from != "" {
			moved.WriteString(m[from])
			at += len(from)
		} else {
			moved.WriteByte(text[at])
			at++
		}
	}
	return moved.String()
}

// folderAt returns the longest old path that begins at an offset and is no part of a longer name, or "".
func (m Moves) folderAt(text string, at int) (longest string) {
	if text[at] != '/' && text[at] != '~' {
		return ""
	}
	if before, _ := utf8.DecodeLastRuneInString(text[:at]); isInName(before) || before == '.' || before == '~' {
		return ""
	}
	if endsWithHost(text[:at]) {
		return ""
	}
	for from := range m {
		rest, found := strings.CutPrefix(text[at:], from)
		// A full stop may end a sentence.
		after, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "."))
		if found && !isInName(after) && len(from) > max(len(longest), len("/")) {
			longest = from
		}
	}
	return longest
}

func isInName(r rune) bool {
	return r == '-' || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M)
}

// endsWithHost reports whether a path that follows is on another machine, as after "nas:" or "kim@nas:".
func endsWithHost(text string) bool {
	host, found := strings.CutSuffix(text, ":")
	before := strings.TrimRightFunc(host, func(r rune) bool { return isInName(r) || r == '.' || r == '@' })
	last, _ := utf8.DecodeLastRuneInString(before)
	return found && before != host && (before == "" || unicode.IsSpace(last) || last == '"' || last == '\'')
}
