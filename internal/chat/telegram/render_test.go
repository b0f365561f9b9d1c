package telegram

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/markuptest"
)

func TestRender(t *testing.T) {
	for _, c := range []struct{ markdown, html, plain string }{
		{"**끝(x)**은 *a* ~~b~~ **`c`**", "<b>끝(x)</b>은 <i>a</i> <s>b</s> <code>c</code>", "끝(x)은 a b c"},
		{"<b> & <T>", "&lt;b&gt; &amp; &lt;T&gt;", "<b> & <T>"},
		{"[a *b* `c`](https://x.example/?a=\"&b)", `<a href="https://x.example/?a=&quot;&amp;b">a <i>b</i> c</a>`, `a b c (https://x.example/?a="&b)`},
		{"[a](tg://user?id=1)", "a (tg://user?id=1)", "a (tg://user?id=1)"},
		{"# a\n1. b\n   - [x] c", "<b>a</b>\n\n1. b\n    • ☑ c", "a\n\n1. b\n    • ☑ c"},
		{"> a\n> > b\n\nc", "<blockquote>a\n\nb</blockquote>\n\nc", "> a\n\n> b\n\nc"},
		{"```go\n**a** < b\n```", `<pre><code class="language-go">**a** &lt; b</code></pre>`, "**a** < b"},
		{"이름|b\n-|-\n**c**|d", "<pre>이름 | b\n-----+--\nc    | d</pre>", "이름 | b\n-----+--\nc    | d"},
		{"****", "──────────", "──────────"},
	} {
		assert.Equal(t, []part{{c.html, c.plain}}, render(c.markdown))
	}
}

func TestRenderLongAnswer(t *testing.T) {
	markdown, words := markuptest.LongAnswer()
	shown, plain := checkedRender(t, markdown)
	markuptest.InOrder(t, shown, words)
	markuptest.InOrder(t, plain, words)
}

// The checks are those of checkedRender: a long address must not push a part over Telegram's limits.
func TestRenderLongLinks(t *testing.T) {
	for _, length := range []int{350, 1700, 9000} {
		for _, filler := range []string{"&", "a"} {
			address := "https://x.example/" + strings.Repeat(filler, length)
			checkedRender(t, strings.Repeat(address+"\n\n["+strings.Repeat("*a* b ", 800)+"]("+address+")\n\n", 3))
		}
	}
}

func FuzzRender(f *testing.F) { markuptest.FuzzRenderer(f, checkedRender) }

var (
	renderedTag    = regexp.MustCompile(`<(/?)(b|i|s|a|code|pre|blockquote)(?: href="(?i:https?|mailto):[^"<>]+"| class="language-[^"<>&]+")?>`)
	renderedEntity = regexp.MustCompile(`&(?:amp|lt|gt);`)
)

// checkedRender checks all that holds for any input, and returns what the
// HTML shows and the plain text.
func checkedRender(t *testing.T, markdown string) (shown, plain string) {
	t.Helper()
	parts := render(markdown)
	require.Equal(t, parts, render(markdown))
	if markuptest.Visible(markdown) {
		require.NotEmpty(t, parts)
	}
	for _, p := range parts {
		escaped := renderedTag.ReplaceAllString(p.html, "")
		require.False(t, strings.ContainsAny(renderedEntity.ReplaceAllString(escaped, ""), "<>&"), p.html)
		require.LessOrEqual(t, len(p.html), 32000)
		for _, text := range []string{html.UnescapeString(escaped), p.plain} {
			require.True(t, utf8.ValidString(text))
			require.NotEmpty(t, strings.TrimSpace(text))
			require.LessOrEqual(t, markuptest.Units(text), 3900)
		}
		checkRenderedTags(t, p.html)
		shown += html.UnescapeString(escaped) + "\n"
		plain += p.plain + "\n"
	}
	return shown, plain
}

func checkRenderedTags(t *testing.T, text string) {
	t.Helper()
	tags := renderedTag.FindAllStringSubmatch(text, -1)
	require.LessOrEqual(t, len(tags), 2*90)
	var open []string
	for _, tag := range tags {
		name := tag[2]
		if tag[1] == "/" {
			require.NotEmpty(t, open, text)
			require.Equal(t, open[len(open)-1], name, text)
			open = open[:len(open)-1]
			continue
		}
		require.NotContains(t, open, name, text)
		require.NotContains(t, open, "code", text)
		if name != "code" {
			require.NotContains(t, open, "pre", text)
		}
		open = append(open, name)
	}
	require.Empty(t, open, text)
}
