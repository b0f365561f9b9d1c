// Package approval defines what an agent asks a person, and what that person decides.
package approval

import (
	"fmt"
	"strconv"
	"strings"
)

// Request is something that an agent asks a person for: permission to use a tool, approval of a plan, or a choice.
// It waits in the spool and in the store, so fields are only added.
type Request struct {
	ID    string `json:"id"`
	Tool  string `json:"tool"`
	Input string `json:"input"`
	// Partial is true if Input was cut short. Such a request can be allowed only at the pane.
	Partial bool `json:"partial,omitempty"`
	// Unconfined is true for a command that is to run outside the agent's sandbox. No rule covers it.
	Unconfined bool `json:"unconfined,omitempty"`
	// Display is nil for a tool whose input is shown as it is.
	Display *Display `json:"display,omitempty"`
	// Rule is what "always" would allow from now on. It is empty if no narrow rule fits.
	Rule string `json:"rule,omitempty"`
	// WiderRule is a prefix or a whole tool that the agent suggests allowing, if it does.
	WiderRule string     `json:"wider_rule,omitempty"`
	IsPlan    bool       `json:"is_plan,omitempty"` // Input is the plan
	Questions []Question `json:"questions,omitempty"`
}

// IsQuestion reports whether the request wants answers, and not a permission.
func (r Request) IsQuestion() bool { return len(r.Questions) > 0 }

// Question is a multiple-choice question that the model asks.
type Question struct {
	Text    string   `json:"text"`
	Options []Option `json:"options"`
	Several bool     `json:"several,omitempty"`
}

// Option is an answer that the model proposes.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Verdict is how a request ended.
type Verdict string

// The verdicts. Gone means that the request ended without Pantheon: it was answered at the pane, or its turn ended.
const (
	Open     Verdict = ""
	Allow    Verdict = "allow"
	Always   Verdict = "always"
	Deny     Verdict = "deny"
	TimedOut Verdict = "timed_out"
	Gone     Verdict = "gone"
)

// Decision is a verdict, or the answers so far.
type Decision struct {
	Verdict Verdict  `json:"verdict,omitempty"`
	By      string   `json:"by,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Answers []string `json:"answers,omitempty"` // by question
	// Sources has, for each answer that was a chat message, that message's key. It is indexed like Answers.
	Sources []string `json:"sources,omitempty"`
	// Wider is true if Always is for the request's WiderRule.
	Wider bool `json:"wider,omitempty"`
}

// StillOpen tells a person that their answer was not the last one needed.
const StillOpen = "Noted. Another of its questions is still open."

// HasAnswer reports whether a question, counted from 1, has been answered.
func (d Decision) HasAnswer(question int) bool {
	return question >= 1 && question <= len(d.Answers) && d.Answers[question-1] != ""
}

// Unanswered counts the request's questions that have no answer yet.
func (d Decision) Unanswered(request Request) int {
	count := 0
	for q := range request.Questions {
		if !d.HasAnswer(q + 1) {
			count++
		}
	}
	return count
}

// State holds the settings and decisions that a persona's hooks consult.
type State struct {
	// Off leaves each request to the pane, and to the agent's own channel.
	Off bool `json:"off,omitempty"`
	// NoKeys refuses a command that types into a pane.
	NoKeys    bool                `json:"no_keys,omitempty"`
	Always    []string            `json:"always,omitempty"`
	Decisions map[string]Decision `json:"decisions,omitempty"` // by request
}

// Reply is what a person does about a request: a verdict, an option, or answers in their own words.
type Reply struct {
	Request string   `json:"request"`
	Verdict Verdict  `json:"verdict,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Answers []string `json:"answers,omitempty"` // to the questions that are still open
	// Question and Option count from 1. Without an option, the one answer is to that question.
	Question int `json:"question,omitempty"`
	Option   int `json:"option,omitempty"`
	// Wider is true if Always is for the request's WiderRule.
	Wider bool `json:"wider,omitempty"`
	// Source is the key of the chat message whose words are the answer to Question, if there is one.
	Source string `json:"source,omitempty"`
}

