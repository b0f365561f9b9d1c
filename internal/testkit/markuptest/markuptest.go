// Package markuptest holds the inputs and checks that every renderer's tests share.
package markuptest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
)

// seeds start a fuzzer off with each kind of markup, and with enough of it to split.
var seeds = []string{
	"---", "****", "#", "-", ">", "```", "&nbsp;", "| |\n|-|",
	"# 제목\n**중요**합니다 *a* ~~b~~ `c` 3~5 snake_case &amp; \\* :tada:",
	"1. one\n   - [x] two\n\n     three\n0. four\n> quote\n> > - deeper\n> ```go title\n> a < b\n> ```",
	"text\n| a | 한글 |\n|:-:|--:|\n| `x\\|y` | [l](https://example.com/?a=\"&b) | extra |\n||\n---",
	"<!channel> <@U123> <!subteam^S1> @here @**channel** &#64;everyone <b>x</b>",
	"![alt](http://a.example \"title\") [x](javascript:y) <a@b.example> https://a.example/_b_(c).",
	strings.Repeat("**b** & <@here 👩‍👩‍👧 ", 250),
	"```\n" + strings.Repeat("<&> line\n", 500),
	"a|b\n-|-\n" + strings.Repeat("1|`2`\n", 120),
}

// Hostile returns a repeated pattern of the given size for each known way to
// make a Markdown parser slow, both as one block and as many.
func Hostile(size int) []string {
	fill := func(pattern string, size int) string { return strings.Repeat(pattern, size/len(pattern)) }
	inputs := []string{
		fill("- ", 200) + "a" + fill("\n", size-201),
		fill("|a", size/4) + "\n" + fill("|-", size/4) + fill("\nb", size/2),
		"a|b\n-|-\n" + fill("c", size/2) + fill("\nd|e", size/2-8),
	}
	for _, pattern := range []string{">", "- ", "[", "]", "*", "&", "*a_ ", "[a](", "![[]()", "*[a](b)", "[a]\n", "a**b c* ", "<a", "http://a(", "`a``", "-\n"} {
		inputs = append(inputs, fill(pattern, size), fill(fill(pattern, 8000)+"\n\n", size))
	}
	return inputs
}

// LongAnswer returns over 12,000 characters of mixed Markdown, and the words
// that must arrive in that order.
func LongAnswer() (markdown string, words []string) {
	var out strings.Builder
	for i := range 40 {
		fmt.Fprintf(&out, "## head%d\n\n**중요**합니다 🎉 %s\n\n- item%[1]d\n\n```go\ncode%[1]d()\n```\n\n", i, strings.Repeat("문장이 이어집니다. ", 25))
		words = append(words, fmt.Sprint("head", i), "중요합니다", "🎉", fmt.Sprint("item", i), fmt.Sprint("code", i, "()"))
		if i%15 == 0 {
			fmt.Fprintf(&out, "| 이름 | 값 |\n|---|---|\n| cell%d | ✅ |\n\n", i)
			words = append(words, "이름", fmt.Sprint("cell", i), "✅")
		}
	}
	return out.String(), words
}

// InOrder fails unless text has each of words, one after the other.
func InOrder(t *testing.T, text string, words []string) {
	t.Helper()
	for i, word := range words {
		_, rest, found := strings.Cut(text, word)
		if !found {
			t.Fatalf("word %d, %q, is lost or out of order", i, word)
		}
		text = rest
	}
}

// FuzzRenderer checks that a renderer loses no letter or digit, neither in its formatted text nor in its plain text.
func FuzzRenderer(f *testing.F, render func(t *testing.T, markdown string) (shown, plain string)) {
	const maxRepeatedBytes = 9000 // enough to be split into several posts
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, markdown string, repeats uint8) {
		markdown += strings.Repeat(markdown, min(int(repeats), maxRepeatedBytes/(len(markdown)+1)))
		shown, plain := render(t, markdown)
		NothingLost(t, markdown, plain)
		if !strings.Contains(markdown, "](") { // a link hides its address
			NothingLost(t, markdown, shown)
		}
	})
}

// notText matches the letters and digits that may be markup: entities, task
// boxes, item numbers, a fence's language and the scheme of a mail link.
var notText = regexp.MustCompile("&#?\\w+;|\\[[xX]\\]|\\d+[.)]|(?:```|~~~)[ \t]*[\\w+#.-]+|mailto:")

// NothingLost fails unless shown has the letters and digits of markdown in order.
func NothingLost(t *testing.T, markdown, shown string) {
	t.Helper()
	markdown = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune("\r\n\t", r) {
			return -1
		}
		return r
	}, markdown)
	// An address that repeats its label is shown once, so with links only presence counts.
	ordered := !strings.Contains(markdown, "](")
	for _, r := range notText.ReplaceAllString(markdown, "") {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			continue
		}
		_, rest, found := strings.Cut(shown, string(r))
		if !found {
			t.Fatalf("%q of %q is lost", r, markdown)
		}
		if ordered {
			shown = rest
		}
	}
}

// Visible reports whether text has a character that is sure to show.
func Visible(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S) })
}

// Units returns the length of text in UTF-16 units.
func Units(text string) int { return len(utf16.Encode([]rune(text))) }
