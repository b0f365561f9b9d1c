package codex

import (
	"encoding/json"
	"fmt"

	"pantheon/internal/agent"
	"pantheon/internal/agent/protocol"
	"pantheon/internal/agent/transcript"
	"pantheon/internal/approval"
)

// hooks gives each hook's key in Codex's record of trusted hooks, and the kind of event that it reports.
var hooks = map[string]struct {
	key  string
	kind agent.EventKind
}{
	"SessionStart":      {"session_start", agent.Opened},
	"PreCompact":        {"pre_compact", agent.Compacting},
	"PostCompact":       {"post_compact", agent.Compacted},
	"UserPromptSubmit":  {"user_prompt_submit", agent.Prompted},
	"PreToolUse":        {"pre_tool_use", agent.CallBegan},
	"PostToolUse":       {"post_tool_use", agent.CallEnded},
	"PermissionRequest": {"permission_request", agent.Asking},
	"SubagentStop":      {"subagent_stop", agent.SubagentEnded},
	"Stop":              {"stop", agent.Stopped},
}

type payload struct {
	protocol.Call
	Hook         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Turn         string `json:"turn_id"`
	Transcript   string `json:"transcript_path"`
	Source       string `json:"source"`
	Prompt       string `json:"prompt"`
	Subagent     string `json:"agent_id"`
	FinalText    string `json:"last_assistant_message"`
}

// ParseHook translates a hook's input. It never returns a fault, because Codex has no hook for one: ReadScreen finds those.
func (a Agent) ParseHook(data []byte) (agent.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return agent.Event{}, fmt.Errorf("read the hook's input: %w", err)
	}
	hook, known := hooks[p.Hook]
	if !known {
		return agent.Event{}, fmt.Errorf("unknown hook %q", p.Hook)
	}
	event := agent.Event{Kind: hook.kind, Conversation: p.Conversation, Turn: p.Turn, Subagent: p.Subagent, Call: p.ID, Tool: p.MCPTool()}
	switch hook.kind {
	case agent.Opened:
		event.Transcript = p.Transcript
		event.Cleared = p.Source == "clear"
		event.Resumed = p.Source != "startup" && !event.Cleared
		if p.Source == "compact" {
			event.Kind = agent.Nothing // this comes only with the next prompt, and PostCompact has reported the compaction
		}
	case agent.Prompted:
		event.Text = p.Prompt
		if p.Subagent != "" {
			event.Kind = agent.Nothing
		}
	case agent.CallBegan:
		event.Digest = p.digest()
		event.Describe(p.Command())
		event.Step = agent.StepOf(p.Tool, event.Tool, p.Input)
	case agent.Asking:
		// No dialog opens while the hook waits, so a request that is too long for a chat is left to the pane at once.
		if request := p.Request(); !request.Partial {
			event.Request = request
			event.Digest = p.digest()
		}
	case agent.Stopped:
		event.Text = p.FinalText
		event.Written = transcript.AtStop(a.ReadTurn, agent.Turn{Transcript: p.Transcript, ID: p.Turn}, p.FinalText)
	default:
	}
	return event, nil
}

// digest identifies a call. For a shell command it covers only the command, because the request adds a reason that the call lacks.
func (p payload) digest() string {
	if command := p.Command(); command != "" {
		return agent.Digest(p.Tool + command)
	}
	return agent.Digest(p.Tool + string(p.Input))
}

// AnswerHook returns what the hook prints for a verdict. It drops Allow, because Codex lets a hook allow a call only once it asks about the call.
func (Agent) AnswerHook(kind agent.EventKind, verdict agent.Verdict) []byte {
	verdict.Allow = false
	return protocol.Answer(kind, verdict)
}

// AnswerRequest returns what the hook prints for a decision. Without a decision it returns nothing, which leaves the request to the dialog.
func (Agent) AnswerRequest(payload []byte, decision approval.Decision) []byte {
	return protocol.AnswerRequest(payload, decision)
}
