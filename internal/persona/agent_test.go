package persona_test

import (
	"cmp"
	"fmt"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
)

const envelope = "envelope:"

// simulated behaves as Claude Code was measured to: Esc fires no hook and may
// put the prompt back, and a prompt during a turn is merged or runs afterwards.
type simulated struct {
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
	// conversation is the open one, and resumes the one that a pasted switch names. Without one, the switch starts a new conversation.
	conversation, resumes string
	asksByHook            bool // each dialog is also a request that an owner can decide
	serverDown            bool // a reconnection would fail
}

func (a *simulated) fresh(prefix string) string {
	a.serial++
	return fmt.Sprint(prefix, a.serial)
}

func (a *simulated) hook(event agent.Event) {
	event.Launch = a.launch
	a.spool = append(a.spool, event)
}

func (a *simulated) view(pasted message.ID) agent.View {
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

func (a *simulated) servers() []agent.Server {
	server := a.server
	server.Name, server.State = "notes", cmp.Or(server.State, agent.Connected)
	return []agent.Server{server}
}

func (a *simulated) loseServer() { a.server.State, a.serverDown = agent.Failed, true }

func (a *simulated) submitBox() {
	if prompt := a.box; prompt != "" {
		a.box, a.stash = a.stash, ""
		a.prompt(prompt)
	}
}

func (a *simulated) prompt(prompt string) {
	if strings.HasPrefix(prompt, envelope+"mend-") {
		if !a.serverDown {
			a.server = agent.Server{}
		}
		return
	}
	if strings.HasPrefix(prompt, envelope+"switch-") {
		if a.turn == "" {
			a.conversation = cmp.Or(a.resumes, a.fresh("conversation"))
			a.hook(agent.Event{Kind: agent.Opened, Conversation: a.conversation, Cleared: a.resumes == ""})
		}
		return
	}
	if strings.HasPrefix(prompt, envelope+"order-") {
		return // a command fires no prompt hook
	}
	event := agent.Event{Kind: agent.Prompted}
	if a.prepared != "" && strings.Contains(prompt, envelope+string(a.prepared)) {
		event.Message = a.prepared
	} else if strings.HasPrefix(prompt, envelope) {
		a.hook(agent.Event{Kind: agent.Refused})
		return
	}
	a.submitted = append(a.submitted, prompt)
	if a.turn == "" {
		a.turn, a.opener = a.fresh("turn"), prompt
	} else {
		a.queued = append(a.queued, prompt)
	}
	event.Turn = a.turn
	a.hook(event)
}

func (a *simulated) useTool() {
	if a.turn != "" {
		call := a.fresh("call")
		a.hook(agent.Event{Kind: agent.CallBegan, Turn: a.turn, Call: call})
		a.hook(agent.Event{Kind: agent.CallEnded, Turn: a.turn, Call: call})
		a.queued = nil
	}
}

func (a *simulated) stop(kind agent.EventKind) {
	if a.turn == "" {
		a.fault = ""
		return
	}
	a.hook(agent.Event{Kind: kind, Turn: a.turn, Text: "answer to " + a.opener, Fault: a.fault})
	a.turn, a.fault = "", ""
	if len(a.queued) > 0 {
		a.turn, a.opener, a.queued = a.fresh("turn"), a.queued[0], a.queued[1:]
	}
}

func (a *simulated) escape() {
	switch {
	case a.dialog:
		a.dialog = false
		a.hook(agent.Event{Kind: agent.SubagentEnded, Subagent: "helper"})
	case a.turn != "":
		if a.box == "" {
			a.box = a.opener
		}
		a.turn, a.queued = "", nil
	}
}

func (a *simulated) beginCall() {
	if a.call == "" && !a.dialog {
		a.call = a.fresh("call")
		a.hook(agent.Event{Kind: agent.CallBegan, Subagent: "helper", Call: a.call})
	}
}

func (a *simulated) openDialog() {
	if a.call == "" {
		return
	}
	if a.asksByHook {
		a.hook(agent.Event{Kind: agent.Asking, Subagent: "helper", Request: &approval.Request{ID: a.call, Tool: "Bash"}})
	}
	a.call = ""
	a.dialog = true
}