const widerMark = ":wider"

// Value encodes the reply as the value of a button.
func (r Reply) Value() string {
	value := fmt.Sprintf("%s:%s:%d:%d", r.Request, r.Verdict, r.Question, r.Option)
	if r.Wider {
		value += widerMark
	}
	return value
}

// ParseValue reads what Value wrote.
func ParseValue(value string) (Reply, bool) {
	value, wider := strings.CutSuffix(value, widerMark)
	parts := strings.Split(value, ":")
	if len(parts) != len(strings.Split(Reply{}.Value(), ":")) {
		return Reply{}, false
	}
	question, _ := strconv.Atoi(parts[2]) // 0 is none
	option, _ := strconv.Atoi(parts[3])
	return Reply{Request: parts[0], Verdict: Verdict(parts[1]), Question: question, Option: option, Wider: wider}, true
}

// Apply returns the decision after a reply, or an error if the reply does not fit the request. A question keeps its first answer.
func (r Request) Apply(current Decision, reply Reply, by string) (Decision, error) {
	next := Decision{Verdict: reply.Verdict, By: by, Reason: reply.Reason, Wider: reply.Wider}
	switch {
	case reply.Verdict == Deny:
		return next, nil
	case r.IsQuestion():
		return r.answer(current, reply, by)
	case r.Partial:
		return current, fmt.Errorf("request %s is too long to be shown whole, so it can be allowed only at the pane", r.ID)
	case reply.Wider && r.WiderRule == "":
		return current, fmt.Errorf("the agent suggests no wider rule for request %s", r.ID)
	case reply.Verdict == Always && r.RuleSavedBy(next) == "":
		return current, fmt.Errorf("no narrow rule fits request %s, so it can be allowed only this once", r.ID)
	case reply.Verdict != Allow && reply.Verdict != Always || len(reply.Answers) > 0:
		return current, fmt.Errorf("request %s is no question: approve it or deny it", r.ID)
	}
	return next, nil
}

// answerToOne returns the option or the words that a reply gives to the question that it names, or "".
func (r Request) answerToOne(reply Reply) string {
	if reply.Question < 1 || reply.Question > len(r.Questions) {
		return ""
	}
	options := r.Questions[reply.Question-1].Options
	if reply.Option > 0 && reply.Option <= len(options) {
		return options[reply.Option-1].Label
	}
	return strings.TrimSpace(strings.Join(reply.Answers, " "))
}

// answer adds a reply to the answers so far. The verdict stays Open until every question has an answer.
func (r Request) answer(current Decision, reply Reply, by string) (Decision, error) {
	next := Decision{By: by, Answers: make([]string, len(r.Questions)), Sources: current.Sources}
	copy(next.Answers, current.Answers)
	switch one := r.answerToOne(reply); {
	case one != "" && current.HasAnswer(reply.Question):
		return current, fmt.Errorf("that question has its answer already: %s", current.Answers[reply.Question-1])
	case one != "":
		next.Answers[reply.Question-1] = one
		if reply.Source != "" {
			next.Sources = make([]string, len(r.Questions))
			copy(next.Sources, current.Sources)
			next.Sources[reply.Question-1] = reply.Source
		}
	case len(reply.Answers) == 0:
		return current, fmt.Errorf("request %s is a question, and needs an answer", r.ID)
	case len(reply.Answers) > current.Unanswered(r):
		return current, fmt.Errorf("request %s has fewer questions than that", r.ID)
	default:
		fillGaps(next.Answers, reply.Answers)
	}
	if next.Unanswered(r) == 0 {
		next.Verdict = Allow
	}
	return next, nil
}

// fillGaps copies the given answers, in order, into the empty elements of answers.
func fillGaps(answers, given []string) {
	for i := range answers {
		if answers[i] == "" && len(given) > 0 {
			answers[i] = strings.TrimSpace(given[0])
			given = given[1:]
		}
	}
}
