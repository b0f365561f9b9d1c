package persona

import (
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
)

// An Event is something that happened to a persona.
type Event interface{ event() }

// MessageQueued says that a message is stored and waits.
type MessageQueued struct{ Message QueuedMessage }

// Configured carries the persona's present settings, from the configuration and from the disk.
type Configured struct {
	// Harness changes whenever the Markdown does. It is empty while a file is missing.
	Harness  string
	Trust    bool
	Bypass   bool
	Down     bool
	Removed  bool
	Unusable bool // the agent cannot be launched
	Hookless bool // the program that the hooks call is missing
	Jobs     heartbeat.Settings
	// OwnApprovals is true if the agent's own channel relays its requests.
	OwnApprovals             bool
	ApprovalLimit, HangLimit time.Duration
	PerThread, Memory        bool
	// Joins is true if several messages in a row from one speaker share one turn.
	Joins bool
	// Settle is how long a paste must show before its Enter. NoStash is true if no draft can be put aside.
	Settle  time.Duration
	NoStash bool
	// IdleLag is how long the agent may look idle in the middle of a turn.
	IdleLag time.Duration
	// AgentVersion is the version of the program that a launch would start, if it is known.
	AgentVersion string
	// Unproven is true if that program is of the running agent's kind, and is not known to work.
	Unproven   bool
	MemoryUse  MemoryUse
	Login      string        // changes when somebody logs in
	Account    string        // the same for personas that share a subscription
	Stagger    time.Duration // how much later than the first persona this one retries after a fault
	Day        string
	DailyTurns int
	// UsageReserve is the per cent of each window that jobs leave to people. Windows is the account's newest reading.
	UsageReserve int
	Windows      agent.WindowReading
	// Model is the configuration's model.
	Model string
	// NoSwitch is true if the agent cannot change its conversation.
	NoSwitch bool
	Require  []string // the servers without which no turn starts
	Outdated bool     // the agent runs with arguments or an environment that have since changed
}

// RunnerChanged is the runner's latest launch. It comes after the last HookFired of that launch.
type RunnerChanged struct {
	Launch  string
	Process Process // Absent, Backoff or Starting
	// Quit is the last launch that a person ended at the pane.
	Quit string
}

// HookFired is a hook that fired.
type HookFired struct {
	agent.Event
	// Known is the binding of a conversation that has been opened, if it has one.
	Known Binding
	// DuringExit is true if the hook fired while the agent's process was being ended.
	DuringExit bool
}

// Captured is what was on the pane at At. Every hook that has fired so far is applied before it.
type Captured struct {
	At       time.Time
	View     agent.View
	CopyMode bool
	// Cramped is true if the pane is too small to show the input box with its notices.
	Cramped     bool
	InputOff    bool      // tmux drops what is typed into the pane
	KeyAt       time.Time // when a person last pressed a key
	Servers     []agent.Server
	MoreServers bool            // more servers may yet appear
	Unread      bool            // the agent has not read all that was typed, or is stopped
	EndedHooks  []agent.Process // the processes of requests' hooks that have ended
}

// Synced says that every hook that has fired so far has been applied.
type Synced struct {
	// ModListening is true if the mod of the present launch waits for a request.
	ModListening bool
	// Ready is true if the agent's files show that it is idle, and runs its hooks.
	Ready bool
}

// ModRejected says that the agent has refused to start with the mod.
type ModRejected struct{}

// TranscriptRead is what the transcript holds of the running turn, which may end without a hook.
type TranscriptRead struct {
	Turn string
	agent.TurnText
}

// Halting says that the process is about to be ended on purpose.
type Halting struct{ Reason string }

// InterruptAsked says that someone wants the running turn stopped. Reason is empty for a plain interrupt command.
type InterruptAsked struct{ Reason string }

// RetryAsked says that a failed init prompt or server should be tried again now.
type RetryAsked struct{}

// CheckAsked says that the session's jobs should be checked now. Reset first
// drops the learned ones, and afterwards applies the harness again.
type CheckAsked struct{ Reset bool }

// JobRemoved says that a learned job is no longer wanted.
type JobRemoved struct{ Name string }

// JobAdjusted says whether a command's pause or edit applies to one of the session's jobs.
type JobAdjusted struct {
	Name     string
	Adjusted bool
}

// JobsListed says that the persona has asked the watchdog for its jobs.
type JobsListed struct{}

// Decided is an owner's decision on a request.
type Decided struct {
	Request  string
	Decision approval.Decision
}

// RuleRemoved says that a rule no longer allows requests without asking.
type RuleRemoved struct{ Rule string }

// OtherRecovered says that another persona has got over a fault.
type OtherRecovered struct{ Fault agent.Fault }

// ConversationsDropped says that the next launch is to begin a new main conversation.
type ConversationsDropped struct{}

// ReleaseAsked says that a job's run, which waits because of the usage reserve, is to start without waiting for room.
type ReleaseAsked struct{ ID message.ID }

// ModelChosen says that an owner wants another model. An empty Name means the configuration's.
type ModelChosen struct{ Name string }

// CompactAsked says that the conversation should be compacted.
type CompactAsked struct{}

// HandOverAsked says that the conversation is about to be replaced.
type HandOverAsked struct{}

// Replied says that a turn has answered a message through the reply tool.
type Replied struct {
	Serves message.ID
	Text   string
	Posted bool
}

// RewordAsked says that a message has been edited, or something that it quotes or follows.
type RewordAsked struct {
	ID                    message.ID
	Text, Quoted, Context string
}

// CancelAsked says that a person has taken a message back.
type CancelAsked struct {
	ID     message.ID
	Reason string
	// Tell is true if the sender is to be told, because somebody else has done it.
	Tell bool
}

// SideQuestionAsked is an owner's question that is to be answered beside the conversation.
type SideQuestionAsked struct{ Text string }

// ChatsChecked says whether an edit or a deletion of a queued chat message may be yet to arrive. Chat messages wait meanwhile.
type ChatsChecked struct{ AreBehind bool }

func (RewordAsked) event()          {}
func (CancelAsked) event()          {}
func (ChatsChecked) event()         {}
func (Replied) event()              {}
func (Decided) event()              {}
func (RuleRemoved) event()          {}
func (OtherRecovered) event()       {}
func (ConversationsDropped) event() {}
func (ReleaseAsked) event()         {}
func (ModelChosen) event()          {}
func (CompactAsked) event()         {}
func (HandOverAsked) event()        {}
func (CheckAsked) event()           {}
func (JobRemoved) event()           {}
func (JobAdjusted) event()          {}
func (JobsListed) event()           {}
func (RetryAsked) event()           {}
func (MessageQueued) event()        {}
func (Configured) event()           {}
func (RunnerChanged) event()        {}
func (HookFired) event()            {}
func (Captured) event()             {}
func (TranscriptRead) event()       {}
func (Synced) event()               {}
func (ModRejected) event()          {}
func (Halting) event()              {}
func (InterruptAsked) event()       {}
func (SideQuestionAsked) event()    {}
