package agent

import (
	"strings"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/policy"
)

// EventKind says what a hook reported.
type EventKind string

// The kinds of event.
const (
	// Opened: a conversation began or was resumed, at launch or in the process.
	Opened EventKind = "opened"
	// Compacted: the conversation was replaced by its summary.
	Compacted EventKind = "compacted"
	// Compacting: a compaction begins.
	Compacting EventKind = "compacting"
	// Prompted: a prompt was submitted, by anyone.
	Prompted EventKind = "prompted"
	// Refused: the hook blocked a prompt, so no turn follows.
	Refused EventKind = "refused"
	// CallBegan: a tool call, or a server's question, may now open a dialog.
	CallBegan EventKind = "call_began"
	// CallTaken: the hook has answered a call in the agent's place.
	CallTaken EventKind = "call_taken"
	// CallEnded: a tool call is over.
	CallEnded EventKind = "call_ended"
	// CallsEnded: every call of the main thread or of one subagent is over, including any that was refused.
	CallsEnded EventKind = "calls_ended"
	// Asking: a dialog is opening.
	Asking EventKind = "asking"
	// Granted: the hook has allowed a call by an owner's standing rule.
	Granted EventKind = "granted"
	// SubagentEnded: none of that subagent's calls is open any more.
	SubagentEnded EventKind = "subagent_ended"
	// Stopped: the model gave its final text.
	Stopped EventKind = "stopped"
	// Faulted: the turn ended in an error.
	Faulted EventKind = "faulted"
	// SignedIn: a person has logged in at the pane.
	SignedIn EventKind = "signed_in"
	// Blocked: a hook of the user's has refused the prompt that was just reported. Only the mod tells of this, and of the next two.
	Blocked EventKind = "blocked"
	// Ended: a turn is over, whether or not it has stopped by itself.
	Ended EventKind = "ended"
	// RequestEnded: the mod has carried out a request, or the agent has refused it.
	RequestEnded EventKind = "request_ended"
	// Nothing: the hook told of nothing that matters, and is not recorded.
	Nothing EventKind = "nothing"
)

// Fault is a kind of model error from which a session can recover.
type Fault string

// The faults.
const (
	UsageLimit  Fault = "usage_limit"
	Overload    Fault = "overload"
	LoggedOut   Fault = "logged_out"
	ContextFull Fault = "context_full"
)

// FaultOfStatus classifies an error for an agent that reports only an HTTP status.
func FaultOfStatus(status int) Fault {
	switch {
	case status == 401:
		return LoggedOut
	case status == 429:
		return UsageLimit
	case status >= 500:
		return Overload
	}
	return ""
}

// Process is a pid with its start time.
type Process struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// Event is one hook call. Events wait in the spool across upgrades, so fields are only added.
type Event struct {
	Kind         EventKind `json:"kind"`
	Launch       string    `json:"launch"`
	At           time.Time `json:"at,omitzero"`
	PID          int       `json:"pid,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	Resumed      bool      `json:"resumed,omitempty"`
	Cleared      bool      `json:"cleared,omitempty"`
	// Turn is empty for an agent whose turns have no ids, and each of whose prompts opens one.
	Turn string `json:"turn,omitempty"`
	// Compacted is set at a stop whose turn had a compaction that no hook reported.
	Compacted bool `json:"compacted,omitempty"`
	// Text is the prompt, the final text, the error, or why a call, a prompt or a request was refused.
	Text string `json:"text,omitempty"`
	// Written is all that the model has written in a turn that has stopped or failed.
	Written message.Written `json:"written,omitempty"`
	// Final is set at a stop after which no hook of the user's can make the turn go on.
	Final bool `json:"final,omitempty"`
	// Continues marks a prompt that the agent has sent itself, to take up its last turn again.
	Continues bool `json:"continues,omitempty"`
	// Message is set when the prompt is a message's receipt.
	Message message.ID `json:"message,omitempty"`
	// Subagent is the task that makes the call, if the main thread does not.
	Subagent string `json:"subagent,omitempty"`
	Call     string `json:"call,omitempty"`
	// Tool is set if the call is to an MCP server, and Failed if a call or a turn has ended in an error.
	Tool   policy.Tool `json:"tool,omitzero"`
	Failed bool        `json:"failed,omitempty"`
	// Step describes a call that begins.
	Step Step `json:"step,omitzero"`
	// Sends marks a call that may ask something of Pantheon on behalf of its turn.
	Sends bool `json:"sends,omitempty"`
	// Types marks a call that may send keys to a pane.
	Types bool `json:"types,omitempty"`
	// Tasks are background tasks: those that a prompt reports on, that a call
	// has started, or that still run at a stop.
	Tasks []string `json:"tasks,omitempty"`

	Transcript string `json:"transcript,omitempty"`
	// Fault is set if the error is of a known kind, and ResetAt if it says when a limit ends.
	Fault   Fault     `json:"fault,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`
	// Request is set if the dialog can be answered through Hook, which waits for that.
	Request *approval.Request `json:"request,omitempty"`
	Hook    Process           `json:"hook,omitzero"`

	// Digest is a hash of a prompt's text, or of a call's tool and input.
	Digest string `json:"digest,omitempty"`
	// CronOp and Cron describe a call to the agent's scheduler, and Adopted says that the watchdog is to run that job.
	CronOp  CronOp `json:"cron_op,omitempty"`
	Cron    Cron   `json:"cron,omitzero"`
	Adopted bool   `json:"adopted,omitempty"`
	// Crons are all of the session's jobs, if a stop lists them.
	Crons *[]Cron `json:"crons,omitempty"`

	// WithMod is set when a conversation opens in a process that was launched with the mod.
	WithMod bool `json:"with_mod,omitempty"`
	// Mod is set if the mod has reported the event, and ModRequest if that is the end of a request.
	Mod         ModEvent    `json:"mod,omitzero"`
	ModRequest  int         `json:"mod_request,omitempty"`
	ContextSize ContextSize `json:"context_size,omitzero"`
	// Windows are set at the end of a turn, on a subscription.
	Windows []Window `json:"windows,omitempty"`
	// FinalCounts are set at a stop. They are the tokens of each reply since the previous stop.
	FinalCounts []Tokens `json:"final_counts,omitempty"`
	// Yielded is set at the end of a turn that the mod was asked to yield, and HasOutput if the model had answered a request in it.
	Yielded   bool `json:"yielded,omitempty"`
	HasOutput bool `json:"has_output,omitempty"`
	// ModelEnded is set at the end of a turn in which the model has finished its answer. An exiting agent reports no stop for it.
	ModelEnded bool `json:"model_ended,omitempty"`
	// Answer is set at the end of a side question's request.
	Answer string `json:"answer,omitempty"`
}

// Describe sets Sends and Types for a tool call. command is the shell command that the call runs, if any.
func (e *Event) Describe(command string) {
	e.Sends = e.Tool.Server == "pantheon" || strings.Contains(command, "pantheon ")
	e.Types = strings.Contains(command, "send-keys")
}
