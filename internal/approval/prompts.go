package approval

import (
	"fmt"
	"strings"
	"unicode"
)

// maxShown is short enough that a post with buttons is never split into parts.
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
func (r Request) Prompts(persona string) []Prompt {
	if len(r.Questions) > 0 {
		return r.questionPrompts(persona)
	}
	return r.permissionPrompts(persona)
}

func (r Request) button(label string, reply Reply) Button {
	reply.Request = r.ID
	return Button{truncate(label, 60), reply.Value()}
}

// questionPrompts returns one post for each question, with a button for each option.
func (r Request) questionPrompts(persona string) []Prompt {
	var prompts []Prompt
	for q, question := range r.Questions {
		prompt := Prompt{Text: fmt.Sprintf("**%s asks:** %s\n", persona, truncate(question.Text, maxShown/2))}
		for o, option := range question.Options {
			prompt.Text += "\n- " + truncate(strings.TrimSuffix(option.Label+": "+option.Description, ": "), maxShown/8)
			prompt.Buttons = append(prompt.Buttons, r.button(option.Label, Reply{Question: q + 1, Option: o + 1}))
		}
		other := "something else"
		if question.Several {
			other = "several, or something else"
		}
		prompt.Text += fmt.Sprintf("\n\nFor %s, write `!answer %s` and your words.", other, r.ID)
		prompts = append(prompts, prompt)
	}
	return prompts
}

// permissionPrompts returns the posts that ask for permission to use a tool or to carry out a plan.
func (r Request) permissionPrompts(persona string) []Prompt {
	heading := fmt.Sprintf("**%s asks to use %s.**", persona, inlineCode(r.Tool))
	body := Fence(r.Input)
	if r.IsPlan {
		heading = fmt.Sprintf("**%s asks to carry out its plan.**", persona)
		body = r.Input
	}
	last := Prompt{
		Text:    heading + "\n\n" + body,
		Buttons: []Button{r.button("Allow", Reply{Verdict: Allow}), r.button("Deny", Reply{Verdict: Deny})},
	}
	var prompts []Prompt
	if len(body) > maxShown || r.IsPlan && body != "" {
		prompts = append(prompts, Prompt{Text: last.Text})
		last.Text = heading + " See above."
	}
	if r.Partial {
		last.Text += " It is too long to be shown whole, so it can be allowed only at the pane."
		last.Buttons = last.Buttons[1:] // only Deny is left
	} else if r.Rule != "" {
		last.Text += fmt.Sprintf("\n\n\"Always\" allows %s from now on.", inlineCode(r.Rule))
		last.Buttons = append(last.Buttons, r.button("Always for "+persona, Reply{Verdict: Always}))
	}
	last.Text += fmt.Sprintf("\n\nTo give a reason, write `!deny %s` and why.", r.ID)
	return append(prompts, last)
}

// Outcome returns the line that replaces the buttons once the request is decided.
func (d Decision) Outcome() string {
	switch d.Verdict {
	case Allow:
		if len(d.Answers) > 0 {
			return fmt.Sprintf("Answered by %s: %s", d.By, truncate(strings.Join(d.Answers, "; "), maxShown/8))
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

// Fence puts text in a Markdown code block, and writes any invisible character as an escape.
func Fence(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + visible(text) + "\n" + fence
}

func inlineCode(text string) string {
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

func truncate(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
