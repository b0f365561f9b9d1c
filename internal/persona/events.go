package persona

import (
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/heartbeat"
	"pantheon/internal/message"
	"pantheon/internal/schedule"
)

// An Event is something that happened to a persona.
type Event interface{ event() }

// Arrived says that a message is stored and waits.
type Arrived struct{ Ticket Ticket }

// Configured is what the configuration and the disk now say.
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
	Require  []string // the servers without which no turn starts
	Outdated bool     // it runs with arguments or an environment that have since changed
}

// Observed is the runner's latest launch. It follows that launch's last Reported.
type Observed struct {
	Launch  string
	Process Process // Absent, Backoff or Starting
	// Quit is the last launch that a person ended at the pane.
	Quit string
}

// Reported is a hook that fired.
type Reported struct{ agent.Event }

// Looked is what was on the pane at At. Every hook that had fired by now was Reported first.
type Looked struct {
	At          time.Time
	View        agent.View
	CopyMode    bool
	KeyAt       time.Time // when a person last pressed a key
	Servers     []agent.Server
	MoreServers bool // others may yet appear
	Unread      bool // the agent has not read all that was typed
}

// Halting says that the process is about to be ended on purpose.
type Halting struct{ Reason string }

// InterruptAsked says that someone wants the running turn stopped.
type InterruptAsked struct{}

// RetryAsked says that a failed init prompt or server should be tried again now.
type RetryAsked struct{}

// CheckAsked says that the session's jobs should be checked now. Reset first
// drops the learned ones, and afterwards applies the harness again.
type CheckAsked struct{ Reset bool }

// JobRemoved says that a learned job is no longer wanted.
type JobRemoved struct{ Name string }

func (CheckAsked) event()     {}
func (JobRemoved) event()     {}
func (RetryAsked) event()     {}
func (Arrived) event()        {}
func (Configured) event()     {}
func (Observed) event()       {}
func (Reported) event()       {}
func (Looked) event()         {}
func (Halting) event()        {}
func (InterruptAsked) event() {}

// An Effect is something to record or to do. The state and all of one event's
// records are committed together, before anything is typed.
type Effect interface{ effect() }

// Paste records an attempt and pastes the ticket's envelope.
type Paste struct{ Ticket Ticket }

// Press sends the keys of an action.
type Press struct{ Action agent.Action }

// LeaveCopyMode ends tmux's copy mode.
type LeaveCopyMode struct{}

// Replace ends the process, so that a new one starts.
type Replace struct{}

// Started records a receipt.
type Started struct{ ID message.ID }

// Noted adds a step to a message's history.
type Noted struct {
	ID   message.ID
	Text string
}

// Requeued records that a message will be offered again.
type Requeued struct {
	Ticket Ticket
	Why    string
}

// Finished records a message's end, which goes to its origin.
type Finished struct {
	ID      message.ID
	Outcome message.Outcome
}

// FollowedUp sends a later turn's outcome to the origin of the message that it served.
type FollowedUp struct {
	Serves  message.ID
	Outcome message.Outcome
}

// Remind queues a prompt that asks for a task's result, which came in during another origin's turn.
type Remind struct{ Task Task }

// Fired records a run that the session has begun by itself, as the message ID.
type Fired struct {
	ID  message.ID
	Job schedule.Job
}

// Delegate makes these the session's jobs that the watchdog runs.
type Delegate struct{ Jobs []schedule.Job }

// Called records a call of an MCP tool. Denial is set if the policy refused it.
type Called struct {
	Tool, Denial string
	Message      message.ID
}

// TurnEnded records a turn, whoever started it.
type TurnEnded struct {
	Turn  Turn
	State message.State
}

func (Called) effect()        {}
func (Paste) effect()         {}
func (Press) effect()         {}
func (LeaveCopyMode) effect() {}
func (Replace) effect()       {}
func (Started) effect()       {}
func (Noted) effect()         {}
func (Requeued) effect()      {}
func (Finished) effect()      {}
func (FollowedUp) effect()    {}
func (Remind) effect()        {}
func (Fired) effect()         {}
func (Delegate) effect()      {}
func (TurnEnded) effect()     {}
