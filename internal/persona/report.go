package persona

import (
	"slices"
	"time"

	"pantheon/internal/agent"
)

// Status is a persona's state in one word.
type Status string

// The statuses.
const (
	StatusStarting Status = "starting"
	StatusIdle     Status = "idle"
	StatusBusy     Status = "busy"
	StatusBlocked  Status = "blocked"
	StatusLimited  Status = "limited"
	StatusBackoff  Status = "backoff"
	StatusStopped  Status = "stopped"
)

// unexplainedBusy is how long the agent may be busy outside a turn, or a background task may hold other threads, before a warning.
// It is longer than a compaction, during which the agent is also busy without a turn.
const unexplainedBusy = 10 * time.Minute

// Report is the state as people see it.
type Report struct {
	Status Status
	Queued int
	Holds  []Hold
	// Stuck is the hold that only a person can lift, if there is one, and Detail describes it further.
	Stuck  Hold
	Detail string
}

// Report derives the persona's status and holds from the state.
func (s *State) Report() Report {
	report := Report{Queued: len(s.queue.messages)}
	if s.Process.Live() && !s.screen.At.IsZero() {
		report.Holds = s.holds()
		report.Stuck, report.Detail = s.stuck(report.Holds)
	}
	report.Status = s.status(report)
	// These two are not among the other holds, because they stop none of Pantheon's own prompts.
	if len(s.givingWay()) > 0 && len(s.deliverable()) == 0 {
		report.Holds = append(report.Holds, HoldReserve)
	}
	if slices.ContainsFunc(s.queue.messages, s.awaitsOwnModel) && len(s.deliverable()) == 0 && !s.limited() {
		report.Holds = append(report.Holds, HoldLimit)
	}
	return report
}

func (s *State) status(report Report) Status {
	switch {
	case !s.Process.Live() && (s.settings.Down || s.settings.Removed):
		return StatusStopped
	case len(s.unconnectedRequiredServers()) > 0 && s.since(s.reconnects.retryAt) < minReconnectGap+logLag:
		return StatusStarting // a person has asked for a reconnection, and waits for its result
	case s.needsPerson(report):
		return StatusBlocked
	case s.waitsForModel():
		if s.Limit.Fault == agent.LoggedOut {
			return StatusBlocked
		}
		return StatusLimited
	case s.Process == Backoff:
		return StatusBackoff
	case s.Process != Running:
		return StatusStarting
	case s.hasWork(report.Holds):
		return StatusBusy
	}
	return StatusIdle
}

// needsPerson reports whether a hold, a request of the main agent's, or an agent that cannot be launched blocks the persona.
func (s *State) needsPerson(report Report) bool {
	awaitsApproval := slices.ContainsFunc(s.OpenRequests(), func(r Request) bool { return r.Subagent == "" })
	cannotLaunch := !s.Process.Live() && s.settings.Unusable
	return report.Stuck != "" || awaitsApproval || cannotLaunch
}

// waitsForModel reports whether a fault of the model's keeps a live agent from working.
func (s *State) waitsForModel() bool {
	if !s.Process.Live() || s.Limit.Fault == "" || s.Turn.Phase != NoTurn {
		return false
	}
	return s.limited() || s.Limit.Fault == agent.LoggedOut && !s.wantsBox()
}

// hasWork reports whether the agent is working, or is about to be given work.
func (s *State) hasWork(holds []Hold) bool {
	return s.Turn.Phase != NoTurn ||
		slices.Contains(holds, HoldBusy) && !s.isWindingUp() ||
		s.switching() ||
		s.waitingOnTask() ||
		len(holds) == 0 && s.wantsBox()
}

// isWindingUp reports whether the mod has just told of a turn's end, and only the screen still shows work.
func (s *State) isWindingUp() bool {
	return s.Mod.Launched && !s.hasKnownWork() && !s.wantsBox() && s.since(s.changedAt) < stopStands
}

// stuck returns the first hold that only a person can lift, with a detail for its warning.
func (s *State) stuck(holds []Hold) (Hold, string) {
	has := func(hold Hold) bool { return slices.Contains(holds, hold) }
	lasting := s.since(s.screen.obstacleAt) >= abandonedAfter
	view := s.screen.View
	switch {
	case has(HoldInputOff):
		return HoldInputOff, ""
	case has(HoldSmallPane) && s.since(s.screen.obstacleAt) >= typingPause && s.wantsBox():
		return HoldSmallPane, ""
	case s.keysAreAtFault(holds):
		return HoldKeys, view.Bindings.Problem
	case has(HoldDialog) && !s.canDecline() && !s.dialogIsClosing() && (!s.consents() && !s.hasJustConsented() || lasting):
		return HoldDialog, s.screen.View.Title
	case has(HoldPoisoned) && !s.settings.PerThread:
		return HoldPoisoned, ""
	case has(HoldHarness):
		return HoldHarness, ""
	case s.initDue() && s.Init.Failure != "":
		return HoldInitFailed, s.Init.Failure
	case has(HoldEdited) && s.since(s.screen.obstacleAt) >= typingPause:
		return HoldEdited, ""
	case has(HoldUnrecognised) && s.since(s.screen.screenAt) >= abandonedAfter:
		return HoldUnrecognised, s.screen.View.Title
	case view.HooksOff != "":
		return HoldNoHooks, view.HooksOff
	case has(HoldNoHooks) && (s.OpenedAt.IsZero() && lasting || s.settings.Hookless || s.HookDoubt.Confirmed):
		return HoldNoHooks, ""
	case s.modTrouble() != "" && s.Turn.Phase == NoTurn && s.Halting == "" && !s.mustLeaveMod():
		return HoldMod, s.modTrouble()
	case has(HoldUnread) && s.heldFor(s.liveness.notReadingSince, abandonedAfter):
		return HoldUnread, ""
	case len(holds) == 0 && s.way() == agent.ByKeys && s.box() == agent.Own && lasting:
		return HoldUnread, ""
	case s.Turn.Phase == NoTurn && s.requiredServerFailed():
		return HoldRequired, ""
	case s.Switch.Tries > 2*maxResumes:
		return HoldSwitch, ""
	case has(HoldTask) && s.heldFor(s.waitingOnTaskSince, unexplainedBusy):
		return HoldTask, ""
	case !s.wantsBox():
		return "", "" // the remaining holds matter only if something waits
	case has(HoldDraft) && (!s.canStash() && s.abandoned() || s.screen.clearings > 1):
		return HoldDraft, ""
	case has(HoldMode) && s.screen.clearings > 1:
		return HoldMode, s.screen.View.Title
	case has(HoldBusy) && s.heldFor(s.screen.turnlessAt, unexplainedBusy):
		return HoldBusy, ""
	}
	return "", ""
}

