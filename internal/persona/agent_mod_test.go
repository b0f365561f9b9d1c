package persona_test

import (
	"slices"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// modRequest is a submission, a yield, or else an abort.
type modRequest struct {
	id      int
	message persona.QueuedMessage
	yields  string // the turn that is to yield
}

// simulatedMod is the mod in one process of the simulated agent. What it submits never touches the input box.
type simulatedMod struct {
	launched bool // the process was launched with the mod, so it has no prompt, stop or fault hook of its own
	dead     bool // the mod has not loaded, or has died
	lingers  bool // the dead mod's last poll is still open, and swallows one request

	source  string
	events  []agent.Event // all that this source has reported
	taken   int           // the id of the last request
	waiting []modRequest  // submitted, and waiting in the agent for a turn or a dialog to end

	yielding  string // the turn that is to end in place of its next request
	hasOutput bool   // the running turn has called a tool

	refuses    bool // Esc has stopped a turn, and nothing has been typed since
	userBlocks bool // a hook of the user's refuses the next prompt
	sawTurn    bool // the mod was loaded when the running turn began
	openedTurn bool // the running turn's prompt came from the mod
}

func (m *simulatedMod) works() bool { return m.launched && !m.dead }

// listens reports whether the watchdog sees an open poll, which may be that of a dead mod.
func (m *simulatedMod) listens() bool { return m.works() || m.lingers }

func requestsHave(requests []modRequest, id message.ID) bool {
	return slices.ContainsFunc(requests, func(request modRequest) bool { return request.message.ID == id })
}

// turnHook fires a prompt, stop or fault hook.
func (a *simulatedAgent) turnHook(event agent.Event) {
	if a.mod.launched {
		a.modEvent(event)
		return
	}
	a.hook(event)
}

// modEvent numbers and reports an event, unless the mod is dead.
func (a *simulatedAgent) modEvent(event agent.Event) {
	if a.mod.works() {
		event.Mod = agent.ModEvent{Source: a.mod.source, Number: len(a.mod.events) + 1}
		a.mod.events = append(a.mod.events, event)
		a.hook(event)
	}
}

// reportEnd reports the end of the running turn, if the mod has seen that turn begin.
func (a *simulatedAgent) reportEnd(event agent.Event) {
	if a.mod.sawTurn {
		event.Kind = agent.Ended
		event.Turn = a.turn
		a.modEvent(event)
	}
}

// block reports a prompt that a hook of the user's then refuses.
func (a *simulatedAgent) block(prompted agent.Event) {
	a.mod.userBlocks = false
	prompted.Turn = a.newID("turn")
	a.modEvent(prompted)
	a.modEvent(agent.Event{Kind: agent.Blocked, Turn: prompted.Turn, Text: "not today"})
}

// repeatEvent spools one of the mod's events again, counting back from the last. It reports whether there was one.
func (a *simulatedAgent) repeatEvent(back int) bool {
	at := len(a.mod.events) - 1 - back
	if at < 0 {
		return false
	}
	a.hook(a.mod.events[at])
	return true
}

// reloadMod makes the mod forget everything. What it has submitted still waits in the agent.
func (a *simulatedAgent) reloadMod() {
	if a.mod.works() {
		a.mod.source = a.newID("source")
		a.mod.events = nil
		a.mod.taken = 0
		a.mod.sawTurn = false
		a.mod.yielding = ""
	}
}

func (a *simulatedAgent) killMod(lingers bool) {
	if a.mod.works() {
		a.mod.dead = true
		a.mod.lingers = lingers
	}
}

// take carries out a request that a poll has returned.
func (a *simulatedAgent) take(request modRequest) {
	a.mod.taken = request.id
	switch {
	case a.mod.dead:
		a.mod.lingers = false
	case request.message.ID != "":
		a.mod.waiting = append(a.mod.waiting, request)
	case request.yields != "":
		a.mod.yielding = request.yields
		if !a.mod.hasOutput {
			a.yieldIfAsked()
		}
		a.endRequest(request, "")
	case a.turn == "" || !a.mod.sawTurn:
		a.endRequest(request, "no turn has started")
	default:
		a.cutTurnOff()
		a.endRequest(request, "")
	}
	a.startWaiting()
}

func (a *simulatedAgent) yieldIfAsked() {
	if a.turn != "" && a.mod.yielding == a.turn && a.mod.works() && a.mod.sawTurn {
		a.reportEnd(agent.Event{Yielded: true, HasOutput: a.mod.hasOutput})
		a.turn = ""
		a.queued = nil
		a.startWaiting()
	}
}

// startWaiting runs what the mod has submitted, once no turn or dialog is in the way.
func (a *simulatedAgent) startWaiting() {
	for len(a.mod.waiting) > 0 && a.turn == "" && !a.dialog {
		request := a.mod.waiting[0]
		a.mod.waiting = a.mod.waiting[1:]
		if a.mod.refuses {
			a.endRequest(request, "the user has interrupted")
			continue
		}
		a.submit(envelope+string(request.message.ID), request.message)
		a.mod.openedTurn = true
		a.endRequest(request, "")
	}
}

func (a *simulatedAgent) endRequest(request modRequest, refusal string) {
	a.modEvent(agent.Event{Kind: agent.RequestEnded, ModRequest: request.id, Text: refusal})
}
