package message

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// Silence is the whole answer when nothing is to be passed on. OpenClaw's words for that, NO_REPLY and HEARTBEAT_OK,
// mean the same, so that instructions which were written for it work unchanged.
const Silence = "NO_RESPONSE"

// maxRemark is the longest text beside Silence that is taken for the model's excuse, and not for an answer.
const maxRemark = 160

// The parts of the patterns for Silence: the word, its form without the underscore, the punctuation around it,
// and a code fence or a tag around both.
const (
	word    = `(?i:no\\?_(?:response|reply)|heartbeat\\?_ok)`
	spaced  = `NO[ -](?:RESPONSE|REPLY)|HEARTBEAT[ -]OK`
	marks   = `[^\pL\pN\n]*`
	opening = "(?:(?:```|~~~)[a-z]*\n|<[a-z_]+>)?"
	closing = "(?:\n(?:```|~~~)|</[a-z_]+>)?"
)

// silencePatterns match the ways in which a model writes Silence. Each captures the remark beside it, if there is one.
// They are compiled at first use, so that a hook, which never uses them, does not pay for that.
var silencePatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// By itself, perhaps after a label.
		regexp.MustCompile(`^` + opening + marks + `(?:(?i:(?:final )?(?:response|reply|answer|output)):` + marks + `)?(?:` + word + `|` + spaced + `)` + marks + closing + `()$`),
		// First, and set off from what follows. A heading or a list's item only mentions it.
		regexp.MustCompile(`(?s)^` + opening + `(?:[^\pL\pN\s#-]+ ?)?` + word + `[^\pL\pN\s]*?` + closing + `(?:[.:]\S*\s|\s*[—–(]|\s+-+\s|[ \t]*\n)(.*)$`),
		// Last, after a whole sentence or line. After a colon, the text only mentions it.
		regexp.MustCompile(`(?s)^(.*?(?:[.!?。]\s|[^:\s]\s*\n))\s*` + opening + `[^\pL\pN\s-]*` + word + marks + closing + `$`),
	}
})

// withoutSilence returns the part of a text that is to be passed on. If the text asks for silence, it returns only a reason.
func withoutSilence(text string) (reply, reason string) {
	rest, marked := cutSilence(text)
	switch {
	case !marked:
		return text, ""
	case rest == "":
		return "", silenceReason
	case utf8.RuneCountInString(rest) <= maxRemark:
		return "", fmt.Sprintf("%s, remarking %q", silenceReason, rest)
	case strings.HasPrefix(text, rest):
		return rest, "" // a real answer that ends with Silence
	default:
		return text, "" // a real answer that is about Silence
	}
}

// cutSilence reports whether a text uses Silence, and does not just mention it. If so, rest is the text without it.
func cutSilence(text string) (rest string, marked bool) {
	upper := strings.ToUpper(text)
	if !strings.Contains(upper, "RESPONSE") && !strings.Contains(upper, "REPLY") && !strings.Contains(upper, "HEARTBEAT") {
		return text, false
	}
	for _, pattern := range silencePatterns() {
		// If the rest ends in an open code fence, the word stood in a code block after a colon, and so is only mentioned.
		if match := pattern.FindStringSubmatch(strings.TrimSpace(text)); match != nil && !opensFence(match[1]) {
			return strings.TrimSpace(match[1]), true
		}
	}
	return text, false
}

func opensFence(text string) bool { return strings.Count(text, "```")%2 == 1 }
