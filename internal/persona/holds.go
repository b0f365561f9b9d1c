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
	HoldMod          Hold = "mod"             // the mod does not answer, so it would give no receipt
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
	HoldReserve      Hold = "usage_reserve"   // only jobs' work waits, and it gives way to people
	HoldInitFailed   Hold = "init_failed"     // the init prompt failed, and waits for its next try
)

// holdList collects the holds that apply.
type holdList []Hold

func (l *holdList) add(hold Hold, applies bool) {
	if applies {
		*l = append(*l, hold)
	}
}

// holds lists the reasons not to deliver, as of the latest capture.
func (s *State) holds() []Hold {
	var holds holdList
	holds.add(HoldNoHooks, s.hooksMissing())
	holds.add(HoldMod, s.modIsSilent() || s.modTrouble() != "")
	holds.add(HoldUnread, s.screen.Unread)
	holds.add(HoldServers, s.connecting())
	holds.add(HoldRequired, s.missingServer())
	holds.add(HoldSwitch, s.switching())
	holds.add(HoldTask, s.waitingOnTask())
	holds.add(HoldLimit, s.limited())
	holds.add(HoldBusy, s.agentBusy())
	if s.way() == agent.ByMod {
		holds = append(holds, s.modHolds()...)
	} else {
		holds = append(holds, s.keyHolds()...)
	}
	holds.add(HoldPoisoned, s.heldByPoison())
	holds.add(HoldHarness, s.initDue() && s.settings.Harness == "")
	holds.add(HoldInitFailed, s.initDue() && s.now.Before(s.Init.RetryAt))
	return holds
}

// modHolds returns the holds of a delivery by the mod. Behind these screens a submitted prompt would wait inside the agent,
// where nobody can change or cancel it.
func (s *State) modHolds() (holds holdList) {
	if s.captureIsOutdated() {
		return nil
	}
	view := s.screen.View
	holds.add(HoldMode, view.Screen == agent.Mode && view.Activity != agent.Idle && s.Turn.Phase == NoTurn)
	holds.add(HoldDialog, view.Screen == agent.Dialog)
	return holds
}

// keyHolds returns the holds of a delivery by keys: everything that could make a paste or a key get lost or mean something else.
func (s *State) keyHolds() (holds holdList) {
	view := s.screen.View
	atPrompt := view.Screen == agent.Prompt
	holds.add(HoldToolCall, s.callCanAsk())
	holds.add(HoldTyping, s.since(s.screen.KeyAt) < typingPause)
	holds.add(HoldMode, s.screen.CopyMode || view.Screen == agent.Mode)
	holds.add(HoldDialog, view.Screen == agent.Dialog)
	holds.add(HoldUnrecognised, view.Screen == agent.Unrecognised && !s.screen.Cramped)
	holds.add(HoldSmallPane, s.screen.Cramped)
	holds.add(HoldInputOff, s.screen.InputOff)
	holds.add(HoldKeys, s.lacksKeys())
	holds.add(HoldDraft, atPrompt && s.box() == agent.Draft)
	holds.add(HoldEdited, atPrompt && s.box() == agent.Edited)
	return holds
}

// captureIsOutdated reports whether the mod has told of a turn's end since the latest capture.
func (s *State) captureIsOutdated() bool {
	return s.Mod.Launched && s.Turn.Phase == NoTurn && s.screen.At.Before(s.changedAt)
}

// agentBusy reports whether the agent is working on a turn, a compaction or a command, or has prompts in its own queue.
func (s *State) agentBusy() bool {
	view := s.screen.View
	looksBusy := view.Activity == agent.Busy && s.way() == agent.ByMod || view.Screen == agent.Prompt && view.Activity != agent.Idle
	return s.hasKnownWork() || looksBusy && !s.captureIsOutdated()
}

// hasKnownWork reports whether the hooks, or Pantheon's own commands, show that the agent is at work.
func (s *State) hasKnownWork() bool {
	return s.Turn.Phase != NoTurn || s.Compacting || s.awaitsCommand() || len(s.MergedPrompts) > 0
}

// lacksKeys reports whether the prompt is shown, and the user's bindings leave no key for some step of a delivery.
func (s *State) lacksKeys() bool {
	hasAll := s.hasKey(s.submitAction()) && s.hasKey(agent.Probe) && s.hasKey(agent.Erase)
	return s.screen.View.Screen == agent.Prompt && !hasAll
}

// only reports whether hold is the one thing in the way.
func only(holds []Hold, hold Hold) bool { return slices.Equal(holds, []Hold{hold}) }
