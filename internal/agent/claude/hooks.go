package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/policy"
)

var hookKinds = map[string]agent.EventKind{
	"SessionStart":       agent.Opened,
	"PreCompact":         agent.Compacting,
	"UserPromptSubmit":   agent.Prompted,
	"PreToolUse":         agent.CallBegan,
	"PostToolUse":        agent.CallEnded,
	"PostToolUseFailure": agent.CallEnded,
	"PostToolBatch":      agent.CallsEnded,
	"PermissionRequest":  agent.Asking,
	"Elicitation":        agent.Asking,
	"SubagentStop":       agent.SubagentEnded,
	"Stop":               agent.Stopped,
	"StopFailure":        agent.Faulted,
}

var taskNotification = regexp.MustCompile(`(?m)^<task-notification>\s*<task-id>([^<]+)</task-id>`)

type payload struct {
	Hook         string                        `json:"hook_event_name"`
	Conversation string                        `json:"session_id"`
	Turn         string                        `json:"prompt_id"`
	Transcript   string                        `json:"transcript_path"`
	Source       string                        `json:"source"`
	Prompt       string                        `json:"prompt"`
	Subagent     string                        `json:"agent_id"`
	Tool         string                        `json:"tool_name"`
	Server       struct{ Name, Source string } `json:"mcp_server"`
	Call         string                        `json:"tool_use_id"`
	Input        json.RawMessage               `json:"tool_input"`
	Response     json.RawMessage               `json:"tool_response"`
	FinalText    string                        `json:"last_assistant_message"`
	Error        string                        `json:"error"`
	Tasks        []struct {
		ID string `json:"id"`
	} `json:"background_tasks"`
	Crons *[]agent.Cron `json:"session_crons"`
}

// ParseHook runs in the hook's process, whose environment names the agent's pid.
func (Agent) ParseHook(data []byte) (agent.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return agent.Event{}, fmt.Errorf("read the hook's input: %w", err)
	}
	kind, known := hookKinds[p.Hook]
	if !known {
		return agent.Event{}, fmt.Errorf("unknown hook %q", p.Hook)
	}
	event := agent.Event{Kind: kind, Conversation: p.Conversation, Turn: p.Turn, Subagent: p.Subagent, Call: p.Call}
	event.PID, _ = strconv.Atoi(os.Getenv("CLAUDE_PID"))
	event.Tool, event.Failed = mcpTool(p), p.Hook == "PostToolUseFailure"
	event.CronOp, event.Cron = cronOf(p)
	switch kind {
	case agent.Opened:
		event.Transcript = p.Transcript
		event.Cleared = p.Source == "clear"
		event.Resumed = p.Source != "startup" && !event.Cleared
		if p.Source == "compact" {
			event.Kind = agent.Compacted
		}
	case agent.Prompted:
		event.Text = p.Prompt
		if strings.HasPrefix(p.Prompt, "<task-notification>") {
			for _, match := range taskNotification.FindAllStringSubmatch(p.Prompt, -1) {
				event.Tasks = append(event.Tasks, match[1])
			}
		}
	case agent.CallBegan:
		event.Sends = event.Tool.Server == "pantheon" || p.Tool == "Bash" && strings.Contains(string(p.Input), "pantheon ")
		event.Types = p.Tool == "Bash" && strings.Contains(string(p.Input), "send-keys")
		event.Digest = agent.Digest(p.Tool + string(p.Input))
	case agent.Asking:
		if p.Hook == "PermissionRequest" {
			event.Request, event.Digest = requestOf(p), agent.Digest(p.Tool+string(p.Input))
		}
	case agent.CallEnded:
		event.Tasks = startedTasks(p.Tool, p.Response)
	case agent.Stopped:
		event.Text, event.Crons = p.FinalText, p.Crons
		for _, task := range p.Tasks {
			event.Tasks = append(event.Tasks, task.ID)
		}
	case agent.Faulted:
		event.Text = fmt.Sprintf("%s (%s)", p.FinalText, p.Error)
		if event.Fault = faultOf(p.Error, p.FinalText); event.Fault == agent.UsageLimit {
			event.ResetAt = resetTime(p.FinalText, time.Now())
		}
	default:
	}
	return event, nil
}

// mcpTool trusts the payload's name of the server first, since that may have two underscores in it.
func mcpTool(p payload) policy.Tool {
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

func startedTasks(tool string, response json.RawMessage) []string {
	var started struct {
		Shell    string `json:"backgroundTaskId"`
		Async    bool   `json:"isAsync"`
		Subagent string `json:"agentId"`
		Other    string `json:"taskId"`
	}
	_ = json.Unmarshal(response, &started) // each tool has a response of its own shape
	switch {
	case started.Shell != "":
		return []string{started.Shell}
	case started.Async && started.Subagent != "":
		return []string{started.Subagent}
	case started.Other != "" && !strings.HasPrefix(tool, "Task"): // those tools keep the to-do list
		return []string{started.Other}
	}
	return nil
}

// AnswerHook returns nothing for what passes as it is.
func (Agent) AnswerHook(kind agent.EventKind, verdict agent.Verdict) []byte {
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
	}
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
		answer.Decision, answer.Reason = "block", verdict.Block
	default:
		answer.Specific = specific{Hook: "UserPromptSubmit", Context: verdict.Context}
	}
	data, _ := json.Marshal(answer) // strings always encode
	return data
}
