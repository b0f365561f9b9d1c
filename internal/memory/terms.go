// Package memory defines a persona's episodes, how they are found, and how they are shown.
package memory

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxIndexed bounds the text that is searched, and so the cost of a turn's end.
const maxIndexed = 16_000

// stopWords are the words, and pairs of syllables, that say nothing about a subject.
var stopWords = strings.Fields(`a about an and are as at be but by can could did do does for from had has have he how i if in is it its me my no not
	of ok on or our please she so that the their them then there they this to us was we were what when where which who why will with would you your
	니다 습니 합니 입니 세요 어요 아요 해요 에서 으로 에게 하는 하고 해줘 주세 그리 리고 있는 있어 했어 는데`)

// Terms returns a text's words, each once. In a script that joins words without
// spaces, as Korean does with particles and compounds, each pair of adjacent characters is a term.
func Terms(text string) (terms []string) {
	seen := map[string]bool{}
	add := func(term string) {
		if !seen[term] && !slices.Contains(stopWords, term) {
			seen[term] = true
			terms = append(terms, term)
		}
	}
	var run []rune
	flush := func() {
		if len(run) == 0 {
			return
		}
		switch {
		case !isUnspaced(run[0]) && !slices.Contains(stopWords, string(run)):
			add(stem(string(run)))
		case len(run) == 1:
			add(string(run))
		case isUnspaced(run[0]):
			for i := 1; i < len(run); i++ {
				add(string(run[i-1 : i+1]))
			}
		}
		run = run[:0]
	}
	for _, r := range strings.ToLower(norm.NFKC.String(text[:min(len(text), maxIndexed)])) {
		inWord := unicode.In(r, unicode.L, unicode.N, unicode.M)
		scriptChanges := len(run) > 0 && isUnspaced(r) != isUnspaced(run[0])
		if !inWord || scriptChanges {
			flush()
		}
		if inWord {
			run = append(run, r)
		}
	}
	flush()
	return terms
}

// isUnspaced reports whether r belongs to a script that joins words without spaces.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// stem strips an English word's endings. The result need not be a word, as long as all forms of a word share it.
func stem(word string) string {
	const shortest = 3
	for _, endings := range [][]string{{"ies", "s"}, {"ing", "ied", "ed", "e", "y"}} {
		for _, ending := range endings {
			if rest, has := strings.CutSuffix(word, ending); has && len(rest) >= shortest && !strings.HasSuffix(word, "ss") {
				word = rest
				break
			}
		}
	}
	last := len(word) - 1
	endsInDoubleLetter := last >= shortest && word[last] == word[last-1] && word[last] >= 'a' && word[last] <= 'z'
	if endsInDoubleLetter {
		return word[:last]
	}
	return word
}
