// Package agent is the seam between Pantheon and the program in the pane. An
// implementation knows that program's flags, hooks, screens and files, and
// speaks of them in this package's neutral terms.
package agent

import (
	"fmt"
	"os"
	"time"

	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/approval"
	"pantheon/internal/config"
	"pantheon/internal/message"
)

// Agent is one kind of agent program.
type Agent interface {
	Traits() Traits
	// Environment returns the variables that the agent needs in every run for the persona with that folder.
	Environment(folder string) config.Variables
	// Command says how to launch a persona.
	Command(Launch) (Command, error)
	// Login says what files and variables show of the agent's login.
	Login(env config.Variables) Login
	// Offline points the agent at the scripted model at url and at nothing else. user is the user's home, and folder the persona's.
	Offline(url, user, folder string) Offline
	// OneShot returns the arguments for one question to a small model, without
	// tools or a transcript. The question goes to standard input.
	OneShot(instructions string) []string

	// ParseHook translates what a hook received.
	ParseHook(payload []byte) (Event, error)
	// AnswerHook is what the hook for that kind of event prints for a verdict.
	AnswerHook(EventKind, Verdict) []byte
	// AnswerRequest is what the hook that got this payload prints for a decision.
	AnswerRequest(payload []byte, decision approval.Decision) []byte

	// ReadTurn returns what the model has written in the latest turn of a transcript, if that is the given turn.
	ReadTurn(Turn) TurnText

	// Escape rewrites text so that the agent expands nothing in it.
	Escape(text string) string
	// ReadScreen says what a session is showing and doing.
	ReadScreen(Session, Capture) View
	// Type returns the text to type for a slash command. The argument of Resume is a conversation's id.
	// The argument of Reconnect is a server's name, for a version that must be given one.
	Type(command SlashCommand, argument string) string
	// Keys names the tmux keys that do an action in a view.
	Keys(Action, View) []string

	Servers
	Meter
	Modded
	Archive

	// RepairPrompt asks the model to make jobs in the agent's scheduler, and to delete some by id.
	RepairPrompt(create []Cron, remove []string) string
	// DurableCrons lists the jobs that the agent keeps in a workspace.
	DurableCrons(workspace string) []DurableCron
}

// Launch is what a Command is made from.
type Launch struct {
	Persona config.Persona
	Servers mcpconfig.File   // the persona's own
	Folder  string           // where Command.Files go
	Env     config.Variables // the agent's, without those of Command.Env
	Inbox   string
	// AutoMemory is the folder for the agent's own notes, if the persona is not to share them.
	AutoMemory string
	Briefing   string
	Hook       string // the shell command that every hook runs
	// Pantheon is the program whose `mcp` command is the built-in server. Identity names the environment variables that the
	// agent must pass on to that server.
	Pantheon string
	Identity []string
	// MixesModels is true if a conversation that may be resumed has used a model other than the configured one.
	MixesModels bool
	// ModSocket is the watchdog's socket. It is set if the launch is to have the mod.
	ModSocket string
}

// Command is the arguments, environment and files of a launch.
type Command struct {
	Args       []string
	ResumeArgs []string // these and a conversation's id go before Args
	Env        config.Variables
	Files      []File
	// Fixed goes into the launch's fingerprint. It describes the agent-specific settings that take effect only in a new process.
	Fixed string
}

// Login describes how an agent is logged in to its provider.
type Login struct {
	Billing string // who pays
	Stamp   string // changes when somebody logs in
	// Account is the same for personas that share a subscription's limits. It holds no secret.
	Account string
	// Found is true if the login needs no check. Otherwise, if Check is set,
	// the agent exits with 0 when it is run with those arguments and is logged in.
	Found bool
	Check []string
}

// Stamp returns a text that changes when the file is written. It is empty if the file is missing.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano())
}

// Offline is a persona's settings, and the files, with which an agent needs no account.
type Offline struct {
	Env   config.Variables
	Model string
	Files []File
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
	Background        bool     // a background task is running
	Pasted            string   // Pantheon's latest paste
	Keymaps           []string // from the Bindings of the previous View
	// Overflowed is true if the context is full, so that it matters how a compaction ends.
	Overflowed bool
}

// Turn names a turn in a transcript. BeganAt identifies the turn for an agent whose turns have no ids.
type Turn struct {
	Transcript, ID string
	BeganAt        time.Time
	// Message is the message that opened the turn, if one did.
	Message message.ID
}

// TurnText is what a transcript holds of a turn.
type TurnText struct {
	Written message.Written
	// ModelEnded is true if the model has ended the turn itself. It is the only sign of that when no hook has fired.
	ModelEnded bool
	// EndsInError is true if the transcript's last entry is an error of the agent's.
	EndsInError bool
	// IsBlocked is true if a hook of the user's has kept the prompt from the model. BlockReason is what that hook said.
	IsBlocked   bool
	BlockReason string
}

// Verdict is a hook's answer. The zero value lets the prompt or call through.
type Verdict struct {
	Block   string // the reason to refuse the prompt or call
	Context string // text to add for the model
	Allow   bool   // the call needs no approval
	Model   string // the model for the prompt's turn, which only the mod can give it
}
