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
	Tokens   struct{ Cached, Output, Thoughts, Total int }
	Set      struct{ Messages json.RawMessage } `json:"$set"`
}

// Spending returns a reply's usage. Gemini writes a reply again with each of its tool calls, and has the cached tokens within the input.
func (e entry) Spending() agent.Usage {
	output := e.Tokens.Output + e.Tokens.Thoughts
	tokens := agent.Tokens{Input: max(e.Tokens.Total-output-e.Tokens.Cached, 0), Output: output, CacheRead: e.Tokens.Cached}
	return agent.Usage{Reply: e.ID, At: e.At, Tokens: tokens, Window: window}
}

// OpensTurn always returns "", because Gemini's turns have no ids.
func (entry) OpensTurn() string { return "" }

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
		isBeforeTurn := e.Type != "" && e.At.Before(turn.BeganAt)
		if isPrompt || isBeforeTurn {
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

// readEnding adds to a stop event what only the transcript shows: an error, an Esc, a compression, and which text was the last.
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
			// After an error Gemini only writes the history again, so a summary that follows the ending does not count.
			if decided {
				event.Compacted = true
			}
		case e.Type == "user":
			decided = true
			beforePrompt = !bytes.Contains(e.Content, []byte(`"functionResponse"`))
		case decided:
			continue
		case e.Type == "error" || e.Type == "info" && strings.Contains(text, "context window limit"):
			event.Kind = agent.Faulted
			event.Text = text
			event.Fault = faultOf(text)
			decided = true
		case e.Type == "info" && strings.HasPrefix(text, "Request cancelled"):
			event.Kind = agent.CallsEnded // the idle screen then ends the turn
			event.Text = ""
			decided = true
		case e.Type == "gemini":
			decided = true
			if strings.TrimSpace(text) != "" {
				event.Text = text
			}
		}
	}
	if !decided && event.Text == "" {
		event.Kind = agent.Faulted
		event.Text = "it gave no text, and its transcript does not say why"
	}
}

// compressionFailure returns the error of a /compress that has just failed. It reads the transcript, because no hook reports that error.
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
