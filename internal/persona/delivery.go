package persona

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// InterlockLimit is the longest that hooks are kept waiting for a delivery.
const InterlockLimit = 2 * time.Second

const (
	receiptWait = 10 * time.Second
	maxPastes   = 3
	enterRepeat = 2 * time.Second
	maxEnters   = 3
	// A key whose effect has not shown on the screen is repeated after this long.
	keyRepeat = 5 * time.Second
	// An interrupted prompt is back in the input box within this time, if it comes back at all.
	stalePasteWait = time.Second
)

// DeliveryPhase is how far a delivery has come. It also says which way has the message.
type DeliveryPhase string

// The phases of a delivery. The receipt ends it.
const (
	NoDelivery DeliveryPhase = ""
	Submitted  DeliveryPhase = "submitted" // the mod has it
	Refused    DeliveryPhase = "refused"   // the agent has refused it from the mod, and it is yet to be pasted
	Pasted     DeliveryPhase = "pasted"
	Entered    DeliveryPhase = "entered"
)

// Delivery is the one message on its way into the agent.
type Delivery struct {
	Phase   DeliveryPhase `json:"phase,omitempty"`
	Message QueuedMessage `json:"ticket,omitzero"`
	At      time.Time     `json:"at,omitzero"`       // of the submission, or the last paste or Enter
	Request int           `json:"request,omitempty"` // the id under which the mod has it
	Pastes  int           `json:"pastes,omitempty"`
	Enters  int           `json:"enters,omitempty"`
	Cursor  agent.Cursor  `json:"cursor,omitzero"` // at the last Enter
}

// isTyped reports whether the delivery's text has been put into the input box.
func (d Delivery) isTyped() bool { return d.Phase == Pasted || d.Phase == Entered }

// Interlocked reports whether hooks must still be kept waiting: an Enter is on
// its way, and no dialog may open before it lands.
func (s *State) Interlocked(now time.Time) bool {
	return s.Delivery.Phase == Entered && now.Sub(s.Delivery.At) < InterlockLimit
}

// onCapture updates the state from a capture of the pane, and then acts on it. Pantheon types only in response to a capture.
func (s *State) onCapture(capture Captured) {
	view := capture.View
	s.inferHooks(view)
	s.updateScreen(capture)
	if view.Screen == agent.Dialog {
		s.sawDialog()
	}
	s.settleTurn()
	s.forgetStalePaste(view)
	s.settleCommand()
	s.trackServerFailures()
	s.watchRequests()
	s.updateLiveness()
	s.forgetLimit()
	s.forgetRelays()
	s.waitingOnTaskSince = s.heldSince(s.waitingOnTask(), s.waitingOnTaskSince)
	s.stopWaitingForTask()
	s.checkJobs()
	s.act(view)
}

// forgetStalePaste stops expecting an ended message's paste, once it has had time to return to the box and has not.
func (s *State) forgetStalePaste(view agent.View) {
	noPasteInBox := view.Screen == agent.Prompt && (view.Box == agent.Empty || view.Box == agent.Draft)
	if noPasteInBox && s.idleFor(stalePasteWait) && s.since(s.StalePasteAt) >= stalePasteWait {
		s.StalePasteAt = time.Time{}
	}
}

// act takes the most urgent step that the screen allows, if there is one.
func (s *State) act(view agent.View) {
	// These two holds stop messages, but not the command or the test prompt that lifts them.
	holds := slices.DeleteFunc(s.holds(), func(hold Hold) bool { return hold == HoldRequired || hold == HoldPoisoned })
	if s.Halting != "" {
		return
	}
	if s.handleHang() {
		return
	}
	switch {
	case s.Turn.Interrupt && s.Turn.Phase == TurnRunning:
		s.interrupt()
	case s.mustLeaveMod():
		s.leaveMod(s.modTrouble())
	case s.settings.Outdated && s.replaceable():
		s.emit(Replace{"its configuration changed"})
	case view.Bindings.RestartHelps && s.way() == agent.ByKeys && s.replaceable():
		s.emit(Replace{"its key bindings changed"})
	case s.canDecline():
		s.decline()
	case s.asksOnlyConsent(holds):
		s.giveConsent()
	case len(holds) == 0:
		s.deliver()
	case s.shouldClearObstacle(holds):
		s.clearObstacle(holds)
	}
}

// shouldClearObstacle reports whether something waits for the input box behind an abandoned obstacle,
// and no key that was pressed for that obstacle may still take effect.
func (s *State) shouldClearObstacle(holds []Hold) bool {
	if s.way() == agent.ByMod && !slices.Contains(holds, HoldMode) {
		return false
	}
	mayPress := s.pressedAt.Before(s.screen.obstacleAt) || s.since(s.pressedAt) >= keyRepeat
	return s.wantsBox() && !s.limited() && s.abandoned() && mayPress
}

