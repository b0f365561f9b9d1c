package markup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplit(t *testing.T) {
	const family = "👩‍👩‍👧"
	const table = "a|b\n-|-\n1|2\n3|4\n5|6\n\nend"
	units := func(n int) Limits { return Limits{Units: n + len(blockGap), Styles: 100} }
	for _, c := range []struct {
		name, markdown string
		limits         Limits
		want           []string
	}{
		{"line ends before spaces", "a b\nc d e f", units(8), []string{"a b", "c d e f"}},
		{"spaces", "one two three", units(9), []string{"one two", "three"}},
		{"surrogate pairs", "😀😀😀", units(5), []string{"😀😀", "😀"}},
		{"emoji sequences", family + family, units(13), []string{family, family}},
		{"flags", "🇰🇷🇯🇵", units(6), []string{"🇰🇷", "🇯🇵"}},
		{"accents", "abe\u0301", units(3), []string{"ab", "e\u0301"}},
		{"a grapheme too long", "e\u0301\u0301\u0301", units(2), []string{"e\u0301", "\u0301\u0301"}},
		{"no blank part", "a" + strings.Repeat(" ", 30) + "b", units(1), []string{"a", "b"}},
		{"styles", "*a* *b* *c*", Limits{Units: 100, Styles: 2}, []string{"a b", "c"}},
		{"an item has one marker", "1. one two", units(7), []string{"1. one", "two"}},
		{"code stays whole", "text\n```\none\ntwo\n```", units(10), []string{"text", "one\ntwo"}},
		{"code keeps its indent", "```\na b\n  c d\n```", units(7), []string{"a b", "  c d"}},
		{"a heading follows its text", "one\n# h\nfour", units(8), []string{"one", "h\n\nfour"}},
		{"a table repeats its header", table, Limits{Units: 100, TableRows: 3, TableColumns: 2}, []string{"a | b\n1 | 2\n3 | 4", "a | b\n5 | 6", "end"}},
		{"so does a grid", table, units(23), []string{"a | b\n--+--\n1 | 2\n3 | 4", "a | b\n--+--\n5 | 6\n\nend"}},
		{"a grid minds width", "a|b\n-|-:\n한글|1\n" + family + "|22", units(100), []string{"a    |  b\n-----+---\n한글 |  1\n" + family + "   | 22"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, p := range Split(Parse(c.markdown), c.limits) {
				got = append(got, p.Plain())
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestPiecesKeepTheirStyle(t *testing.T) {
	parts := Split(Parse("**one two**\n```go\nfour\nfive\n```"), Limits{Units: 7, Styles: 10})
	require.Equal(t, []Part{
		{{Text: Text{{"one", Style{Bold: true}}}}},
		{{Text: Text{{"two", Style{Bold: true}}}}},
		{{Kind: Code, Language: "go", Text: unstyled("four")}},
		{{Kind: Code, Language: "go", Text: unstyled("five")}},
	}, parts)
}
