package persona

import (
	"time"

	"pantheon/internal/agent"
)

// A process is launched either with the mod or with the hooks that keys need. With the mod, keys still deliver what the
// agent refuses from it, and the mod gives their receipt. So a process whose mod fails must be replaced.

const (
	// modSilenceLimit is how long the mod may go without listening. It reconnects to a new watchdog within a second.
	modSilenceLimit = 15 * time.Second
	// commandLimit is how long an agent that looks idle may take over a command, as when it waits for a server.
	commandLimit = 2 * time.Minute
)

// Mod is what is known of the mod in the present process.
type Mod struct {
	// Launched is true if the process was launched with the mod. That shows at its first hook.
	Launched  bool           `json:"launched,omitempty"`
	LastEvent agent.ModEvent `json:"last_event,omitzero"`

	listening bool
}

// ModFailure is why launches go without the mod. It holds until the agent's version changes, or a person asks for another try.
type ModFailure struct {
	Why          string `json:"why,omitempty"`
	AgentVersion string `json:"agent_version,omitempty"`
}

// WhyModFailed returns "" unless the mod has failed with that version of the agent.
func (s *State) WhyModFailed(agentVersion string) string {
	if s.ModFailure.AgentVersion != agentVersion {
		return ""
	}
	return s.ModFailure.Why
}

// OpenModRequests returns the ids of the requests that the mod may still carry out.
func (s *State) OpenModRequests() (ids []int) {
	if s.Delivery.Phase == Submitted {
		ids = append(ids, s.Delivery.Request)
	}
	if s.Turn.Phase == TurnRunning && s.Turn.AbortRequest != 0 {
		ids = append(ids, s.Turn.AbortRequest)
	}
	if s.Turn.Phase == TurnRunning && s.Turn.YieldRequest != 0 {
		ids = append(ids, s.Turn.YieldRequest)
	}
	return append(ids, s.sideQuestions...)
}

// way returns how the open delivery reaches the agent, or how the next one will if none is open.
func (s *State) way() agent.Way {
	switch {
	case !s.Mod.Launched || s.modTrouble() != "":
		return agent.ByKeys
	case s.Delivery.Phase == Submitted:
		return agent.ByMod
	case s.Delivery.Phase != NoDelivery:
		return agent.ByKeys
	case s.since(s.StalePasteAt) < abandonedAfter:
		return agent.ByKeys // an old paste may have to be erased first
	}
	return agent.ByMod
}

// MaySkipCapture reports whether something could be submitted now, if the agent's files show that it is ready.
// A submission types nothing, so the screen matters only where the files do not tell enough.
func (s *State) MaySkipCapture() bool {
	if !s.Process.Live() || s.Halting != "" || s.Delivery.Phase != NoDelivery || s.way() != agent.ByMod {
		return false
	}
	hasSeenSession := !s.screen.At.Before(s.OpenedAt)
	mayNeedRestart := s.settings.Outdated || s.settings.MemoryUse != UnderLimit
	needsCapture := len(s.settings.Require) > 0 || s.Overflowed() // a capture also reads the servers' states and a compaction's error
	return hasSeenSession && !mayNeedRestart && !needsCapture && s.wantsBox()
}

func (s *State) onSynced(event Synced) {
	s.Mod.listening = event.ModListening
	if event.ModListening {
		s.liveness.modSilentSince = time.Time{}
	}
	s.recordGivingWay()
	s.askToYield()
	if event.Ready && s.MaySkipCapture() && len(s.holds()) == 0 {
		s.checkJobs()
		s.deliver()
	}
}

// isRepeat reports whether an event of the mod's has been applied before. If not, it notes the event as the last.
func (s *State) isRepeat(event agent.ModEvent) bool {
	if event.Source == "" {
		return false
	}
	if last := s.Mod.LastEvent; event.Source == last.Source && event.Number <= last.Number {
		return true
	}
	s.Mod.LastEvent = event
	return false
}

// onRequestEnded handles the end of a request to the mod. A refused delivery falls back to keys, and a command's delivery is complete.
// An accepted prompt needs nothing here, because its delivery ends with its receipt.
func (s *State) onRequestEnded(event agent.Event) {
	delivery := s.Delivery
	if s.endSideQuestion(event) || delivery.Phase != Submitted || delivery.Request != event.ModRequest {
		return
	}
	msg := delivery.Message
	switch {
	case event.Text != "":
		s.Delivery = Delivery{Phase: Refused, Message: msg, At: s.now}
		if msg.Stored() {
			s.emit(Noted{msg.ID, "the agent refused it from the mod, so it goes by keys: " + event.Text})
		}
	case msg.Command != "":
		s.commandDelivered()
	}
}

func (s *State) canAbort() bool { return s.Mod.listening && s.Turn.AbortRequest == 0 }

// abortTurn asks the mod to stop the running turn.
func (s *State) abortTurn() {
	s.Turn.AbortRequest = s.nextNumber()
	s.pressedAt = s.now
	s.emit(Abort{s.Turn.AbortRequest})
}

func (s *State) modIsSilent() bool { return s.Mod.Launched && !s.Mod.listening }

// modTrouble says how the mod has failed, if it has.
func (s *State) modTrouble() string {
	limit := receiptWait
	if s.Delivery.Message.Command != "" {
		limit = commandLimit
	}
	lastIdle := s.screen.At.Sub(s.screen.idleAt)
	switch {
	case s.Delivery.Phase == Submitted && s.since(s.Delivery.At) >= limit && !s.screen.idleAt.IsZero() && lastIdle >= limit:
		return "the mod did not confirm what it was given"
	case !s.heldFor(s.liveness.modSilentSince, modSilenceLimit):
		return ""
	case s.Mod.LastEvent.Source == "":
		return "the mod did not load"
	}
	return "the mod stopped answering"
}

// mustLeaveMod reports whether the process is to be replaced by one without the mod now.
// That does not wait for a background task, because only the mod could tell of its result.
func (s *State) mustLeaveMod() bool {
	pasteUnderWay := s.Delivery.Phase == Entered && s.since(s.Delivery.At) < receiptWait
	return s.modTrouble() != "" && !pasteUnderWay && s.restsAtEmptyPrompt()
}

// leaveMod replaces the process with one that has the hooks that keys need.
func (s *State) leaveMod(why string) {
	s.ModFailure = ModFailure{Why: why, AgentVersion: s.settings.AgentVersion}
	s.emit(Replace{why + ", so the persona goes on by keys"})
}

// mayHaveRunUnreported reports whether the open delivery's prompt has been handed over, and only the mod could give its receipt.
// A mod can die unnoticed, and a person can press Enter on a paste, so such a prompt may have reached the model.
func (s *State) mayHaveRunUnreported() bool {
	return s.Mod.Launched && (s.Delivery.Phase == Submitted || s.Delivery.isTyped())
}
