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

// dressings each capture the remark, if there is one. They are compiled at their first use, which no hook makes.
var dressings = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// By itself, perhaps after a label.
		regexp.MustCompile(`^` + opening + marks + `(?:(?i:(?:final )?(?:response|reply|answer|output)):` + marks + `)?(?:` + word + `|NO[ -]RESPONSE)` + marks + closing + `()$`),
		// First, and set off from what follows. A heading or a list's item only mentions it.
		regexp.MustCompile(`(?s)^` + opening + `(?:[^\pL\pN\s#-]+ ?)?` + word + `[^\pL\pN\s]*?` + closing + `(?:[.:]\S*\s|\s*[—–(]|\s+-+\s|[ \t]*\n)(.*)$`),
		// Last, after a whole sentence or line. After a colon it is being named.
		regexp.MustCompile(`(?s)^(.*?(?:[.!?。]\s|[^:\s]\s*\n))\s*` + opening + `[^\pL\pN\s-]*` + word + marks + closing + `$`),
	}
})

// Outcome is how a turn ended: with a reply, or with the reason for none.
type Outcome struct {
	State  State  `json:"state"`
	Reply  string `json:"reply,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Posted is true if the reply has gone to its origin already.
	Posted bool `json:"posted,omitempty"`
}

// Answer is the outcome of a turn whose final text is text.
func Answer(text string) Outcome {
	if strings.TrimSpace(text) == "" {
		return Outcome{State: Answered, Reason: "the turn ended without any text"}
	}
	const reason = "the persona chose not to reply (" + Silence + ")"
	switch rest, marked := cutSilence(text); {
	case !marked:
		return Outcome{State: Answered, Reply: text}
	case rest == "":
		return Outcome{State: Answered, Reason: reason}
	case utf8.RuneCountInString(rest) <= maxRemark:
		return Outcome{State: Answered, Reason: fmt.Sprintf("%s, remarking %q", reason, rest)}
	case strings.HasPrefix(text, rest):
		return Outcome{State: Answered, Reply: rest} // an answer that signs off with it
	default:
		return Outcome{State: Answered, Reply: text} // an answer about it
	}
}

// cutSilence returns what a text says besides Silence, if it says that and does not just mention it.
func cutSilence(text string) (rest string, marked bool) {
	if !strings.Contains(strings.ToUpper(text), "RESPONSE") {
		return text, false
	}
	for _, dressing := range dressings() {
		// A fence that is left open was the word's own, so the word came after a colon.
		if match := dressing.FindStringSubmatch(strings.TrimSpace(text)); match != nil && !opensFence(match[1]) {
			return strings.TrimSpace(match[1]), true
		}
	}
	return text, false
}

func opensFence(text string) bool { return strings.Count(text, "```")%2 == 1 }

// Silent reports whether there is nothing to pass on.
func (o Outcome) Silent() bool { return o.State == Answered && (o.Reply == "" || o.Posted) }

// Spoken is the outcome as a post in a chat.
func (o Outcome) Spoken() string {
	switch {
	case o.State == Answered && o.Reply != "":
		return o.Reply
	case o.State == Answered:
		return Notice("No answer: " + o.Reason + ".")
	}
	return Notice(fmt.Sprintf("No answer (%s): %s.", o.State, strings.TrimSuffix(o.Reason, ".")))
}

// Notice marks a post as Pantheon's own words, since it stands under a persona's name.
func Notice(text string) string { return "**Pantheon:** " + text }
