package approval

import (
	"fmt"
	"strings"
	"unicode"
)

// maxShown keeps a post with buttons in one part.
const maxShown = 2000

// Prompt is a post in Markdown, with its buttons.
type Prompt struct {
	Text    string
	Buttons []Button
}

// Button is a reply that takes one touch.
type Button struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Prompts returns the posts that put a request to a person. A long input comes whole, in a post of its own.
func (r Request) Prompts(persona string) (cards []Prompt) {
	button := func(label string, reply Reply) Button {
		reply.Request = r.ID
		return Button{cut(label, 60), reply.Value()}
	}
	for q, question := range r.Questions {
		card := Prompt{Text: fmt.Sprintf("**%s asks:** %s\n", persona, cut(question.Text, maxShown/2))}
		for o, option := range question.Options {
			card.Text += "\n- " + cut(strings.TrimSuffix(option.Label+": "+option.Description, ": "), maxShown/8)
			card.Buttons = append(card.Buttons, button(option.Label, Reply{Question: q + 1, Option: o + 1}))
		}
		other := "something else"
		if question.Several {
			other = "several, or something else"
		}
		card.Text += fmt.Sprintf("\n\nFor %s, write `!answer %s` and your words.", other, r.ID)
		cards = append(cards, card)
	}
	if len(cards) > 0 {
		return cards
	}

	heading, body := fmt.Sprintf("**%s asks to use %s.**", persona, code(r.Tool)), Fence(r.Input)
	if r.IsPlan {
		heading, body = fmt.Sprintf("**%s asks to carry out its plan.**", persona), r.Input
	}
	last := Prompt{Text: heading + "\n\n" + body, Buttons: []Button{button("Allow", Reply{Verdict: Allow}), button("Deny", Reply{Verdict: Deny})}}
	if len(body) > maxShown || r.IsPlan && body != "" {
		cards, last.Text = append(cards, Prompt{Text: last.Text}), heading+" See above."
	}
	if r.Partial {
		last.Text, last.Buttons = last.Text+" It is too long to be shown whole, so it can be allowed only at the pane.", last.Buttons[1:]
	} else if r.Rule != "" {
		last.Text += fmt.Sprintf("\n\n\"Always\" allows %s from now on.", code(r.Rule))
		last.Buttons = append(last.Buttons, button("Always for "+persona, Reply{Verdict: Always}))
	}
	last.Text += fmt.Sprintf("\n\nTo give a reason, write `!deny %s` and why.", r.ID)
	return append(cards, last)
}

// Outcome is the line that takes the buttons' place.
func (d Decision) Outcome() string {
	switch d.Verdict {
	case Allow:
		if len(d.Answers) > 0 {
			return fmt.Sprintf("Answered by %s: %s", d.By, cut(strings.Join(d.Answers, "; "), maxShown/8))
		}
		return "Allowed by " + d.By + "."
	case Always:
		return "Allowed by " + d.By + ", from now on."
	case Deny:
		return "Denied by " + d.By + "."
	case TimedOut:
		return "Denied, as " + d.Reason + "."
	default:
		return "No longer open: " + d.Reason + "."
	}
}

// Fence shows text as it is, with anything that would be invisible written out.
func Fence(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + visible(text) + "\n" + fence
}

func code(text string) string {
	mark := "`"
	for strings.Contains(text, mark) {
		mark += "`"
	}
	return mark + " " + visible(text) + " " + mark
}

func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func cut(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
