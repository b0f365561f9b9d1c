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

// unexplainedBusy is longer than a compaction, which is busy without a turn too.
const unexplainedBusy = 10 * time.Minute

// Report is the state as people see it.
type Report struct {
	Status Status
	Queued int
	Holds  []Hold
	// Stuck is the hold that only a person can lift, if there is one, and Detail says more of it.
	Stuck  Hold
	Detail string
}

// Report derives what to show.
func (s *State) Report() Report {
	report := Report{Queued: len(s.queue.tickets)}
	if s.Process.Live() && !s.screen.At.IsZero() {
		report.Holds = s.holds()
		report.Stuck, report.Detail = s.stuck(report.Holds)
	}
	switch {
	case !s.Process.Live() && (s.settings.Down || s.settings.Removed):
		report.Status = StatusStopped
	case len(s.lacking()) > 0 && s.since(s.reconnects.retryAt) < minReconnectGap+logLag:
		report.Status = StatusStarting // whoever asked for a try waits for its result
	case report.Stuck != "" || slices.ContainsFunc(s.OpenRequests(), func(r Request) bool { return r.Subagent == "" }) || !s.Process.Live() && s.settings.Unusable:
		report.Status = StatusBlocked
	case s.Process.Live() && s.Limit.Fault != "" && s.Turn.Phase == NoTurn && (s.limited() || s.Limit.Fault == agent.LoggedOut && !s.wantsBox()):
		if report.Status = StatusLimited; s.Limit.Fault == agent.LoggedOut {
			report.Status = StatusBlocked
		}
	case s.Process == Backoff:
		report.Status = StatusBackoff
	case s.Process != Running:
		report.Status = StatusStarting
	case s.Turn.Phase != NoTurn || slices.Contains(report.Holds, HoldBusy) || s.switching() || s.waitingOnTask() || len(report.Holds) == 0 && s.wantsBox():
		report.Status = StatusBusy
	default:
		report.Status = StatusIdle
	}
	return report
}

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
	case has(HoldDialog) && !s.canDecline() && (!s.consents() || lasting):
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
	case has(HoldUnread) && !s.liveness.notReadingSince.IsZero() && s.since(s.liveness.notReadingSince) >= abandonedAfter, len(holds) == 0 && s.box() == agent.Own && lasting:
		return HoldUnread, ""
	case s.Turn.Phase == NoTurn && slices.ContainsFunc(s.lacking(), func(server Server) bool {
		return server.State != agent.Pending || s.Process == Starting && s.since(s.OpenedAt) >= serversLimit
	}):
		return HoldRequired, ""
	case s.Switch.Tries > 2*maxResumes:
		return HoldSwitch, ""
	case has(HoldTask) && !s.waitingOnTaskSince.IsZero() && s.since(s.waitingOnTaskSince) >= unexplainedBusy:
		return HoldTask, ""
	case !s.wantsBox():
	case has(HoldDraft) && (!s.canStash() && s.abandoned() || s.screen.clearings > 1):
		return HoldDraft, ""
	case has(HoldMode) && s.screen.clearings > 1:
		return HoldMode, s.screen.View.Title
	case has(HoldBusy) && !s.screen.turnlessAt.IsZero() && s.since(s.screen.turnlessAt) >= unexplainedBusy:
		return HoldBusy, ""
	}
	return "", ""
}

// keysAreAtFault reports whether Pantheon would get past what is in the way, if only it had a key for that.
func (s *State) keysAreAtFault(holds []Hold) bool {
	view := s.screen.View
	switch {
	case slices.Contains(holds, HoldKeys):
		return s.since(s.screen.keylessAt) >= 2*settingsLag
	case view.StartupDialog != agent.NoStartupDialog:
		return !s.hasKey(agent.Agree)
	case s.showsOffer(), view.Screen == agent.Mode && s.wantsBox():
		return !s.hasKey(agent.Leave) && s.abandoned()
	}
	return slices.Contains(holds, HoldDraft) && s.wantsBox() && !s.hasKey(agent.Stash) && s.abandoned()
}

const resting = 2 * time.Second

// IsQuiet reports whether nothing is expected to change.
func (s *State) IsQuiet(now time.Time) bool { return s.CaptureAfter(now) == resting && !s.Background() }

// CaptureAfter says how long after the last look the next one is due.
func (s *State) CaptureAfter(now time.Time) time.Duration {
	const (
		eager  = 5 * time.Millisecond
		brisk  = 40 * time.Millisecond
		steady = 300 * time.Millisecond
	)
	recent := func(t time.Time, d time.Duration) bool { return now.Sub(t) < d }
	// The longer a change takes to show, the busier the machine is, and the less often it is asked.
	soon := func(since time.Time) time.Duration { return min(max(now.Sub(since)/8, eager), steady) }
	switch {
	case s.Delivery.Phase == Pasted && s.box() == agent.Own && recent(s.screen.obstacleAt, s.settings.Settle):
		return s.settings.Settle
	case s.Delivery.Phase == Pasted, s.Delivery.Ticket.Command != "":
		return soon(s.Delivery.At)
	case s.Turn.Phase == TurnStopped:
		return soon(s.Turn.StoppedAt)
	case s.switching(), s.Process == Starting && recent(s.OpenedAt, 5*time.Second), s.Turn.Interrupt,
		s.Delivery.Phase == NoDelivery && s.Turn.Phase == NoTurn && recent(s.pressedAt, time.Second):
		return brisk
	case s.Turn.Phase != NoTurn || s.wantsBox() && !s.limited() || s.canDecline() || s.screen.View.Reconnecting || len(s.Requests) > 0 || s.connecting() || s.missingServer() && s.since(s.reconnects.triedAt) < minReconnectGap || len(s.MergedPrompts) > 0 || !s.StalePasteAt.IsZero():
		return steady
	}
	return resting
}
