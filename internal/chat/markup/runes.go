package markup

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	joiner     = '\u200d'
	emojiStyle = '\ufe0f'
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// printable returns valid UTF-8 with no control character but newline and tab.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, lineEnds.Replace(text))
}

func visible(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Variation_Selector)
	})
}

func wide(r rune) bool {
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}

func asciiDigit(r rune) bool { return '0' <= r && r <= '9' }

func asciiWord(r rune) bool { return asciiDigit(r) || r <= unicode.MaxASCII && unicode.IsLetter(r) }

// graphemes finds where characters begin, as far as accents, Hangul jamo,
// flags and emoji sequences go.
type graphemes struct {
	joined, halfFlag bool
}

// starts is given each rune in turn, and reports whether it begins a character.
func (g *graphemes) starts(r rune) bool {
	if r <= unicode.MaxASCII {
		*g = graphemes{}
		return true
	}
	flag := unicode.Is(unicode.Regional_Indicator, r)
	continues := g.joined || flag && g.halfFlag || r == joiner || unicode.IsMark(r) ||
		0x1160 <= r && r <= 0x11ff || // Hangul vowels and finals
		0x1f3fb <= r && r <= 0x1f3ff || // skin tones
		0xe0020 <= r && r <= 0xe007f // the tags of a region's flag
	*g = graphemes{joined: r == joiner, halfFlag: flag && !g.halfFlag}
	return !continues
}

// displayWidth returns how many cells of a fixed-width font text takes.
func displayWidth(text string) int {
	var g graphemes
	total, last := 0, 0
	for _, r := range text {
		if g.starts(r) {
			total += last
			last = 1
		}
		if wide(r) || r == emojiStyle || g.halfFlag {
			last = 2
		}
	}
	return total + last
}
