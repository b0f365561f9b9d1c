package slack

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	slackapi "github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/markuptest"
)

func TestRenderBlocks(t *testing.T) {
	text := func(s string) string { return `{"type":"text","text":"` + s + `"}` }
	bold := func(s string) string { return `{"type":"text","text":"` + s + `","style":{"bold":true}}` }
	of := func(kind, fields string, elements ...string) string {
		return `{"type":"` + kind + `",` + fields + `"elements":[` + strings.Join(elements, ",") + `]}`
	}
	section := func(elements ...string) string { return of("rich_text_section", "", elements...) }
	rich := func(elements ...string) string { return of("rich_text", "", elements...) }
	list := func(style string, indent, offset int, items ...string) string {
		return of("rich_text_list", fmt.Sprintf(`"style":%q,"indent":%d,"offset":%d,"border":0,`, style, indent, offset), items...)
	}
	for _, c := range []struct{ markdown, want string }{
		{"**중요**합니다\n\n<!here>", rich(section(bold("중요"), text("합니다"), text(`\n\n`), text("<!here>")))},
		{"*~~`a`~~*", rich(section(`{"type":"text","text":"a","style":{"italic":true,"strike":true,"code":true}}`))},
		{"http://x.example [a](file:///b)", rich(section(`{"type":"link","url":"http://x.example","text":"http://x.example"}`, text(" a (file:///b)")))},
		{"10:30:45 a:bc:d :tada:!", rich(section(text("10:30:45 a:bc:d "), `{"type":"emoji","name":"tada"}`, text("!")))},
		{"> a", rich(of("rich_text_quote", "", text("a")))},
		{"```go\n:tada:\n```", rich(of("rich_text_preformatted", `"border":0,"language":"go",`, text(":tada:")))},
		{"1. a\n2. b\n   - c\n3. d", rich(
			list("ordered", 0, 0, section(text("a")), section(text("b"))),
			list("bullet", 1, 0, section(text("c"))),
			list("ordered", 0, 2, section(text("d"))))},
		{"0. a", rich(section(text("0. "), text("a")))},
		{"a|b\n-|-:\n|c|", `{"type":"table","column_settings":[{"align":"left","is_wrapped":true},{"align":"right","is_wrapped":true}],"rows":[[` +
			rich(section(bold("a"))) + "," + rich(section(bold("b"))) + "],[" + rich(section(text("c"))) + "," + rich(section(text(" "))) + "]]}"},
	} {
		parts := render(c.markdown)
		require.Len(t, parts, 1, c.markdown)
		got, err := json.Marshal(parts[0].blocks)
		require.NoError(t, err)
		assert.JSONEq(t, "["+c.want+"]", string(got), c.markdown)
	}
}

func TestRenderTextCannotPing(t *testing.T) {
	parts := render("<!channel> <!subteam^S1> <@U123> & @here `@channel` @**Everyone** @kim")
	require.Len(t, parts, 1)
	assert.Equal(t, "&lt;!channel&gt; &lt;!subteam^S1&gt; &lt;@U123&gt; &amp; @\u200bhere @\u200bchannel @\u200bEveryone @kim", parts[0].text)
}

func TestRenderTables(t *testing.T) {
	const header = "a|b\n--|--\n"
	for _, c := range []struct {
		name, markdown string
		tables         int
	}{
		{"two", header + "\n" + header, 2},
		{"100 rows", header + strings.Repeat("c|d\n", 99), 1},
		{"101 rows", header + strings.Repeat("c|d\n", 100), 2},
		{"20 columns", strings.Repeat("|a", 20) + "\n" + strings.Repeat("|-", 20), 1},
		{"21 columns", strings.Repeat("|a", 21) + "\n" + strings.Repeat("|-", 21), 0},
		{"a row too long", header + strings.Repeat("c ", 3000), 0},
	} {
		shown, _ := checkedRender(t, c.markdown)
		markuptest.NothingLost(t, c.markdown, shown)
		tables := 0
		for _, p := range render(c.markdown) {
			if p.blocks[0].BlockType() == slackapi.MBTTable {
				tables++
			}
		}
		assert.Equal(t, c.tables, tables, c.name)
	}
}

func TestRenderLongAnswer(t *testing.T) {
	markdown, words := markuptest.LongAnswer()
	shown, text := checkedRender(t, markdown)
	markuptest.InOrder(t, shown, words)
	markuptest.InOrder(t, text, words)
}

func FuzzRender(f *testing.F) { markuptest.FuzzRenderer(f, checkedRender) }

var (
	renderedPing = regexp.MustCompile(`(?i)[<>]|@(?:here|channel|everyone)`)
	renderedURL  = regexp.MustCompile(`^(?i:https?|mailto):`)
)

// checkedRender checks all that holds for any input, and returns what the
// blocks show and what the text shows.
func checkedRender(t *testing.T, markdown string) (shown, text string) {
	t.Helper()
	parts := render(markdown)
	require.Equal(t, parts, render(markdown))
	if markuptest.Visible(markdown) {
		require.NotEmpty(t, parts)
	}
	for _, p := range parts {
		require.True(t, utf8.ValidString(p.text))
		require.NotEmpty(t, strings.TrimSpace(p.text))
		require.LessOrEqual(t, markuptest.Units(p.text), 4000)
		require.NotRegexp(t, renderedPing, p.text)
		require.LessOrEqual(t, len(p.blocks), 2)

		wire, err := json.Marshal(p.blocks)
		require.NoError(t, err)
		var blocks renderedNode
		require.NoError(t, json.Unmarshal(wire, &blocks.Elements))
		require.LessOrEqual(t, strings.Count(string(wire), `"type":"table"`), 1)
		blocks.Type = "rich_text"
		inBlocks := blocks.shown(t)
		require.NotEmpty(t, strings.TrimSpace(inBlocks))
		require.LessOrEqual(t, markuptest.Units(inBlocks), 3800)
		shown += inBlocks + "\n"
		text += html.UnescapeString(p.text) + "\n"
	}
	return shown, text
}

// renderedNode is any block or element as Slack receives it.
type renderedNode struct {
	Type, Text, URL, Name string
	Indent, Offset        int
	Elements              []renderedNode
	Rows                  [][]renderedNode
}

func (n renderedNode) shown(t *testing.T) string {
	t.Helper()
	var out strings.Builder
	switch n.Type {
	case "link":
		require.Regexp(t, renderedURL, n.URL)
		fallthrough
	case "text":
		require.NotEmpty(t, n.Text)
		return n.Text
	case "emoji":
		return ":" + n.Name + ":"
	case "table":
		require.LessOrEqual(t, len(n.Rows), 100)
		for _, row := range n.Rows {
			require.LessOrEqual(t, len(row), 20)
			require.Len(t, row, len(n.Rows[0]))
			n.Elements = append(n.Elements, row...)
		}
	case "rich_text_list":
		require.LessOrEqual(t, n.Indent, 8)
		require.GreaterOrEqual(t, n.Offset, 0)
		out.WriteString("•")
	case "rich_text", "rich_text_section", "rich_text_quote", "rich_text_preformatted":
	default:
		t.Fatalf("a %q element may ping", n.Type)
	}
	require.NotEmpty(t, n.Elements)
	for _, element := range n.Elements {
		out.WriteString(element.shown(t))
	}
	return out.String()
}
