package message

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Silence is the whole answer when nothing is to be passed on.
const Silence = "NO_RESPONSE"

// maxRemark is the longest text beside Silence that is taken for the model's excuse, and not for an answer.
const maxRemark = 160

var (
	wrapping = regexp.MustCompile("(?s)^(?:```|~~~)[a-z]*\n(.*)\n(?:```|~~~)$|^<[a-z_]+>(.*)</[a-z_]+>$")
	// The word with any marks around it, and perhaps an aside in brackets.
	dressed = regexp.MustCompile(`^[^\pL\pN]*(?:(?i:no\\?_response)|NO[ -]RESPONSE)[^\pL\pN(]*(?:\([^()]*\)[^\pL\pN]*)?$`)
)

// Outcome is how a turn ended: with a reply, or with the reason for none.
type Outcome struct {
	State  State  `json:"state"`
	Reply  string `json:"reply,omitempty"`
	Reason string `json:"reason,omitempty"`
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
	default:
		return Outcome{State: Answered, Reply: rest}
	}
}

// cutSilence takes away a first or last line that says nothing but Silence.
func cutSilence(text string) (rest string, marked bool) {
	text = strings.TrimSpace(wrapping.ReplaceAllString(strings.TrimSpace(text), "$1$2"))
	first, after, _ := strings.Cut(text, "\n")
	end := strings.LastIndexByte(text, '\n') + 1
	before := strings.TrimSpace(text[:end])
	isListItem := func(line string) bool { return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") }
	switch {
	case dressed.MatchString(first) && (after == "" || !isListItem(first) && !strings.HasPrefix(first, "#") && !strings.Contains(first, ":")):
		return strings.TrimSpace(after), true
	case dressed.MatchString(text[end:]) && !isListItem(text[end:]) && !strings.HasSuffix(before, ":"):
		return before, true
	}
	return text, false
}

// Silent reports whether there is nothing to pass on.
func (o Outcome) Silent() bool { return o.State == Answered && o.Reply == "" }

// Spoken is the outcome as a post in a chat.
func (o Outcome) Spoken() string {
	if o.State == Answered {
		return o.Reply
	}
	return Notice(fmt.Sprintf("No answer (%s): %s.", o.State, strings.TrimSuffix(o.Reason, ".")))
}

// Notice marks a post as Pantheon's own words, since it stands under a persona's name.
func Notice(text string) string { return "**Pantheon:** " + text }
