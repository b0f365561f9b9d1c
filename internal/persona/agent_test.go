package persona_test

import (
	"cmp"
	"fmt"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// envelope stands for the whole envelope of a message. The message's id follows it.
const envelope = "envelope:"

// simulatedAgent behaves as Claude Code does: Esc fires no hook and may
// put the prompt back, and a prompt during a turn is merged or runs afterwards.
type simulatedAgent struct {
	launch     string
	box, stash string
	cursor     int
	turn       string   // the running turn's id
	opener     string   // the prompt that opened it
	queued     []string // submitted during the turn
	call       string   // a subagent's call that has yet to open its dialog
	dialog     bool
	copyMode   bool
	serial     int
	prepared   message.ID // the paste that the hook lets through
	spool      []agent.Event
	submitted  []string
	server     agent.Server
	fault      agent.Fault // of the next stop
	// conversation is the open conversation. resumes is the conversation that the next switch resumes; if it is empty, the
	// switch starts a new one.
	conversation, resumes string
	asksByHook            bool // each dialog is also a request that an owner can decide
	serverDown            bool // a reconnection would fail

	mod simulatedMod
	// pasted is what the latest paste says in its envelope, of which the box shows only the id.
	pasted persona.QueuedMessage
	// onRun is told of each prompt of Pantheon's that reaches the model, whether or not a hook reports it.
	onRun func(persona.QueuedMessage)
	// recent has the last prompt that found the agent idle, and all prompts since.
	recent []string
}

func (a *simulatedAgent) newID(prefix string) string {
	a.serial++
	return fmt.Sprint(prefix, a.serial)
}

// hook writes an event to the spool.
func (a *simulatedAgent) hook(event agent.Event) {
	event.Launch = a.launch
	a.spool = append(a.spool, event)
}

// view returns the pane as a capture reads it. pasted is the message that the watchdog has pasted last.
func (a *simulatedAgent) view(pasted message.ID) agent.View {
	view := agent.View{Screen: agent.Prompt, Activity: agent.Idle, Content: a.box, Stashed: a.stash != "", Cursor: agent.Cursor{X: a.cursor}}
	switch own := envelope + string(pasted); {
	case a.dialog:
		return agent.View{Screen: agent.Dialog, Activity: agent.Waiting}
	case a.box == own:
		view.Box = agent.Own
	case strings.Contains(a.box, own):
		view.Box = agent.Edited
	case a.box != "":
		view.Box = agent.Draft
	}
	if a.turn != "" {
		view.Activity = agent.Busy
	}
	return view
}

func (a *simulatedAgent) servers() []agent.Server {
	server := a.server
	server.Name = "notes"
	server.State = cmp.Or(server.State, agent.Connected)
	return []agent.Server{server}
}

func (a *simulatedAgent) loseServer() {
	a.server.State = agent.Failed
	a.serverDown = true
}

func (a *simulatedAgent) submitBox() {
	if prompt := a.box; prompt != "" {
		a.box = a.stash
		a.stash = ""
		a.prompt(prompt)
		a.mod.refuses = a.mod.refuses && isCommand(prompt)
	}
}

// isCommand reports whether a prompt is one of the watchdog's slash commands, which it knows by the prefix of the id.
func isCommand(prompt string) bool {
	return strings.HasPrefix(prompt, envelope+"mend-") || strings.HasPrefix(prompt, envelope+"switch-") || strings.HasPrefix(prompt, envelope+"order-")
}

// runCommand carries out a slash command, for which no prompt hook fires.
func (a *simulatedAgent) runCommand(command string) {
	switch {
	case strings.HasPrefix(command, envelope+"mend-") && !a.serverDown:
		a.server = agent.Server{}
	case strings.HasPrefix(command, envelope+"switch-") && a.turn == "":
		a.open(a.resumes)
	}
}

// open resumes a conversation, or starts a new one if none is named.
func (a *simulatedAgent) open(resumes string) {
	a.conversation = cmp.Or(resumes, a.newID("conversation"))
	a.recent = nil
	a.hook(agent.Event{Kind: agent.Opened, Conversation: a.conversation, Cleared: resumes == "", Resumed: resumes != "", WithMod: a.mod.launched})
}

// prompt submits text that does not come from the mod.
func (a *simulatedAgent) prompt(prompt string) {
	var carried persona.QueuedMessage
	if strings.Contains(prompt, envelope+string(a.pasted.ID)) {
		carried = a.pasted
	}
	a.submit(prompt, carried)
}

// submit runs a prompt or a command, whichever way it came. carried is Pantheon's message in it, if it has one.
func (a *simulatedAgent) submit(prompt string, carried persona.QueuedMessage) {
	if isCommand(prompt) {
		a.runCommand(prompt)
		return
	}
	event := agent.Event{Kind: agent.Prompted}
	if a.prepared != "" && strings.Contains(prompt, envelope+string(a.prepared)) {
		event.Message = a.prepared
	} else if strings.HasPrefix(prompt, envelope) && !a.mod.dead {
		a.turnHook(agent.Event{Kind: agent.Refused})
		return
	}
	if a.mod.userBlocks && a.mod.works() && a.turn == "" {
		a.block(event)
		return
	}
	a.submitted = append(a.submitted, prompt)
	if a.turn == "" {
		a.beginTurn(prompt)
		a.recent = nil
	} else {
		a.queued = append(a.queued, prompt)
	}
	a.recent = append(a.recent, prompt)
	event.Turn = a.turn
	a.turnHook(event)
	if carried.ID != "" {
		a.onRun(carried)
	}
}

func (a *simulatedAgent) beginTurn(opener string) {
	a.turn = a.newID("turn")
	a.opener = opener
	a.mod.sawTurn = true
	a.mod.openedTurn = false
	a.mod.hasOutput = false
}

func (a *simulatedAgent) useTool() {
	if a.turn != "" {
		call := a.newID("call")
		a.hook(agent.Event{Kind: agent.CallBegan, Turn: a.turn, Call: call})
		a.hook(agent.Event{Kind: agent.CallEnded, Turn: a.turn, Call: call})
		a.queued = nil
		a.mod.hasOutput = true
		a.yieldIfAsked()
	}
}

// stop ends the running turn with an answer or a fault, and starts the next prompt that waits.
func (a *simulatedAgent) stop(kind agent.EventKind) {
	if a.turn == "" {
		a.fault = ""
		return
	}
	if kind == agent.Faulted {
		a.reportEnd(agent.Event{Failed: true}) // the agent does not wait for a fault's hook
	}
	a.turnHook(agent.Event{Kind: kind, Turn: a.turn, Text: "answer to " + a.opener, Fault: a.fault, Final: a.mod.launched})
	if kind == agent.Stopped {
		a.reportEnd(agent.Event{})
	}
	a.turn = ""
	a.fault = ""
	if len(a.queued) > 0 {
		a.beginTurn(a.queued[0])
		a.queued = a.queued[1:]
	}
	a.startWaiting()
}

// escape is a press of Esc, which closes a dialog or else stops the running turn.
func (a *simulatedAgent) escape() {
	switch {
	case a.dialog:
		a.dialog = false
		a.hook(agent.Event{Kind: agent.SubagentEnded, Subagent: "helper"})
	case a.turn != "":
		if a.box == "" && !a.mod.openedTurn {
			a.box = a.opener
		}
		a.mod.refuses = true
		a.cutTurnOff()
	}
	a.startWaiting()
}

func (a *simulatedAgent) cutTurnOff() {
	a.reportEnd(agent.Event{})
	a.turn = ""
	a.queued = nil
}

func (a *simulatedAgent) beginCall() {
	if a.call == "" && !a.dialog {
		a.call = a.newID("call")
		a.hook(agent.Event{Kind: agent.CallBegan, Subagent: "helper", Call: a.call})
	}
}

func (a *simulatedAgent) openDialog() {
	if a.call == "" {
		return
	}
	if a.asksByHook {
		a.hook(agent.Event{Kind: agent.Asking, Subagent: "helper", Request: &approval.Request{ID: a.call, Tool: "Bash"}})
	}
	a.call = ""
	a.dialog = true
}
