package codex

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
)

// entry is a line of the transcript, which Codex calls a rollout.
type entry struct {
	At      time.Time `json:"timestamp"`
	Payload struct {
		Type    string
		Turn    string `json:"turn_id"`
		Role    string
		Content []struct{ Text string }
		Error   *struct {
			Message string
			Info    json.RawMessage `json:"codex_error_info"`
		}
		Info struct {
			Total  tokens `json:"total_token_usage"`
			Last   tokens `json:"last_token_usage"`
			Window int    `json:"model_context_window"`
		}
	}
}

// tokens is Codex's count. Input includes the cached tokens, and Output includes the reasoning tokens.
type tokens struct {
	Input  int `json:"input_tokens"`
	Cached int `json:"cached_input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

// Spending returns a reply's usage. The running total serves as the reply's id, because a count may be written twice.
func (e entry) Spending() agent.Usage {
	info := e.Payload.Info
	return agent.Usage{
		Reply:  strconv.Itoa(info.Total.Total),
		At:     e.At,
		Tokens: agent.Tokens{Input: info.Last.Input - info.Last.Cached, Output: info.Last.Output, CacheRead: info.Last.Cached},
		Window: info.Window,
	}
}

func (e entry) OpensTurn() string {
	if e.Payload.Type != "task_started" {
		return ""
	}
	return e.Payload.Turn
}

// Usage reads the counts of tokens. It adds the rollout's name to each id, since a running total is unique only there.
func (Agent) Usage(path string, from agent.Bookmark) ([]agent.Usage, agent.Bookmark) {
	replies, next := transcript.Spent[entry](path, from)
	rollout := agent.Digest(filepath.Base(path))
	for i := range replies {
		replies[i].Reply += " " + rollout
	}
	return replies, next
}

// ReadTurn goes back to the start of the latest turn. The rollout does not group its items by response,
// so a response is taken to begin after each tool's output and each prompt.
func (Agent) ReadTurn(turn agent.Turn) agent.TurnText {
	responses := []transcript.Response{{}}
	for e := range transcript.Backward[entry](turn.Transcript) {
		response := &responses[len(responses)-1]
		switch item := e.Payload; {
		case item.Type == "task_started" && item.Turn == turn.ID:
			return agent.TurnText{Written: transcript.Passages(responses)}
		case item.Type == "task_started":
			return agent.TurnText{}
		case item.Type == "message" && item.Role == "assistant":
			for _, block := range slices.Backward(item.Content) {
				response.Blocks = append(response.Blocks, block.Text)
			}
		case strings.HasSuffix(item.Type, "_call"):
			responses = append(responses, transcript.Response{CallsTool: true})
		case item.Type == "message" || strings.HasSuffix(item.Type, "_output"):
			responses = append(responses, transcript.Response{})
		}
	}
	return agent.TurnText{}
}

// lastFailure returns the error that ended the latest turn, if one did.
func lastFailure(path string) agent.Failure {
	for e := range transcript.Backward[entry](path) {
		switch p := e.Payload; {
		case p.Type == "task_complete" && p.Error != nil:
			return agent.Failure{Turn: p.Turn, Text: p.Error.Message, Fault: faultOf(string(p.Error.Info))}
		case p.Type == "task_complete" || p.Type == "task_started" || p.Type == "turn_aborted":
			return agent.Failure{}
		}
	}
	return agent.Failure{}
}

// faultOf classifies codex_error_info, which is an error's name and may hold an HTTP status.
func faultOf(info string) agent.Fault {
	_, digits, _ := strings.Cut(info, `"http_status_code":`)
	if status, err := strconv.Atoi(strings.TrimRight(digits, "}")); err == nil {
		return agent.FaultOfStatus(status)
	}
	switch name, _, _ := strings.Cut(strings.TrimLeft(info, `{"`), `"`); name {
	case "context_window_exceeded":
		return agent.ContextFull
	case "usage_limit_exceeded", "rate_limit_exceeded":
		return agent.UsageLimit
	case "unauthorized":
		return agent.LoggedOut
	case "server_overloaded", "internal_server_error", "http_connection_failed",
		"response_stream_connection_failed", "response_stream_disconnected", "response_too_many_failed_attempts":
		return agent.Overload
	}
	return ""
}
