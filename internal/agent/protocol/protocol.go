// Package protocol reads and writes the parts of Claude Code's hook JSON that Codex uses too.
package protocol

import (
	"encoding/json"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/policy"
)

// Call is the part of a hook's input that describes a tool call.
type Call struct {
	Tool   string                        `json:"tool_name"`
	Server struct{ Name, Source string } `json:"mcp_server"`
	ID     string                        `json:"tool_use_id"`
	Input  json.RawMessage               `json:"tool_input"`
}

// MCPTool returns the MCP tool that is called, or the zero Tool. It prefers the payload's own name
// for the server, since a name with two underscores in it cannot be split off the tool's.
func (p Call) MCPTool() policy.Tool {
	rest, isMCP := strings.CutPrefix(p.Tool, "mcp__")
	if !isMCP {
		return policy.Tool{}
	}
	if name, fits := strings.CutPrefix(rest, policy.Normal(p.Server.Name)+"__"); fits && p.Server.Name != "" {
		return policy.Tool{Server: p.Server.Name, Name: name, Users: p.Server.Source != "" && p.Server.Source != "dynamic"}
	}
	server, name, _ := strings.Cut(rest, "__")
	return policy.Tool{Server: server, Name: name}
}

// Command returns the shell command that the call runs, or "".
func (p Call) Command() string {
	var input toolInput
	if p.Tool == "Bash" {
		_ = json.Unmarshal(p.Input, &input) // the tool has checked it
	}
	return input.Command
}

// Answer returns what a hook prints for a verdict, which is nothing if the prompt or call passes unchanged.
func Answer(kind agent.EventKind, verdict agent.Verdict) []byte {
	type specific struct {
		Hook     string `json:"hookEventName"`
		Context  string `json:"additionalContext,omitempty"`
		Decision string `json:"permissionDecision,omitempty"`
		Reason   string `json:"permissionDecisionReason,omitempty"`
	}
	var answer struct {
		Decision string   `json:"decision,omitempty"`
		Reason   string   `json:"reason,omitempty"`
		Specific specific `json:"hookSpecificOutput,omitzero"`
		Model    string   `json:"model,omitempty"`
	}
	answer.Model = verdict.Model
	switch {
	case verdict == agent.Verdict{}:
		return nil
	case verdict.Allow:
		answer.Specific = specific{Hook: "PreToolUse", Decision: "allow"}
	case kind == agent.CallBegan:
		answer.Specific = specific{Hook: "PreToolUse", Decision: "deny", Reason: verdict.Block}
	case kind == agent.CallEnded:
		answer.Specific = specific{Hook: "PostToolUse", Context: verdict.Context}
	case verdict.Block != "":
		answer.Decision = "block"
		answer.Reason = verdict.Block
	default:
		answer.Specific = specific{Hook: "UserPromptSubmit", Context: verdict.Context}
	}
	data, _ := json.Marshal(answer) // strings always encode
	return data
}
