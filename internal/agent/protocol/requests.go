package protocol

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"pantheon/internal/approval"
)

const (
	// maxInput bounds what is shown of an input. One that is longer is answered only at the pane.
	maxInput = 20_000
	maxRule  = 300
)

// toolInput has the input fields of the tools that Pantheon knows.
type toolInput struct {
	Command    string `json:"command"`
	Unconfined bool   `json:"dangerouslyDisableSandbox"`
	File       string `json:"file_path"`
	URL        string `json:"url"`
	Plan       string `json:"plan"`
	Questions  []struct {
		Question string            `json:"question"`
		Options  []approval.Option `json:"options"`
		Several  bool              `json:"multiSelect"`
	} `json:"questions"`
}

// Request returns the approval request that asks an owner about the call.
func (p Call) Request() *approval.Request {
	var input toolInput
	_ = json.Unmarshal(p.Input, &input) // another tool's input may have these names with other types
	var whole bytes.Buffer
	_ = json.Indent(&whole, p.Input, "", "  ") // it was read as JSON
	request := &approval.Request{Tool: p.Tool, Input: whole.String()}
	request.Unconfined = p.Tool == approval.ShellTool && input.Unconfined
	switch address, _ := url.Parse(input.URL); {
	case p.Tool == "ExitPlanMode":
		request.IsPlan = true
		request.Input = input.Plan
	case p.Tool == "AskUserQuestion":
		for _, q := range input.Questions {
			request.Questions = append(request.Questions, approval.Question{Text: q.Question, Options: q.Options, Several: q.Several})
		}
	case p.Tool == approval.ShellTool && !input.Unconfined:
		request.Input = input.Command
		request.Rule = "Bash(" + input.Command + ")"
	case strings.HasPrefix(p.Tool, "mcp__"), p.Tool == "WebSearch":
		request.Rule = p.Tool
	case p.Tool == "WebFetch" && address != nil && address.Host != "":
		request.Rule = "WebFetch(domain:" + address.Host + ")"
	case input.File != "":
		request.Rule = fmt.Sprintf("%s(%s)", p.Tool, input.File)
	}
	if !canBeShown(request.Rule) {
		request.Rule = ""
	}
	if len(request.Input) > maxInput {
		request.Input = strings.ToValidUTF8(request.Input[:maxInput], "") + " …"
		request.Partial = true
		return request
	}
	request.Display = p.display()
	return request
}

// canBeShown reports whether a rule fits in full beside its button.
func canBeShown(rule string) bool { return len(rule) <= maxRule && !strings.ContainsAny(rule, "\r\n") }

// AnswerRequest returns what the hook prints for a decision. For a question or a plan it
// hands the tool's input back, because Claude Code does not take those as answered otherwise.
func AnswerRequest(data []byte, decision approval.Decision) []byte {
	var p Call
	_ = json.Unmarshal(data, &p) // ParseHook has read it
	var answer struct {
		Specific struct {
			Hook     string `json:"hookEventName"`
			Decision struct {
				Behavior string                      `json:"behavior"`
				Message  string                      `json:"message,omitempty"`
				Input    *map[string]json.RawMessage `json:"updatedInput,omitempty"`
			} `json:"decision"`
		} `json:"hookSpecificOutput"`
	}
	answer.Specific.Hook = "PermissionRequest"
	result := &answer.Specific.Decision
	request := p.Request()
	switch decision.Verdict {
	case approval.Allow, approval.Always:
		result.Behavior = "allow"
		if request.IsPlan || request.IsQuestion() {
			input := map[string]json.RawMessage{}
			answers := map[string]string{}
			_ = json.Unmarshal(p.Input, &input) // as above
			for i, text := range decision.Answers {
				answers[request.Questions[i].Text] = text
				input["answers"], _ = json.Marshal(answers)
			}
			result.Input = &input
		}
	case approval.Deny:
		result.Behavior = "deny"
		result.Message = fmt.Sprintf("%s denied this: %s", decision.By, cmp.Or(decision.Reason, "no reason was given."))
	case approval.TimedOut:
		result.Behavior = "deny"
		result.Message = "This is denied, as " + decision.Reason + ". Do not ask again now; say in your reply what is left undone."
	default:
		return nil
	}
	text, _ := json.Marshal(answer) // it holds only JSON and strings
	return text
}
