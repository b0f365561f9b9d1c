// Package agent is the seam between Pantheon and the program in the pane. An
// implementation knows that program's flags, hooks, screens and files, and
// speaks of them in this package's neutral terms.
package agent

import (
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/config"
	"pantheon/internal/mcpconfig"
)

// Agent is one kind of agent program.
type Agent interface {
	// Command says how to launch a persona.
	Command(Launch) (Command, error)
	// Inherits names the variables that it needs from the user's environment.
	Inherits() []string
	// Billing says who pays for a session with this environment.
	Billing(env config.Variables) string
	// LoginCheck returns the arguments of a run that exits with 0 only if it is logged in, and asks no model.
	LoginCheck() []string
	// LoginStamp changes when somebody logs in.
	LoginStamp(env config.Variables) string
	// TestedVersion is the version with which Pantheon's own tests run.
	TestedVersion() string
	// Consult returns the arguments for one question to a small model, without
	// tools or a transcript. The question goes to standard input.
	Consult(instructions string) []string

	// ParseHook translates what a hook received.
	ParseHook(payload []byte) (Event, error)
	// AnswerHook is what the hook for that kind of event prints for a verdict.
	AnswerHook(EventKind, Verdict) []byte
	// AnswerRequest is what the hook that got this payload prints for a decision.
	AnswerRequest(payload []byte, decision approval.Decision) []byte

	// Defuse rewrites text so that the agent expands nothing in it.
	Defuse(text string) string
	// Look says what a session is showing and doing.
	Look(Session, Capture) View
	// Type returns what is typed for one of its own commands. Only Resume has a conversation.
	Type(order Order, conversation string) string
	// Keys names the tmux keys that do an action in a view.
	Keys(Action, View) []string

	Servers
	Meter

	// RepairPrompt asks the model to make jobs in the agent's scheduler, and to delete some by id.
	RepairPrompt(create []Cron, remove []string) string
	// DurableCrons lists the jobs that the agent keeps in a workspace.
	DurableCrons(workspace string) []DurableCron
}

// Launch is what a Command is made from.
type Launch struct {
	Persona  config.Persona
	Servers  mcpconfig.File // the persona's own
	Folder   string         // where Command.Files go
	Inbox    string
	Briefing string
	Hook     string // the shell command that every hook runs
}

// Command is the arguments, environment and files of a launch.
type Command struct {
	Args       []string
	ResumeArgs []string // these and a conversation's id go before Args
	Env        config.Variables
	Files      []File
}

// File is a file that the agent reads when it starts.
type File struct {
	Path    string
	Content []byte
}

// Session is what the watchdog knows of a running agent.
type Session struct {
	PID               int
	Conversation      string
	FirstConversation string
	Transcript        string
	LaunchedAt        time.Time
	StartedAt         time.Time // at its first hook
	Dir               string
	Env               config.Variables
	Background        bool   // a background task is running
	Pasted            string // Pantheon's latest paste
}

// Verdict is a hook's answer. The zero value lets the prompt or call through.
type Verdict struct {
	Block   string // refuse it, for this reason
	Context string // add this for the model
	Allow   bool   // the call needs no approval
}
