package gemini

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
)

const (
	noText = "[no response text]"
	// summaryReply follows the summary in a compressed history.
	summaryReply = "Got it. Thanks for the additional context!"
	// nudge begins the prompt with which Gemini has the model go on after a tool call that no text followed.
	nudge  = "[System: "
	window = 1 << 20
)

var httpStatus = regexp.MustCompile(`code\\*":\s*(\d{3})`)

// entry is a line of the transcript: a message, or a change that may replace them all.
type entry struct {
	ID, Type string
	At       time.Time `json:"timestamp"`
	Content  json.RawMessage
	Calls    json.RawMessage `json:"toolCalls"`
	Tokens   struct{ Total int }
	Set      struct{ Messages json.RawMessage } `json:"$set"`
}

// Spending is that of a reply, which is written again with each of its calls.
func (e entry) Spending() (agent.Usage, string) {
	return agent.Usage{At: e.At, Tokens: e.Tokens.Total, Window: window}, e.ID
}

// Usage reads the replies' counts of tokens.
func (Agent) Usage(path string, from agent.Bookmark) ([]agent.Usage, agent.Bookmark) {
	return transcript.Spent[entry](path, from)
}

// ReadTurn goes back to the latest prompt. A response is written again with each of its calls, and its last copy counts.
func (Agent) ReadTurn(turn agent.Turn) agent.TurnText {
	var responses []transcript.Response
	seen := map[string]bool{}
	for e := range transcript.Backward[entry](turn.Transcript) {
		isPrompt := e.Type == "user" && !bytes.Contains(e.Content, []byte(`"functionResponse"`))
		if isPrompt || e.Type != "" && e.At.Before(turn.BeganAt) {
			break
		}
		if e.Type != "gemini" || seen[e.ID] {
			continue
		}
		seen[e.ID] = true
		var text string
		_ = json.Unmarshal(e.Content, &text) // a response without text has a list
		responses = append(responses, transcript.Response{Blocks: []string{text}, CallsTool: e.Calls != nil})
	}
	return agent.TurnText{Written: transcript.Passages(responses)}
}

// readEnding finds what the hook does not tell: an error, an Esc, a compression, and which text was the last.
func readEnding(event *agent.Event, p payload) {
	event.Text = strings.TrimSuffix(p.AllText, noText)
	decided, beforePrompt := false, false
	for e := range transcript.Backward[entry](p.Transcript) {
		var text string
		_ = json.Unmarshal(e.Content, &text) // a prompt's or a result's is a list
		switch {
		case beforePrompt && e.Type != "" && e.Type != "info":
			return
		case bytes.Contains(e.Set.Messages, []byte(summaryReply)):
			event.Compacted = event.Compacted || decided // what follows an error only writes the history again
		case e.Type == "user":
			decided, beforePrompt = true, !bytes.Contains(e.Content, []byte(`"functionResponse"`))
		case decided:
		case e.Type == "error" || e.Type == "info" && strings.Contains(text, "context window limit"):
			event.Kind, event.Text, event.Fault, decided = agent.Faulted, text, faultOf(text), true
		case e.Type == "info" && strings.HasPrefix(text, "Request cancelled"):
			event.Kind, event.Text, decided = agent.CallsEnded, "", true // the idle screen then ends the turn
		case e.Type == "gemini":
			if decided = true; strings.TrimSpace(text) != "" {
				event.Text = text
			}
		}
	}
	if !decided && event.Text == "" {
		event.Kind, event.Text = agent.Faulted, "it gave no text, and its transcript does not say why"
	}
}

// compressionFailure returns the error of a /compress that has just failed. No hook tells of one.
func compressionFailure(path string) agent.Failure {
	for e := range transcript.Backward[entry](path) {
		var text string
		_ = json.Unmarshal(e.Content, &text) // a prompt's or a result's is a list
		if e.Type == "error" && strings.HasPrefix(text, "Failed to compress") {
			return agent.Failure{Text: text, Fault: faultOf(text)}
		}
		if e.Type != "" && e.Type != "info" {
			break
		}
	}
	return agent.Failure{}
}

func faultOf(text string) agent.Fault {
	lower := strings.ToLower(text)
	switch match := httpStatus.FindStringSubmatch(text); {
	case strings.Contains(lower, "context window limit") || strings.Contains(lower, "exceeds the maximum number of tokens"):
		return agent.ContextFull
	case strings.Contains(lower, "api key not valid"):
		return agent.LoggedOut
	case strings.Contains(lower, "quota"):
		return agent.UsageLimit
	case match != nil:
		status, _ := strconv.Atoi(match[1]) // they are digits
		return agent.FaultOfStatus(status)
	case strings.Contains(lower, "fetch failed"):
		return agent.Overload
	}
	return ""
}
