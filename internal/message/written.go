package message

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Earlier text of more characters than this, or of this many lines, is an answer and not narration.
	longText    = 300
	answerLines = 3
	// shortNarration takes the place of longText where there is no final text to compare with.
	shortNarration = 160

	passageBreak  = "\n\n"
	noTextReason  = "the turn ended without any text"
	silenceReason = "the persona chose not to reply (" + Silence + ")"
)

// Passage is the text of one response of the model.
type Passage struct {
	Text string `json:"text"`
	// Earlier is true if the model wrote it ahead of a tool call. Otherwise it is final text, written to end the work.
	Earlier bool `json:"earlier,omitempty"`
	// InAnswer is true if it is part of the answer whatever the final text is.
	InAnswer bool `json:"in_answer,omitempty"`
}

// Written is all that the model wrote in a turn, in order.
type Written []Passage

// Final returns the text of a turn in which the model wrote only this final text.
func Final(text string) Written {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return Written{{Text: text}}
}

// ForRetry returns the text of a try that was cut off, as earlier text of the next try.
func (w Written) ForRetry() Written {
	earlier := slices.Clone(w)
	for i, passage := range w {
		earlier[i] = Passage{Text: passage.Text, Earlier: true, InAnswer: passage.exceeds(shortNarration)}
	}
	return earlier
}

// Then returns w followed by those passages of more that w does not have.
func (w Written) Then(more Written) Written {
	all := slices.Clone(w)
	for _, passage := range more {
		if !slices.Contains(w, passage) {
			all = append(all, passage)
		}
	}
	return all
}

// Answer is the outcome of a turn that ran to its end.
// The model believes that all its text is shown, so it may write the answer, save a file and end with "Saved."
// When in doubt the earlier text is delivered: a line too many costs less than a lost answer.
func (w Written) Answer() Outcome {
	if len(w) == 0 {
		return Outcome{State: Answered, Reason: noTextReason, Blank: true}
	}
	final := w.join(func(passage Passage) bool { return !passage.Earlier })
	outcome := Outcome{State: Answered}
	narrationLimit := min(utf8.RuneCountInString(final), longText)
	if final == "" {
		outcome.Reason = w.reasonForSilence()
		outcome.EndedWithSilence = outcome.Reason != ""
	}
	if outcome.EndedWithSilence {
		narrationLimit = shortNarration
	}
	whole := w.join(func(passage Passage) bool { return passage.exceeds(narrationLimit) })
	if whole != "" {
		outcome.Reason = ""
	}
	return outcome.withText(final, whole, w.everything())
}

// CutOff adds to the outcome of a turn that failed or was stopped whatever the model had written of its answer.
func (w Written) CutOff(outcome Outcome) Outcome {
	whole := w.join(func(passage Passage) bool { return passage.exceeds(shortNarration) })
	return outcome.withText("", whole, w.everything())
}

// exceeds reports whether the passage is more than narration, which is short and comes ahead of a tool call.
func (p Passage) exceeds(narrationLimit int) bool {
	lines := strings.FieldsFunc(p.Text, func(char rune) bool { return char == '\n' })
	return !p.Earlier || p.InAnswer || utf8.RuneCountInString(p.Text) > narrationLimit || len(lines) >= answerLines
}

// join returns the chosen passages, without any that only asks for silence. Of a repeated passage it keeps the last.
func (w Written) join(chosen func(Passage) bool) string {
	var texts []string
	seen := map[string]bool{}
	for _, passage := range slices.Backward(w) {
		text, _ := withoutSilence(passage.Text)
		if text != "" && chosen(passage) && !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	slices.Reverse(texts)
	return strings.Join(texts, passageBreak)
}

// reasonForSilence returns "" unless the last passage asks for silence.
func (w Written) reasonForSilence() string {
	_, reason := withoutSilence(w[len(w)-1].Text)
	return reason
}

func (w Written) everything() string {
	var texts []string
	for _, passage := range w {
		texts = append(texts, passage.Text)
	}
	return strings.Join(texts, passageBreak)
}
