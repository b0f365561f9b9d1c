package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns what to tell an owner whose text is probably a mistyped command, and "" for any other text.
//
// Many words are one letter away from a command, as "shop" is from "stop". Such a word counts only if no sentence
// follows it. Two swapped letters hardly ever make a word, so they always count.
func Suggest(text string, personas []string) string {
	first, rest := cutWord(text)
	word, isMarked := strings.CutPrefix(strings.ToLower(first), "!")
	verbs := slices.Concat(typedVerbs, slices.Sorted(maps.Keys(verdicts)))
	if !isMarked || slices.Contains(verbs, Verb(word)) || slices.Contains(personas, word) {
		return ""
	}
	for _, verb := range verbs {
		meant := withArguments(verb, rest, personas)
		if swapsNeighbours(word, string(verb)) || meant.hasNoSentence() && isOneLetterOff(word, string(verb)) {
			return fmt.Sprintf("There is no command `!%s`. Did you mean `%s`? If that was a message, send it again without the `!`.", word, meant.outline())
		}
	}
	return ""
}

// hasNoSentence reports whether nothing follows the verb but a persona's name, or a request's id for a verb that takes one.
func (c Command) hasNoSentence() bool {
	_, takesID := verdicts[c.Verb]
	return len(c.Words) == 0 || takesID && len(c.Words) == 1
}

// outline returns the command as it is typed, with an ellipsis for its free words.
func (c Command) outline() string {
	words := []string{"!" + string(c.Verb)}
	if c.All {
		words = append(words, "all")
	}
	if c.Named != "" {
		words = append(words, c.Named)
	}
	if len(c.Words) > 0 {
		words = append(words, "…")
	}
	return strings.Join(words, " ")
}

// isOneLetterOff is false for the shortest verbs, which are one letter away from too many abbreviations.
func isOneLetterOff(word, verb string) bool {
	const shortestVerb = 4
	return len(verb) >= shortestVerb && len(word) <= len(verb)+1 && levenshtein.ComputeDistance(word, verb) == 1
}

func swapsNeighbours(word, verb string) bool {
	for i := 1; i < len(verb); i++ {
		if word == verb[:i-1]+verb[i:i+1]+verb[i-1:i]+verb[i+1:] {
			return true
		}
	}
	return false
}