// requiredServerFailed reports whether a required server has failed, needs a sign-in, or takes too long to connect at the start.
func (s *State) requiredServerFailed() bool {
	overdue := s.Process == Starting && s.since(s.OpenedAt) >= serversLimit
	return slices.ContainsFunc(s.unconnectedRequiredServers(), func(server Server) bool {
		return server.State != agent.Pending || overdue
	})
}

// keysAreAtFault reports whether Pantheon would get past what is in the way, if only it had a key for that.
func (s *State) keysAreAtFault(holds []Hold) bool {
	view := s.screen.View
	switch {
	case slices.Contains(holds, HoldKeys):
		return s.since(s.screen.keylessAt) >= 2*settingsLag
	case view.StartupDialog != agent.NoStartupDialog:
		return !s.hasKey(agent.Agree)
	case s.showsOffer(), view.Screen == agent.Mode && slices.Contains(holds, HoldMode) && s.wantsBox():
		return !s.hasKey(agent.Leave) && s.abandoned()
	}
	return slices.Contains(holds, HoldDraft) && s.wantsBox() && !s.hasKey(agent.Stash) && s.abandoned()
}

const idleCaptureInterval = 2 * time.Second

// IsQuiet reports whether nothing is expected to change.
func (s *State) IsQuiet(now time.Time) bool {
	return s.CaptureAfter(now) == idleCaptureInterval && !s.Background()
}

// CaptureAfter returns how long after the last capture of the pane the next one is due.
func (s *State) CaptureAfter(now time.Time) time.Duration {
	const (
		shortest = 5 * time.Millisecond
		fast     = 40 * time.Millisecond
		slow     = 300 * time.Millisecond
		// postTime lets an answer be posted before a capture competes with that for the machine.
		postTime = 100 * time.Millisecond
	)
	recent := func(t time.Time, d time.Duration) bool { return now.Sub(t) < d }
	// The longer a change takes to show, the busier the machine is, and the less often the pane is captured.
	backOff := func(since time.Time) time.Duration { return min(max(now.Sub(since)/8, shortest), slow) }
	justOpened := s.Process == Starting && recent(s.OpenedAt, 5*time.Second)
	justPressed := s.Delivery.Phase == NoDelivery && s.Turn.Phase == NoTurn && recent(s.pressedAt, time.Second)
	switch {
	case s.Delivery.Phase == Pasted && s.box() == agent.Own && recent(s.screen.obstacleAt, s.settings.Settle):
		return s.settings.Settle
	case s.Delivery.Phase == Submitted:
		return slow
	case s.Delivery.Phase == Pasted, s.Delivery.Phase == Refused, s.Delivery.Message.Command != "":
		return backOff(s.Delivery.At)
	case s.Mod.Launched && s.Turn.Phase == NoTurn && s.wantsBox() && recent(s.changedAt, time.Second):
		return backOff(s.changedAt)
	case s.captureIsOutdated():
		return min(s.changedAt.Sub(s.screen.At), idleCaptureInterval-2*postTime) + postTime // there may have been no capture yet
	case s.Turn.Phase == TurnStopped:
		return backOff(s.Turn.StoppedAt)
	case s.switching(), justOpened, s.Turn.Interrupt, justPressed:
		return fast
	case s.expectsChange():
		return slow
	}
	return idleCaptureInterval
}

// expectsChange reports whether something is under way that a capture may show the end of.
func (s *State) expectsChange() bool {
	return s.Turn.Phase != NoTurn ||
		s.wantsBox() && !s.limited() ||
		s.canDecline() ||
		s.modIsSilent() ||
		s.Mod.Launched && s.screen.View.Activity == agent.Busy ||
		s.screen.View.Reconnecting ||
		len(s.Requests) > 0 ||
		s.connecting() ||
		s.missingServer() && s.since(s.reconnects.triedAt) < minReconnectGap ||
		len(s.MergedPrompts) > 0 ||
		!s.StalePasteAt.IsZero()
}
