package markup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sketch writes each styled span as {styles:text}. The styles are the initials of bold, italic, strike and code, and then the link.
func sketch(t Text) string {
	var out strings.Builder
	for _, s := range t {
		styles := ""
		for i, on := range []bool{s.Bold, s.Italic, s.Strike, s.Code} {
			if on {
				styles += "bisc"[i : i+1]
			}
		}
		styles += s.Link
		if styles != "" {
			s.Text = "{" + styles + ":" + s.Text + "}"
		}
		out.WriteString(s.Text)
	}
	return out.String()
}

func TestSpans(t *testing.T) {
	for _, c := range []struct{ markdown, want string }{
		{"**a** *b* ~~c~~ `d` ***e*** _f_", "{b:a} {i:b} {s:c} {c:d} {bi:e} {i:f}"},
		{"**중요**합니다", "{b:중요}합니다"},
		{"**끝(x)**은 **\"둘\"**이고 앞**(셋)**", "{b:끝(x)}은 {b:\"둘\"}이고 앞{b:(셋)}"},
		{"**`code`**를 ~~취소(x)~~는", "{bc:code}를 {s:취소(x)}는"},
		{"これは**「重要」**です **注意：**text", "これは{b:「重要」}です {b:注意：}text"},
		{"one\ntwo  \nthree\\\nfour", "one\ntwo\nthree\nfour"},
		{"&amp; &#65; &copy; \\* \\&amp; &notit; `&amp; \\*`", "& A © * &amp; &notit; {c:&amp; \\*}"},
		{"a\x00\x1b&#1;\xff\r\nb", "a\ufffd\nb"},
		{"[a **b**](https://x.example)", "{https://x.example:a }{bhttps://x.example:b}"},
		{"![alt](http://x.example \"title\")", "{http://x.example:alt} (title)"},
		{"![](http://x.example)", "{http://x.example:http://x.example}"},
		{"[![ci](http://i.example)](http://x.example)", "{http://x.example:ci (http://i.example)}"},
		{"[run](javascript:x) [a.go](a.go) [b](src/b.go)", "run (javascript:x) a.go b (src/b.go)"},
		{"<me@x.example>", "{mailto:me@x.example:me@x.example}"},
		{"(https://x.example/__a__/b_(c)).", "({https://x.example/__a__/b_(c):https://x.example/__a__/b_(c)})."},
		{"**https://x.example**에서", "{bhttps://x.example:https://x.example}에서"},
		{"https://x.example에서 http://x.example/한글", "{https://x.example:https://x.example}에서 {http://x.example/한글:http://x.example/한글}"},
		{"`https://x.example`", "{c:https://x.example}"},
	} {
		blocks := Parse(c.markdown)
		require.Len(t, blocks, 1, c.markdown)
		assert.Equal(t, c.want, sketch(blocks[0].Text))
	}
}

func TestTextThatIsNotMarkup(t *testing.T) {
	for _, text := range []string{
		"3~5 and 7~9", "3~5개, 7~9개", "a ~~~b~~~", "snake_case_name", "파일_이름_목록", "2 * 3 * 4", "2*3*4", "2**8 or 2**16", "a*b*c",
		"<div>\nx\n</div>", "List<T>", "<!channel>", "<!-- note -->", "<std::vector>", "[1]: somewhere", "handlers[i](event)",
		"2026. 12. 25.", "#", "```", "&nbsp;",
	} {
		assert.Equal(t, []Block{{Text: unstyled(text)}}, Parse(text))
	}
}

func TestBlocks(t *testing.T) {
	for _, c := range []struct{ markdown, want string }{
		{" \n\u200b\t", ""},
		{"a\n---\nb", "a\n\n" + ruleLine + "\n\nb"},
		{"- a\n  - b\n- [ ] c\n- [x] d\n- [x](http://x.example)", "• a\n    • b\n• ☐ c\n• ☑ d\n• x (http://x.example)"},
		{"1. a\n1. b\n1. c", "1. a\n2. b\n3. c"},
		{"3. a\n7. b\n3. c", "3. a\n7. b\n3. c"},
		{"999. a\n1000. b", "999. a\n1000. b"},
		{"1. a\n\n   b\n2. c", "1. a\n\nb\n\n2. c"},
		{"> a\n> > b\n\nc", "> a\n\n> b\n\nc"},
		{"```go title\n\tx\n```", "title\n\n\tx"},
		{"~~~ 그리고\nx", "그리고\n\nx"},
		{"a\n| b | c |\n|---|---|\n| d | e | f |\n| `g\\|h` |", "a\n\nb | c\nd | e | f\ng|h"},
	} {
		assert.Equal(t, c.want, Part(Parse(c.markdown)).Plain(), c.markdown)
	}
}

func TestBlockFields(t *testing.T) {
	assert.Equal(t, []Block{
		{Kind: Heading, Text: Text{{"a", Style{Bold: true}}}},
		{Kind: Code, Quoted: true, Language: "c++", Text: unstyled("**b**")},
		{Kind: Table, Columns: []Align{Left, Center, Right}, Rows: []Row{{unstyled("c"), nil, unstyled("d")}}},
	}, Parse("# a\n> ```c++\n> **b**\n> ```\n\n|c||d|\n|-|:-:|-:|"))
}

func TestLongParagraphKeepsItsStyles(t *testing.T) {
	filler := strings.Repeat("문장 ", 10000)
	assert.Equal(t, filler+"{b:중요}합니다", sketch(Parse(filler + "**중요**합니다")[0].Text))
}