// wantsBox reports whether Pantheon has something to type into the input box.
func (s *State) wantsBox() bool {
	if s.Delivery.Phase != NoDelivery {
		return true
	}
	if s.missingServer() {
		return s.reconnectDue()
	}
	return len(s.deliverable()) > 0 ||
		s.mustReturnToMain() ||
		s.testDue() ||
		s.initWanted() ||
		s.repairDue ||
		s.SlashCommand != "" ||
		s.notePhase == noteWanted
}

// clearObstacle leaves a mode or puts a draft aside, but only where that loses none of a person's work.
func (s *State) clearObstacle(holds []Hold) {
	switch {
	case s.screen.CopyMode:
		s.emit(LeaveCopyMode{})
	case s.screen.View.Screen == agent.Mode && !slices.Contains(holds, HoldToolCall) && s.hasKey(agent.Leave):
		s.screen.clearings++
		s.press(agent.Leave)
	case only(holds, HoldDraft) && strings.TrimSpace(s.screen.View.Content) == "":
		s.screen.clearings++
		s.press(agent.Erase) // blanks cannot be stashed
	case s.awaitsReceipt():
		// The Enter has brought a stashed draft back. If the draft were stashed again, no prompt would follow to return it.
	case only(holds, HoldDraft) && s.canStash():
		s.screen.clearings++
		s.screen.stashed = s.screen.obstacle
		s.press(agent.Stash)
	}
}

func (s *State) canStash() bool {
	return !s.settings.NoStash && !s.screen.View.Stashed && s.hasKey(agent.Stash)
}

// awaitsReceipt reports whether Enter was pressed so recently that its hook may still confirm the delivery.
func (s *State) awaitsReceipt() bool {
	return s.Delivery.Phase == Entered && s.since(s.Delivery.At) < receiptWait
}

// deliver takes the next step when nothing holds delivery.
func (s *State) deliver() {
	switch {
	case s.Delivery.Phase == Submitted:
		// The mod has it, so the keys must not try it as well.
	case s.way() == agent.ByMod:
		s.startDelivery()
	case s.box() == agent.Own:
		s.enterOrErase()
	case s.Delivery.Phase == Refused:
		s.pasteAgain()
	case s.Delivery.Phase != NoDelivery:
		if s.receiptOverdue() {
			s.pasteAgain()
		}
	case s.StalePasteAt.IsZero():
		s.startDelivery()
	}
}

// enterOrErase deals with Pantheon's own text in the input box.
func (s *State) enterOrErase() {
	entersFailed := s.Delivery.Enters >= maxEnters && s.probed()
	switch {
	case !s.Delivery.isTyped() || entersFailed:
		if s.since(s.pressedAt) >= enterRepeat {
			s.press(agent.Erase)
		}
	case s.Delivery.Phase == Pasted && s.deliveryIsStale():
		s.dropDelivery()
	case s.since(s.screen.obstacleAt) >= s.settings.Settle:
		s.pressEnter()
	}
}

// receiptOverdue reports whether the agent has been idle with an empty box for too long to still confirm the delivery.
func (s *State) receiptOverdue() bool {
	return s.since(s.Delivery.At) >= receiptWait && s.idleFor(receiptWait) && s.emptyFor(receiptWait)
}

// startDelivery hands over whatever is due first. Pantheon's own prompts and commands go before messages.
func (s *State) startDelivery() {
	if s.settings.Removed {
		return
	}
	if s.reconnectDue() && (s.missingServer() || !s.wantsBox() || s.reconnects.asked) {
		s.reconnect()
		return
	}
	if !s.wantsBox() || s.notePhase == noteWritten {
		return
	}
	_, hasYielded := s.yieldedMessage()
	switch {
	case s.mustReturnToMain():
		s.switchFor(QueuedMessage{})
	case hasYielded && (!s.harnessUnread() || s.harnessForMessage() != ""):
		s.deliverMessage()
	case s.testDue() && s.SlashCommand == "":
		s.handOver(QueuedMessage{ID: s.ownID("test"), IsTest: true})
	case s.notePhase == noteWanted:
		s.handOver(QueuedMessage{ID: s.ownID("note"), HandOver: true})
	case s.SlashCommand != "":
		s.handOver(QueuedMessage{ID: s.ownID("order"), Command: s.SlashCommand})
	case s.initDue() && !s.messageMayPassInit():
		s.handOver(QueuedMessage{ID: s.ownID("init"), Harness: s.settings.Harness})
	case s.repairDue:
		s.handOver(QueuedMessage{ID: s.ownID("beat"), Repair: s.Jobs.Try(s.now)})
	default:
		s.deliverMessage()
	}
}

