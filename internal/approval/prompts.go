package approval

import (
	"fmt"
	"strings"
)

// maxShown is short enough that a post with buttons is never split into parts.
const maxShown = 2000

// Prompt is a post in Markdown, with its buttons.
type Prompt struct {
	Text    string
	Buttons []Button
}

// Button is a button under a post. Its Value is a Reply, as encoded by Reply.Value.
type Button struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Prompts returns the posts that present a request to a person. A long input is shown whole, in a post before the one with the buttons.
func (r Request) Prompts(persona string) []Prompt {
	if r.IsQuestion() {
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
		if question.Several {
			prompt.Text += "\n\nPress a button for one, or reply in words for several."
		} else {
			prompt.Text += "\n\nPress a button, or reply in your own words."
		}
		prompts = append(prompts, prompt)
	}
	return prompts
}

// permissionPrompts returns the posts that ask for permission to use a tool or to carry out a plan.
func (r Request) permissionPrompts(persona string) []Prompt {
	heading := r.Shown().heading(persona)
	body := r.Shown().body()
	if r.IsPlan {
		heading = fmt.Sprintf("**%s asks to carry out its plan.**", persona)
		body = r.Input
	}
	last := Prompt{
		Text:    heading + "\n\n" + body,
		Buttons: []Button{r.button("Allow", Reply{Verdict: Allow}), r.button("Deny", Reply{Verdict: Deny})},
	}
	var prompts []Prompt
	if len(last.Text) > maxShown || r.IsPlan && body != "" {
		prompts = append(prompts, Prompt{Text: last.Text})
		last.Text = fmt.Sprintf("**%s %s.** See above.", persona, prose(r.Summary()))
	}
	if r.Partial {
		last.Text += " It is too long to be shown whole, so it can be allowed only at the pane."
		last.Buttons = last.Buttons[1:] // only Deny is left
		return append(prompts, last)
	}
	if r.Rule != "" {
		scope := inlineCode(r.Rule)
		if r.Rule == r.Tool {
			scope = "any use of " + scope
		}
		last.Text += fmt.Sprintf("\n\n\"Always\" allows %s from now on.", scope)
		last.Buttons = append(last.Buttons, r.button("Always for "+persona, Reply{Verdict: Always}))
	}
	if r.WiderRule != "" {
		label, scope := describeWiderRule(r.WiderRule)
		last.Text += fmt.Sprintf("\n\n\"%s\" allows %s from now on.", label, scope)
		last.Buttons = append(last.Buttons, r.button(label, Reply{Verdict: Always, Wider: true}))
	}
	return append(prompts, last)
}

// describeWiderRule returns the label of a wider rule's button, and in full what the rule allows.
func describeWiderRule(rule string) (label, scope string) {
	if prefix := prefixOf(rule); len(prefix) > 0 {
		return "Always with this prefix", "any single command that begins with " + inlineCode(strings.Join(prefix, " "))
	}
	return "Always for this tool", "any use of " + inlineCode(rule)
}

// Outcome returns the line that replaces the buttons once the request is decided.
func (r Request) Outcome(d Decision) string {
	switch d.Verdict {
	case Allow:
		if len(d.Answers) > 0 {
			return fmt.Sprintf("Answered by %s: %s", d.By, prose(truncate(strings.Join(d.Answers, "; "), maxShown/8)))
		}
		return "Allowed by " + d.By + "."
	case Always:
		return "Allowed by " + d.By + ", from now on: " + inlineCode(r.RuleSavedBy(d))
	case Deny:
		if r.IsQuestion() {
			return "Declined by " + d.By + "."
		}
		return "Denied by " + d.By + "."
	case TimedOut:
		if r.IsQuestion() {
			return "Closed, as " + d.Reason + "."
		}
		return "Denied, as " + d.Reason + "."
	default:
		return "No longer open: " + d.Reason + "."
	}
}
