package message

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// Silence is the whole answer when nothing is to be passed on.
const Silence = "NO_RESPONSE"

// maxRemark is the longest text beside Silence that is taken for the model's excuse, and not for an answer.
const maxRemark = 160

// The parts of a dressed Silence: the word, the marks around it, and a fence or a tag around those.
const (
	word    = `(?i:no\\?_response)`
	marks   = `[^\pL\pN\n]*`
	opening = "(?:(?:```|~~~)[a-z]*\n|<[a-z_]+>)?"
	closing = "(?:\n(?:```|~~~)|</[a-z_]+>)?"
)

// silencePatterns each capture the remark, if there is one. They are compiled at their first use, which no hook makes.
var silencePatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// By itself, perhaps after a label.
		regexp.MustCompile(`^` + opening + marks + `(?:(?i:(?:final )?(?:response|reply|answer|output)):` + marks + `)?(?:` + word + `|NO[ -]RESPONSE)` + marks + closing + `()$`),
		// First, and set off from what follows. A heading or a list's item only mentions it.
		regexp.MustCompile(`(?s)^` + opening + `(?:[^\pL\pN\s#-]+ ?)?` + word + `[^\pL\pN\s]*?` + closing + `(?:[.:]\S*\s|\s*[—–(]|\s+-+\s|[ \t]*\n)(.*)$`),
		// Last, after a whole sentence or line. After a colon it is being named.
		regexp.MustCompile(`(?s)^(.*?(?:[.!?。]\s|[^:\s]\s*\n))\s*` + opening + `[^\pL\pN\s-]*` + word + marks + closing + `$`),
	}
})

// withoutSilence returns what is to be passed on of a text. If the text asks for silence, it returns the reason in its place.
func withoutSilence(text string) (reply, reason string) {
	switch rest, marked := cutSilence(text); {
	case !marked:
		return text, ""
	case rest == "":
		return "", silenceReason
	case utf8.RuneCountInString(rest) <= maxRemark:
		return "", fmt.Sprintf("%s, remarking %q", silenceReason, rest)
	case strings.HasPrefix(text, rest):
		return rest, "" // an answer that signs off with it
	default:
		return text, "" // an answer about it
	}
}

// cutSilence returns what a text says besides Silence, if it says that and does not just mention it.
func cutSilence(text string) (rest string, marked bool) {
	if !strings.Contains(strings.ToUpper(text), "RESPONSE") {
		return text, false
	}
	for _, dressing := range silencePatterns() {
		// A fence that is left open was the word's own, so the word came after a colon.
		if match := dressing.FindStringSubmatch(strings.TrimSpace(text)); match != nil && !opensFence(match[1]) {
			return strings.TrimSpace(match[1]), true
		}
	}
	return text, false
}

func opensFence(text string) bool { return strings.Count(text, "```")%2 == 1 }
