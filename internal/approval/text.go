package approval

import (
	"fmt"
	"strings"
	"unicode"
)

// Fence puts text in a Markdown code block, and writes any invisible character as an escape.
func Fence(text string) string { return fenceAs("", text) }

func fenceAs(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + Visible(text) + "\n" + fence
}

func inlineCode(text string) string {
	mark := "`"
	for strings.Contains(text, mark) {
		mark += "`"
	}
	return mark + " " + oneLine(text) + " " + mark
}

// prose returns Markdown that shows a text as it is, in one line, so that the text cannot pose as another part of the post.
func prose(text string) string {
	var escaped strings.Builder
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\\`*_~[]<>&|", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func oneLine(text string) string { return strings.ReplaceAll(Visible(text), "\n", `\n`) }

// Visible writes each character that a reader could not see as an escape. It keeps newlines and tabs.
func Visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if isStrayControl(r) || unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func truncate(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
