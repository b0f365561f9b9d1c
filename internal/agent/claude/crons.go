package claude

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
)

var cronOps = map[string]agent.CronOp{"CronCreate": agent.CronCreate, "CronDelete": agent.CronDelete, "CronList": agent.CronList}

type cronCall struct {
	ID        string `json:"id,omitempty"`
	Cron      string `json:"cron"`
	Prompt    string `json:"prompt"`
	Recurring bool   `json:"recurring"`
	Durable   bool   `json:"durable,omitempty"`
}

// cronOf reads a call of a cron tool. A field of the tool's response overrides the same field of its input.
func cronOf(p payload) (agent.CronOp, agent.Cron) {
	op := cronOps[p.Tool]
	isToolHook := p.Hook == "PreToolUse" || p.Hook == "PostToolUse"
	if op == "" || !isToolHook {
		return "", agent.Cron{}
	}
	call := cronCall{Recurring: true}
	if err := json.Unmarshal(p.Input, &call); err != nil {
		return "", agent.Cron{}
	}
	_ = json.Unmarshal(p.Response, &call) // there is no response before the call
	return op, agent.Cron{ID: call.ID, Schedule: call.Cron, Prompt: call.Prompt, Recurring: call.Recurring, Durable: call.Durable}
}

// RepairPrompt returns a prompt that spells out each tool call, so that the model has nothing to work out.
func (Agent) RepairPrompt(create []agent.Cron, remove []string) string {
	var text strings.Builder
	text.WriteString("Heartbeat: your scheduled jobs need upkeep. Make exactly these tool calls, in this order and with these inputs " +
		"(load the tools with ToolSearch if you must). Do not carry out the prompts now. Then answer NO_RESPONSE.\n")
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, cron := range create {
		text.WriteString("CronCreate ")
		_ = encoder.Encode(cronCall{Cron: cron.Schedule, Prompt: cron.Prompt, Recurring: cron.Recurring}) // strings always encode
	}
	for _, id := range remove {
		fmt.Fprintf(&text, "CronDelete {\"id\":%q}\n", id)
	}
	return strings.TrimSpace(text.String())
}

// DurableCrons reads the workspace's file of scheduled tasks, which Claude Code does not document.
func (Agent) DurableCrons(workspace string) []agent.DurableCron {
	var file struct {
		Tasks []struct {
			cronCall
			CreatedAt int64 `json:"createdAt"`
		} `json:"tasks"`
	}
	readJSON(filepath.Join(workspace, ".claude", "scheduled_tasks.json"), &file)
	var crons []agent.DurableCron
	for _, task := range file.Tasks {
		cron := agent.Cron{ID: task.ID, Schedule: task.Cron, Prompt: task.Prompt, Recurring: task.Recurring, Durable: true}
		crons = append(crons, agent.DurableCron{Cron: cron, MadeAt: time.UnixMilli(task.CreatedAt)})
	}
	return crons
}
