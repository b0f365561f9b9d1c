package gemini

import (
	"encoding/json"
	"fmt"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/policy"
)

var hookKinds = map[string]agent.EventKind{
	"SessionStart": agent.Opened,
	"PreCompress":  agent.Compacted,
	"BeforeAgent":  agent.Prompted,
	"BeforeTool":   agent.CallBegan,
	"AfterTool":    agent.CallEnded,
	"Notification": agent.Asking,
	"AfterAgent":   agent.Stopped,
}

type payload struct {
	Hook         string          `json:"hook_event_name"`
	Conversation string          `json:"session_id"`
	Transcript   string          `json:"transcript_path"`
	Source       string          `json:"source"`
	Prompt       string          `json:"prompt"`
	AllText      string          `json:"prompt_response"`
	Tool         string          `json:"tool_name"`
	Input        json.RawMessage `json:"tool_input"`
	MCP          struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
}

// ParseHook translates a hook's input. Gemini has no ids for turns or calls, so a call is known by its tool and input.
func (a Agent) ParseHook(data []byte) (agent.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return agent.Event{}, fmt.Errorf("read the hook's input: %w", err)
	}
	kind, known := hookKinds[p.Hook]
	if !known {
		return agent.Event{}, fmt.Errorf("unknown hook %q", p.Hook)
	}
	event := agent.Event{Kind: kind, Conversation: p.Conversation, Tool: policy.Tool{Server: p.MCP.Server, Name: p.MCP.Tool}}
	switch kind {
	case agent.Opened:
		event.Cleared = p.Source == "clear"
		event.Resumed = p.Source == "resume"
	case agent.Prompted:
		event.Text = p.Prompt
		// After a resume, only this hook names the transcript that Gemini writes to.
		event.Transcript = p.Transcript
		event.Continues = strings.HasPrefix(p.Prompt, nudge)
	case agent.CallBegan, agent.CallEnded:
		var shell struct{ Command string }
		if p.Tool == "run_shell_command" {
			_ = json.Unmarshal(p.Input, &shell) // the tool has checked it
		}
		event.Call = agent.Digest(p.Tool + string(p.Input))
		if kind == agent.CallBegan {
			event.Describe(shell.Command)
			event.Step = agent.StepOf(p.Tool, event.Tool, p.Input)
		}
	case agent.Stopped:
		readEnding(&event, p)
		event.Written = a.ReadTurn(agent.Turn{Transcript: p.Transcript}).Written
	default:
	}
	return event, nil
}

// AnswerHook returns what the hook prints for a verdict. A hook can refuse, and can add to a prompt, but cannot allow a call without its dialog.
func (Agent) AnswerHook(_ agent.EventKind, verdict agent.Verdict) []byte {
	var answer struct {
		Decision string `json:"decision,omitempty"`
		Reason   string `json:"reason,omitempty"`
		Specific struct {
			Context string `json:"additionalContext"`
		} `json:"hookSpecificOutput,omitzero"`
	}
	answer.Reason = verdict.Block
	answer.Specific.Context = verdict.Context
	if verdict.Block != "" {
		answer.Decision = "deny"
	}
	data, _ := json.Marshal(answer) // strings always encode
	return data
}

// AnswerRequest is never called, as no event has a request.
func (Agent) AnswerRequest([]byte, approval.Decision) []byte { return nil }
