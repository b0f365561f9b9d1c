package approval

import "strings"

// Display is a tool's input as a person reads it. It leaves out nothing that the tool acts on.
type Display struct {
	// Action continues "The persona asks to", and Target is the file that the action is on, if there is one.
	Action string `json:"action"`
	Target string `json:"target,omitempty"`
	// Claim is the model's own description of the call. Nothing has checked that it is true.
	Claim  string  `json:"claim,omitempty"`
	Blocks []Block `json:"blocks"`
}

// Block is a part of the input that is shown verbatim. Its caption is in Pantheon's words.
type Block struct {
	Caption string `json:"caption,omitempty"`
	Text    string `json:"text"`
	IsDiff  bool   `json:"is_diff,omitempty"`
}

// Shown returns the request's display. For a request without one, that is the tool's name and its raw input.
func (r Request) Shown() Display {
	if r.Display != nil {
		return *r.Display
	}
	return Display{Action: "use", Target: r.Tool, Blocks: []Block{{Text: r.Input}}}
}

// Summary says in a few words what the persona wants. It follows the persona's name, and quotes none of the input.
func (r Request) Summary() string {
	switch {
	case r.IsQuestion():
		return "has a question"
	case r.IsPlan:
		return "asks to carry out its plan"
	}
	return "asks to use " + r.Tool
}

func (d Display) heading(persona string) string {
	if d.Target == "" {
		return "**" + persona + " asks to " + d.Action + ".**"
	}
	return "**" + persona + " asks to " + d.Action + "** " + inlineCode(d.Target)
}

func (d Display) body() string {
	var paragraphs []string
	if d.Claim != "" {
		paragraphs = append(paragraphs, "In its words: "+prose(truncate(d.Claim, maxShown/4)))
	}
	for _, block := range d.Blocks {
		if block.Caption != "" {
			paragraphs = append(paragraphs, block.Caption)
		}
		language := ""
		if block.IsDiff {
			language = "diff"
		}
		paragraphs = append(paragraphs, fenceAs(language, block.Text))
	}
	return strings.Join(paragraphs, "\n\n")
}

// Redact passes every text that the model wrote through redact. It withdraws a rule that would store a secret.
func (r *Request) Redact(redact func(string) string) {
	r.Input = redact(r.Input)
	if redact(r.Rule) != r.Rule {
		r.Rule = ""
	}
	if redact(r.WiderRule) != r.WiderRule {
		r.WiderRule = ""
	}
	for q, question := range r.Questions {
		r.Questions[q].Text = redact(question.Text)
		for o, option := range question.Options {
			question.Options[o] = Option{Label: redact(option.Label), Description: redact(option.Description)}
		}
	}
	if display := r.Display; display != nil {
		display.Target = redact(display.Target)
		display.Claim = redact(display.Claim)
		for i, block := range display.Blocks {
			display.Blocks[i].Text = redact(block.Text)
		}
	}
}