func (s *State) deliverMessage() {
	msg, ok := s.next()
	if !ok {
		return
	}
	switch {
	case s.capped(msg):
		reason := fmt.Sprintf("the day's cap of %d turns that no person started is reached", s.settings.DailyTurns)
		s.finish(msg, message.Outcome{State: message.Cancelled, Reason: reason})
	case s.threadOf(msg) != s.Thread:
		s.switchFor(msg)
	default:
		s.Switch = Switch{}
		s.noteJobModel(msg)
		msg.WithHarness = s.harnessForMessage()
		s.handOver(s.withJoined(msg))
	}
}

// handOver begins the delivery of a prompt or a command, by the present way.
func (s *State) handOver(msg QueuedMessage) {
	if s.way() == agent.ByKeys {
		s.paste(Delivery{Message: msg})
		return
	}
	s.StalePasteAt = time.Time{}
	s.Delivery = Delivery{Phase: Submitted, Message: msg, At: s.now, Request: s.nextNumber()}
	s.emit(Submit{msg, s.Delivery.Request})
}

func (s *State) paste(delivery Delivery) {
	s.Delivery = Delivery{Phase: Pasted, Message: delivery.Message, At: s.now, Pastes: delivery.Pastes + 1}
	s.SubmittedOverStash = ""
	s.emit(Paste{delivery.Message})
}

// deliveryIsStale reports whether a required server, the thread, the harness or the trust in the conversation
// was lost while a prompt waited to start.
func (s *State) deliveryIsStale() bool {
	msg := s.Delivery.Message
	wrongThread := msg.Stored() && s.threadOf(msg) != s.Thread
	needsHarness := s.harnessUnread() && !msg.IsInit() && msg.WithHarness == "" && !msg.HandOver && !msg.IsTest
	needsTest := msg.Stored() && s.suspected(s.Thread)
	return msg.Command == "" && (s.missingServer() || wrongThread || needsHarness || needsTest)
}

// pasteAgain handles a delivery that no hook has confirmed. If the prompt left the box after an Enter, it may have run,
// so the hooks are tested first. Otherwise it is pasted again, up to maxPastes times in all.
func (s *State) pasteAgain() {
	if s.Delivery.Enters > 0 && s.Delivery.Enters < maxEnters {
		s.doubtHooks()
		return
	}
	if s.deliveryIsStale() {
		s.dropDelivery()
		return
	}
	if s.Delivery.Pastes < maxPastes {
		s.Delivery.Message.Retry = s.Delivery.Message.Retry || s.mayHaveRunUnreported()
		s.paste(s.Delivery)
		return
	}
	msg := s.Delivery.Message
	if msg.IsTest {
		s.doubtHooks()
		return
	}
	s.dropDelivery()
	s.finish(msg, message.Outcome{
		State:  message.Failed,
		Reason: fmt.Sprintf("it was pasted %d times, and no hook confirmed it; the pane shows whether it ran", maxPastes),
	})
}

// dropDelivery gives up the delivery. Its text may still be in the input box, and is then erased.
// If the mod has submitted it, the hook refuses it.
func (s *State) dropDelivery() {
	if s.Delivery.isTyped() {
		s.StalePasteAt = s.now
	}
	s.Delivery = Delivery{}
}

// probed reports whether the agent has read the last Enter and done nothing.
// Until the cursor has moved it may just be slow, and a second Enter would land
// on whatever the first one brings up.
func (s *State) probed() bool { return s.screen.View.Cursor != s.Delivery.Cursor }

func (s *State) pressEnter() {
	if s.Delivery.Phase == Entered {
		if s.since(s.Delivery.At) < enterRepeat {
			return
		}
		if !s.probed() {
			if s.since(s.pressedAt) >= enterRepeat {
				s.press(agent.Probe)
			}
			return
		}
	}
	s.Delivery.Phase = Entered
	s.Delivery.At = s.now
	s.Delivery.Cursor = s.screen.View.Cursor
	s.Delivery.Enters++
	if s.screen.View.Stashed {
		s.SubmittedOverStash = s.screen.View.Content
	}
	s.press(s.submitAction())
}

func (s *State) submitAction() agent.Action {
	if len(s.Calls) > 0 {
		return agent.SubmitSafely // an old tool call is unlikely to open a dialog, but it could
	}
	return agent.Submit
}

// settleCommand ends a slash command's delivery once its text has left the input box, because no hook confirms a command.
func (s *State) settleCommand() {
	delivery := s.Delivery
	commandEntered := delivery.Phase == Entered && delivery.Message.Command != ""
	if commandEntered && s.box() != agent.Own && !s.screen.Unread {
		s.commandDelivered()
	}
}

// commandDelivered ends the delivery of a slash command.
func (s *State) commandDelivered() {
	delivery := s.Delivery
	s.Delivery = Delivery{}
	if delivery.Message.Command != s.SlashCommand {
		return
	}
	s.SlashCommand = ""
	if !s.changedAt.After(delivery.At) {
		s.commandTypedAt = s.now
	}
}
