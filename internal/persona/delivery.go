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
	// An interrupted prompt is back in the box within this time, if it comes back at all.
	leftOverWait = time.Second
)

// DeliveryPhase is how far a paste has come.
type DeliveryPhase string

// The phases of a delivery. The receipt ends it.
const (
	NoDelivery DeliveryPhase = ""
	Pasted     DeliveryPhase = "pasted"
	Entered    DeliveryPhase = "entered"
)

// Delivery is the one message on its way into the agent.
type Delivery struct {
	Phase  DeliveryPhase `json:"phase,omitempty"`
	Ticket QueuedMessage `json:"ticket,omitzero"`
	At     time.Time     `json:"at,omitzero"` // of the last paste or Enter
	Pastes int           `json:"pastes,omitempty"`
	Enters int           `json:"enters,omitempty"`
	Cursor agent.Cursor  `json:"cursor,omitzero"` // at the last Enter
}

// Interlocked reports whether hooks must still be kept waiting: an Enter is on
// its way, and no dialog may open before it lands.
func (s *State) Interlocked(now time.Time) bool {
	return s.Delivery.Phase == Entered && now.Sub(s.Delivery.At) < InterlockLimit
}

// onCapture is the one place where anything is typed.
func (s *State) onCapture(looked Captured) {
	view := looked.View
	s.inferHooks(view)
	s.updateScreen(looked)
	if view.Screen == agent.Dialog {
		s.sawDialog()
	}
	s.settleTurn()
	if view.Screen == agent.Prompt && (view.Box == agent.Empty || view.Box == agent.Draft) &&
		s.idleFor(leftOverWait) && s.since(s.StalePasteAt) >= leftOverWait {
		s.StalePasteAt = time.Time{}
	}

	s.settleCommand()
	s.noteTrouble()
	s.watchRequests()
	s.updateLiveness()
	s.forgetLimit()
	s.forgetRelays()
	s.waitingOnTaskSince = s.heldSince(s.waitingOnTask(), s.waitingOnTaskSince)
	s.checkJobs()

	// These two hold back messages, and not the command or the test prompt that lifts them.
	holds := slices.DeleteFunc(s.holds(), func(hold Hold) bool { return hold == HoldRequired || hold == HoldPoisoned })
	switch {
	case s.Halting != "", s.handleHang():
	case s.Turn.Interrupt && s.Turn.Phase == TurnRunning:
		s.interrupt()
	case s.settings.Outdated && s.replaceable():
		s.emit(Replace{"its configuration changed"})
	case view.Bindings.RestartHelps && s.replaceable():
		s.emit(Replace{"its key bindings changed"})
	case s.canDecline():
		s.decline()
	case s.asksOnlyConsent(holds):
		s.giveConsent()
	case len(holds) == 0:
		s.deliver()
	case s.wantsBox() && !s.limited() && s.abandoned() && (s.pressedAt.Before(s.screen.obstacleAt) || s.since(s.pressedAt) >= keyRepeat):
		s.makeRoom(holds)
	}
}

func (s *State) wantsBox() bool {
	if s.missingServer() {
		return s.Delivery.Phase != NoDelivery || s.reconnectDue()
	}
	return s.Delivery.Phase != NoDelivery || len(s.deliverable()) > 0 || s.testDue() || s.initWanted() || s.repairDue || s.SlashCommand != "" || s.leaving == noteWanted
}

// makeRoom clears away what a person has left, where that loses nothing.
func (s *State) makeRoom(holds []Hold) {
	switch {
	case s.screen.CopyMode:
		s.emit(LeaveCopyMode{})
	case s.screen.View.Screen == agent.Mode && !slices.Contains(holds, HoldToolCall) && s.hasKey(agent.Leave):
		s.screen.clearings++
		s.press(agent.Leave)
	case only(holds, HoldDraft) && strings.TrimSpace(s.screen.View.Content) == "":
		s.screen.clearings++
		s.press(agent.Erase) // blanks cannot be stashed
	case only(holds, HoldDraft) && s.canStash():
		s.screen.clearings++
		s.screen.stashed = s.screen.obstacle
		s.press(agent.Stash)
	}
}

func (s *State) canStash() bool {
	return !s.settings.NoStash && !s.screen.View.Stashed && s.hasKey(agent.Stash)
}

