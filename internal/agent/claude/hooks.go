package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/protocol"
	"pantheon/internal/agent/transcript"
	"pantheon/internal/approval"
	"pantheon/internal/message"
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
	"Notification":       agent.SignedIn,
}

// signedInNotification is the only notification that Pantheon listens to. A login in the Keychain leaves no file to watch.
const signedInNotification = "auth_success"

var taskNotification = regexp.MustCompile(`(?m)^<task-notification>\s*<task-id>([^<]+)</task-id>`)

// continuation is the prompt with which Claude Code goes on after a limit, if a person has told it to in the limit's menu.
var continuation = regexp.MustCompile(`^[^\n]*Continue the task you were working on when the limit was reached`)

type payload struct {
	protocol.Call
	Hook         string          `json:"hook_event_name"`
	Conversation string          `json:"session_id"`
	Turn         string          `json:"prompt_id"`
	Transcript   string          `json:"transcript_path"`
	Source       string          `json:"source"`
	Prompt       string          `json:"prompt"`
	Subagent     string          `json:"agent_id"`
	Response     json.RawMessage `json:"tool_response"`
	FinalText    string          `json:"last_assistant_message"`
	Error        string          `json:"error"`
	Notification string          `json:"notification_type"`
	Tasks        []struct {
		ID string `json:"id"`
	} `json:"background_tasks"`
	Crons *[]agent.Cron `json:"session_crons"`
	// Mod is set if the input comes from the mod.
	Mod *modDetails `json:"mod"`
}

// ParseHook translates a hook's input. Unless that comes from the mod, it must run in the hook's process, whose environment describes the agent.
func (a Agent) ParseHook(data []byte) (agent.Event, error) {
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return agent.Event{}, fmt.Errorf("read the hook's input: %w", err)
	}
	kind := cmp.Or(hookKinds[p.Hook], modEventKinds[p.Hook])
	if kind == "" {
		return agent.Event{}, fmt.Errorf("unknown hook %q", p.Hook)
	}
	event := agent.Event{Kind: kind, Conversation: p.Conversation, Turn: p.Turn, Subagent: p.Subagent, Call: p.ID}
	event.Tool = p.MCPTool()
	event.Failed = p.Hook == "PostToolUseFailure"
	event.CronOp, event.Cron = cronOf(p)
	switch kind {
	case agent.Opened:
		event.Transcript = p.Transcript
		event.WithMod = os.Getenv(modSocketVariable) != ""
		event.Cleared = p.Source == "clear"
		event.Resumed = p.Source != "startup" && !event.Cleared
		if p.Source == "compact" {
			event.Kind = agent.Compacted
		}
	case agent.Prompted:
		event.Text = p.Prompt
		event.Continues = continuation.MatchString(p.Prompt)
		if strings.HasPrefix(p.Prompt, "<task-notification>") {
			for _, match := range taskNotification.FindAllStringSubmatch(p.Prompt, -1) {
				event.Tasks = append(event.Tasks, match[1])
			}
		}
	case agent.SignedIn:
		if p.Notification != signedInNotification {
			event.Kind = agent.Nothing
		}
	case agent.CallBegan:
		event.Describe(p.Command())
		event.Step = agent.StepOf(p.Tool, event.Tool, p.Input)
		event.Digest = agent.Digest(p.Tool + string(p.Input))
	case agent.Asking:
		if p.Hook == "PermissionRequest" {
			event.Request = p.RequestWithSuggestions(data)
			event.Digest = agent.Digest(p.Tool + string(p.Input))
		}
	case agent.CallEnded:
		event.Tasks = startedTasks(p.Tool, p.Response)
	case agent.Stopped:
		event.Text = p.FinalText
		event.Crons = p.Crons
		event.Written = a.writtenAtStop(p)
		for _, task := range p.Tasks {
			event.Tasks = append(event.Tasks, task.ID)
		}
	case agent.Faulted:
		event.Text = fmt.Sprintf("%s (%s)", p.FinalText, p.Error)
		event.Written = a.writtenAtFailure(p)
		event.Fault = faultOf(p.Error, p.FinalText)
		if event.Fault == agent.UsageLimit {
			event.ResetAt = resetTime(p.FinalText, time.Now())
		}
	default:
	}
	if p.Mod != nil {
		p.Mod.addTo(&event)
	} else {
		event.PID, _ = strconv.Atoi(os.Getenv("CLAUDE_PID"))
	}
	return event, nil
}

func (a Agent) writtenAtStop(p payload) message.Written {
	if p.Mod.sawTurn() {
		return transcript.WithLastText(p.Mod.written(), p.FinalText)
	}
	return transcript.AtStop(a.ReadTurn, agent.Turn{Transcript: p.Transcript, ID: p.Turn}, p.FinalText)
}

func (a Agent) writtenAtFailure(p payload) message.Written {
	if p.Mod.sawTurn() {
		return p.Mod.written()
	}
	return transcript.AtFailure(a.ReadTurn, agent.Turn{Transcript: p.Transcript, ID: p.Turn})
}

// startedTasks returns the id of the background task that a tool call has started, if it has started one.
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

// AnswerHook returns what the hook prints for a verdict, which is nothing if the prompt or call passes unchanged.
func (Agent) AnswerHook(kind agent.EventKind, verdict agent.Verdict) []byte {
	return protocol.Answer(kind, verdict)
}

// AnswerRequest returns what the hook prints for a decision. Without a decision it returns nothing, which leaves the request to the dialog.
func (Agent) AnswerRequest(payload []byte, decision approval.Decision) []byte {
	return protocol.AnswerRequest(payload, decision)
}
