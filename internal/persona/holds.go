package persona

import (
	"slices"

	"pantheon/internal/agent"
)

// Hold is a reason why nothing is delivered now.
type Hold string

// The holds.
const (
	HoldNoHooks      Hold = "no_hooks"        // no hook would confirm a delivery
	HoldUnread       Hold = "not_responding"  // the agent does not take what was typed
	HoldServers      Hold = "mcp"             // MCP servers are connecting
	HoldRequired     Hold = "required_server" // a server that the persona needs is not connected
	HoldLimit        Hold = "limit"           // the model is over a limit, overloaded or logged out
	HoldSwitch       Hold = "switch"          // no hook has confirmed a change of conversation yet
	HoldTask         Hold = "background_task" // a change of conversation would lose its result
	HoldBusy         Hold = "busy"            // a turn runs
	HoldToolCall     Hold = "tool_call"       // a call may be about to open a dialog
	HoldTyping       Hold = "typing"          // a person is at the keys
	HoldMode         Hold = "mode"            // copy mode, shell mode or a panel
	HoldDialog       Hold = "dialog"          // a question waits for a person
	HoldUnrecognised Hold = "unknown_screen"  // the screen is not the prompt
	HoldDraft        Hold = "draft"           // a person's text is in the box
	HoldEdited       Hold = "edited_paste"    // a person may have changed Pantheon's text
	HoldKeys         Hold = "key_bindings"    // no key is sure to submit a message
	HoldSmallPane    Hold = "small_pane"      // the pane cannot show the input box
	HoldInputOff     Hold = "input_off"       // tmux drops what is typed into the pane
	HoldPoisoned     Hold = "poisoned"        // the model's API refuses every request of the conversation
	HoldHarness      Hold = "harness"         // the init prompt is due, and its file is missing
	HoldInitFailed   Hold = "init_failed"     // the init prompt failed, and waits for its next try
)

// holds lists the reasons not to deliver, as of the latest capture.
func (s *State) holds() []Hold {
	view := s.screen.View
	atPrompt := view.Screen == agent.Prompt
	var holds []Hold
	add := func(hold Hold, applies bool) {
		if applies {
			holds = append(holds, hold)
		}
	}
	add(HoldNoHooks, s.hooksMissing())
	add(HoldUnread, s.screen.Unread)
	add(HoldServers, s.connecting())
	add(HoldRequired, s.missingServer())
	add(HoldSwitch, s.switching())
	add(HoldTask, s.waitingOnTask())
	add(HoldLimit, s.limited())
	add(HoldBusy, s.agentBusy())
	add(HoldToolCall, s.callCanAsk())
	add(HoldTyping, s.since(s.screen.KeyAt) < typingPause)
	add(HoldMode, s.screen.CopyMode || view.Screen == agent.Mode)
	add(HoldDialog, view.Screen == agent.Dialog)
	add(HoldUnrecognised, view.Screen == agent.Unrecognised && !s.screen.Cramped)
	add(HoldSmallPane, s.screen.Cramped)
	add(HoldInputOff, s.screen.InputOff)
	add(HoldKeys, s.lacksKeys())
	add(HoldPoisoned, s.heldByPoison())
	add(HoldDraft, atPrompt && s.box() == agent.Draft)
	add(HoldEdited, atPrompt && s.box() == agent.Edited)
	add(HoldHarness, s.initDue() && s.settings.Harness == "")
	add(HoldInitFailed, s.initDue() && s.now.Before(s.Init.RetryAt))
	return holds
}

// agentBusy reports whether the agent is working on a turn, a compaction or a command, or has prompts in its own queue.
func (s *State) agentBusy() bool {
	view := s.screen.View
	looksBusy := view.Screen == agent.Prompt && view.Activity != agent.Idle
	return s.Turn.Phase != NoTurn || s.Compacting || s.awaitsCommand() || len(s.MergedPrompts) > 0 || looksBusy
}

// lacksKeys reports whether the prompt is shown, and the user's bindings leave no key for some step of a delivery.
func (s *State) lacksKeys() bool {
	hasAll := s.hasKey(s.submitAction()) && s.hasKey(agent.Probe) && s.hasKey(agent.Erase)
	return s.screen.View.Screen == agent.Prompt && !hasAll
}

// only reports whether hold is the one thing in the way.
func only(holds []Hold, hold Hold) bool { return slices.Equal(holds, []Hold{hold}) }
