package agent

import "time"

// Capture is a pane's content with its colour codes.
type Capture struct {
	Text, Title  string
	Cursor       Cursor
	CursorHidden bool
}

// Cursor is a cell's position, counted from 0.
type Cursor struct{ X, Y int }

// Screen is what a pane shows.
type Screen int

// The screens. Text is typed at Prompt only.
const (
	Unrecognised Screen = iota
	Prompt              // the ordinary input box
	Mode                // a mode or a read-only panel that Leave ends without loss
	Dialog              // a question, or anything else that only a person should close
)

// Box is what the input box holds.
type Box int

// The contents of the box.
const (
	Empty  Box = iota
	Own        // Pantheon's latest paste, and nothing else
	Edited     // that paste, changed or with more text
	Draft      // someone else's text
)

// Activity says whether the agent's main thread is at work.
type Activity int

// The activities.
const (
	Unknown Activity = iota
	Idle
	Busy
	Waiting
)

// StartupDialog is a start-up question that the configuration can answer.
type StartupDialog int

// The start-up dialogs.
const (
	NoStartupDialog StartupDialog = iota
	TrustWorkspace
	BypassPermissions
)

// View is an agent's reading of its screen and its files.
type View struct {
	Screen       Screen
	Box          Box
	Activity     Activity
	Stashed      bool // a draft is stashed, and a second stash would overwrite it
	Reconnecting bool // the Mode shows a reconnection, and ends with it
	Cursor       Cursor
	// Content changes when a person changes the draft, mode or dialog.
	Content string
	// ScreenHash changes whenever the agent draws, and Progress only when its model has said more.
	ScreenHash, Progress string
	// Title names the mode or dialog for a person.
	Title         string
	StartupDialog StartupDialog
	// Offer is true if the agent has opened the Dialog by itself, and Leave closes it without a choice.
	Offer bool
	// Key leaves the Mode, or takes one step towards the "yes" of the StartupDialog.
	Key string
	// Conversation is the start of the conversation's id. It is set by an agent whose hooks report a new conversation only at its first prompt.
	Conversation string
	// Failure is the error that ended the latest turn. It is set by an agent that has no hook for errors.
	Failure Failure
	// CompactionFailure is the error that ended a compaction, if that is the last thing that happened.
	CompactionFailure Failure
	Bindings          Bindings
	// HooksOff names the setting that keeps the agent from running Pantheon's hooks, if one does.
	HooksOff string
	// LoginExpiry is the agent's notice that its login is about to lapse, while it shows one.
	LoginExpiry string
	// LoginRefusal is the API's authentication error, while the agent keeps retrying after it has failed to renew its login.
	LoginRefusal string
	// Version is the version of the running process, if the agent reports it.
	Version string
}

// Bindings says which keys do what, for an agent whose keys a user can rebind. The zero value has a key for every action.
type Bindings struct {
	// Keys has the tmux keys for each action. An action that is listed without keys cannot be done.
	Keys map[Action][]string
	// Unknown is true if no key at all may be pressed.
	Unknown bool
	// Problem says why an action has no key.
	Problem string
	// Keymaps are all the versions of the user's bindings that the process may have read. The caller
	// passes them back in Session.Keymaps.
	Keymaps []string
	// RestartHelps is true if only an earlier version of the bindings leaves an action without a key.
	RestartHelps bool
}

// Has reports whether an action can be done.
func (b Bindings) Has(action Action) bool {
	keys, listed := b.Keys[action]
	return !b.Unknown && (!listed || len(keys) > 0)
}

// Failure is the error that ended a turn.
type Failure struct {
	Turn, Text string
	Fault      Fault
	ResetAt    time.Time // zero unless the text says when a limit ends
}

// Action is something that the watchdog does with keys.
type Action string

// The actions.
const (
	Submit Action = "submit"
	// SubmitSafely submits with keys that mean nothing to a dialog.
	SubmitSafely Action = "submit safely"
	// Probe moves the cursor, to show that all earlier keys have been read.
	Probe     Action = "probe"
	Erase     Action = "erase"
	Stash     Action = "stash"
	Leave     Action = "leave"
	Agree     Action = "agree"
	Interrupt Action = "interrupt"
)

// UsualKeys returns the keys that most terminal programs use for an action, and otherwise the view's Key.
func UsualKeys(action Action, view View) []string {
	switch action {
	case Submit, SubmitSafely:
		return []string{"Enter"}
	case Probe:
		return []string{"Left"}
	case Interrupt:
		return []string{"Escape"}
	default:
		return []string{view.Key}
	}
}

// SlashCommand is one of the agent's own commands.
type SlashCommand string

// The slash commands.
const (
	Reconnect SlashCommand = "reconnect" // connect every MCP server that is not, and leave the others alone
	Compact   SlashCommand = "compact"
	Resume    SlashCommand = "resume" // go on with another conversation in the same process
	Clear     SlashCommand = "clear"  // start a new conversation in the same process
)
