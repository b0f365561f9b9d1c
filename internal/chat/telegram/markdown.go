package telegram

import "strings"

// joined joins the parts that are not blank.
func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if strings.TrimSpace(part) != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func paragraphs(parts ...string) string { return joined("\n\n", parts...) }

// labelled puts a label in front of words, and returns "" if there are none.
func labelled(label, words string) string {
	if strings.TrimSpace(words) == "" {
		return ""
	}
	return label + " " + words
}

// indented puts first in front of the first line, and rest in front of each other one.
func indented(first, rest, lines string) string {
	if lines == "" {
		return ""
	}
	return first + strings.ReplaceAll(lines, "\n", "\n"+rest)
}

func checkbox(checked bool) string {
	if checked {
		return "[x]"
	}
	return "[ ]"
}
