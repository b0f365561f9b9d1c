package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"pantheon/internal/policy"
)

// maxDetail keeps a long command out of the spool. It is far more than a chat shows, so that secrets are masked before
// the text is shortened for display.
const maxDetail = 2000

// Step is a tool call in plain words.
type Step struct {
	// Tool is the name of the tool, with that of its server if it has one.
	Tool string `json:"tool,omitempty"`
	// Action, such as "reading a file", holds none of the call's arguments, so anybody may see it.
	Action string `json:"action"`
	// Detail is the call's main argument. It may hold a secret.
	Detail string `json:"detail,omitempty"`
}

// StepOf describes a call by the tool's name and input. mcp is zero for a tool of the agent's own.
func StepOf(tool string, mcp policy.Tool, input json.RawMessage) Step {
	var args struct {
		Command     string `json:"command"`
		Description string `json:"description"`
		File        string `json:"file_path"`
		Pattern     string `json:"pattern"`
		Query       string `json:"query"`
		URL         string `json:"url"`
		Skill       string `json:"skill"`
	}
	_ = json.Unmarshal(input, &args) // each tool has an input of its own shape
	step := Step{Tool: tool, Action: actionOf(tool, mcp)}
	if mcp.Server != "" {
		step.Tool = mcp.String()
	}
	if tool != "apply_patch" { // its command is the whole patch
		detail := cmp.Or(args.Description, args.Command, args.File, args.Pattern, args.Query, args.URL, args.Skill)
		step.Detail = strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "")
	}
	return step
}

// actionOf returns the Step.Action for a tool. One switch serves all agents, since no two use one name for different things.
func actionOf(tool string, mcp policy.Tool) string {
	if mcp.Server != "" {
		return "using " + mcp.Server + " (" + strings.ReplaceAll(mcp.Name, "_", " ") + ")"
	}
	switch tool {
	case "Bash", "run_shell_command":
		return "running a command"
	case "Read", "read_file", "read_many_files", "view_image":
		return "reading a file"
	case "Write", "write_file":
		return "writing a file"
	case "Edit", "NotebookEdit", "apply_patch", "replace":
		return "editing a file"
	case "Grep", "Glob", "glob", "grep_search", "list_directory":
		return "searching files"
	case "WebSearch", "google_web_search":
		return "searching the web"
	case "WebFetch", "web_fetch":
		return "reading a web page"
	case "Agent", "Task", "spawn_agent":
		return "working with a subagent"
	case "TodoWrite", "TaskCreate", "TaskUpdate", "update_plan", "write_todos":
		return "planning"
	case "Skill", "activate_skill":
		return "using a skill"
	case "":
		return "using a tool"
	}
	return "using " + tool
}
