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
	// Rule is what "always" would allow from now on. It is empty if no narrow rule fits.
	Rule      string     `json:"rule,omitempty"`
	IsPlan    bool       `json:"is_plan,omitempty"` // Input is the plan
	Questions []Question `json:"questions,omitempty"`
}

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
	// Question and Option count from 1.
	Question int `json:"question,omitempty"`
	Option   int `json:"option,omitempty"`
}

// Value encodes the reply as the value of a button.
func (r Reply) Value() string {
	return fmt.Sprintf("%s:%s:%d:%d", r.Request, r.Verdict, r.Question, r.Option)
}

// ParseValue reads what Value wrote.
func ParseValue(value string) (Reply, bool) {
	parts := strings.Split(value, ":")
	if len(parts) != len(strings.Split(Reply{}.Value(), ":")) {
		return Reply{}, false
	}
	question, _ := strconv.Atoi(parts[2]) // 0 is none
	option, _ := strconv.Atoi(parts[3])
	return Reply{Request: parts[0], Verdict: Verdict(parts[1]), Question: question, Option: option}, true
}

// Apply returns the decision after a reply, or why the reply does not fit. A question keeps its first answer.
func (r Request) Apply(current Decision, reply Reply, by string) (Decision, error) {
	next := Decision{Verdict: reply.Verdict, By: by, Reason: reply.Reason}
	switch {
	case reply.Verdict == Deny:
		return next, nil
	case len(r.Questions) > 0:
		return r.answer(current, reply, by)
	case r.Partial:
		return current, fmt.Errorf("request %s is too long to be shown whole, so it can be allowed only at the pane", r.ID)
	case reply.Verdict == Always && r.Rule == "":
		return current, fmt.Errorf("no narrow rule fits request %s, so it can be allowed only this once", r.ID)
	case reply.Verdict != Allow && reply.Verdict != Always || len(reply.Answers) > 0:
		return current, fmt.Errorf("request %s is no question: approve it or deny it", r.ID)
	}
	return next, nil
}

// picksOption reports whether the reply names an existing option of an existing question.
func (r Request) picksOption(reply Reply) bool {
	if reply.Question < 1 || reply.Question > len(r.Questions) {
		return false
	}
	return reply.Option > 0 && reply.Option <= len(r.Questions[reply.Question-1].Options)
}

// answer adds a reply to the answers so far. The verdict stays Open until every question has an answer.
func (r Request) answer(current Decision, reply Reply, by string) (Decision, error) {
	next := Decision{By: by, Answers: make([]string, len(r.Questions))}
	copy(next.Answers, current.Answers)
	if r.picksOption(reply) {
		q := reply.Question - 1
		if next.Answers[q] != "" {
			return current, fmt.Errorf("that question has its answer already: %s", next.Answers[q])
		}
		next.Answers[q] = r.Questions[q].Options[reply.Option-1].Label
	} else if len(reply.Answers) == 0 {
		return current, fmt.Errorf("request %s is a question, and needs an answer", r.ID)
	}
	given := reply.Answers
	next.Verdict = Allow
	for i := range next.Answers {
		if next.Answers[i] == "" && len(given) > 0 {
			next.Answers[i] = strings.TrimSpace(given[0])
			given = given[1:]
		}
		if next.Answers[i] == "" {
			next.Verdict = Open
		}
	}
	if len(given) > 0 {
		return current, fmt.Errorf("request %s has fewer questions than that", r.ID)
	}
	return next, nil
}