// deliver takes the next step at an idle prompt whose box is empty or holds Pantheon's own text.
func (s *State) deliver() {
	own := s.box() == agent.Own
	switch {
	case own && (s.Delivery.Phase == NoDelivery || s.Delivery.Enters >= maxEnters && s.probed()):
		if s.since(s.pressedAt) >= enterRepeat {
			s.press(agent.Erase)
		}
	case own && s.Delivery.Phase == Pasted && s.pasteIsStale():
		s.dropDelivery()
	case own && s.since(s.screen.obstacleAt) < s.settings.Settle:
	case own:
		s.submit()
	case s.Delivery.Phase != NoDelivery:
		if s.since(s.Delivery.At) >= receiptWait && s.idleFor(receiptWait) && s.emptyFor(receiptWait) {
			s.pasteAgain()
		}
	case !s.StalePasteAt.IsZero() || s.settings.Removed:
	case s.reconnectDue() && (s.missingServer() || !s.wantsBox() || s.reconnects.asked):
		s.reconnect()
	case !s.wantsBox(), s.leaving == noteWritten:
	case s.testDue() && s.SlashCommand == "":
		s.paste(Delivery{Ticket: QueuedMessage{ID: s.ownID("test"), IsTest: true}})
	case s.leaving == noteWanted:
		s.paste(Delivery{Ticket: QueuedMessage{ID: s.ownID("note"), HandOver: true}})
	case s.SlashCommand != "":
		s.paste(Delivery{Ticket: QueuedMessage{ID: s.ownID("order"), Command: s.SlashCommand}})
	case s.initDue():
		s.paste(Delivery{Ticket: QueuedMessage{ID: s.ownID("init"), Harness: s.settings.Harness}})
	case s.repairDue:
		s.paste(Delivery{Ticket: QueuedMessage{ID: s.ownID("beat"), Repair: s.Jobs.Try(s.now)}})
	default:
		s.deliverMessage()
	}
}

func (s *State) deliverMessage() {
	switch ticket, free := s.next(); {
	case !free:
	case s.capped(ticket):
		s.finish(ticket, message.Outcome{State: message.Cancelled, Reason: fmt.Sprintf("the day's cap of %d turns that no person started is reached", s.settings.DailyTurns)})
	case s.threadOf(ticket) != s.Thread:
		s.switchFor(ticket)
	default:
		s.Switch = Switch{}
		s.paste(Delivery{Ticket: ticket})
	}
}

func (s *State) paste(delivery Delivery) {
	s.Delivery = Delivery{Phase: Pasted, Ticket: delivery.Ticket, At: s.now, Pastes: delivery.Pastes + 1}
	s.SubmittedOverStash = ""
	s.emit(Paste{delivery.Ticket})
}

// pasteIsStale reports whether a required server, the thread or the harness was lost while a prompt's paste waited.
func (s *State) pasteIsStale() bool {
	ticket := s.Delivery.Ticket
	wrongThread := ticket.Stored() && s.threadOf(ticket) != s.Thread
	needsHarness := s.initDue() && !ticket.IsInit() && !ticket.HandOver && !ticket.IsTest
	return ticket.Command == "" && (s.missingServer() || wrongThread || needsHarness)
}

func (s *State) pasteAgain() {
	if s.Delivery.Enters > 0 && s.Delivery.Enters < maxEnters {
		s.doubtHooks()
		return
	}
	if s.pasteIsStale() {
		s.dropDelivery()
		return
	}
	if s.Delivery.Pastes < maxPastes {
		s.paste(s.Delivery)
		return
	}
	ticket := s.Delivery.Ticket
	if ticket.IsTest {
		s.doubtHooks()
		return
	}
	s.dropDelivery()
	s.finish(ticket, message.Outcome{
		State:  message.Failed,
		Reason: fmt.Sprintf("it was pasted %d times, and no hook confirmed it; the pane shows whether it ran", maxPastes),
	})
}

func (s *State) dropDelivery() {
	if s.Delivery.Phase != NoDelivery {
		s.Delivery, s.StalePasteAt = Delivery{}, s.now
	}
}

// probed reports whether the agent has read the last Enter and done nothing.
// Until the cursor has moved it may just be slow, and a second Enter would land
// on whatever the first one brings up.
func (s *State) probed() bool { return s.screen.View.Cursor != s.Delivery.Cursor }

func (s *State) submit() {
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
	s.Delivery.Phase, s.Delivery.At, s.Delivery.Cursor = Entered, s.now, s.screen.View.Cursor
	s.Delivery.Enters++
	if s.screen.View.Stashed {
		s.SubmittedOverStash = s.screen.View.Content
	}
	s.press(s.submitAction())
}

func (s *State) submitAction() agent.Action {
	if len(s.Calls) > 0 {
		return agent.SubmitSafely // an old call is unlikely to ask, but it could
	}
	return agent.Submit
}
