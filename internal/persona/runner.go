package persona

import "time"

const (
	// runnerPause is the least time between two starts of a runner.
	runnerPause = time.Second
	// runnerStartLimit is how long a new runner may take to report, before it counts as failed.
	runnerStartLimit = 10 * time.Second
)

// The reasons with which a stop interrupts the running message.
const (
	ReasonDown    = "the persona was stopped with `pantheon down`"
	reasonRemoved = "the persona was removed from the configuration"
)

// RunnerPhase is what the supervisor has last done about a persona's runner.
type RunnerPhase int

// The phases.
const (
	// RunnerSettled means that nothing is under way: the runner has reported, or has ended.
	RunnerSettled RunnerPhase = iota
	// RunnerAwaited means that a runner was started, and has not reported yet.
	RunnerAwaited
	// RunnerRemoved means that the runner and its pane are gone on purpose.
	RunnerRemoved
)

// RunnerStep is what to do about a runner.
type RunnerStep int

// The steps.
const (
	LeaveRunner RunnerStep = iota
	StartRunner
	// RetryRunner starts another in place of one that has never reported.
	RetryRunner
	// HaltRunner ends the runner and keeps its pane, so that a new one follows.
	HaltRunner
	// RemoveRunner leaves nothing of the persona running.
	RemoveRunner
)

// RunnerFacts is what the next step depends on, besides the state.
type RunnerFacts struct {
	Phase RunnerPhase
	// SinceStart is the time since a runner was last started.
	SinceStart time.Duration
	// These are as in Configured.
	Down, Removed, Unusable, Outdated bool
}

// NextRunnerStep makes the runner's presence match the configuration. A step that ends the runner comes with its reason.
func (s *State) NextRunnerStep(facts RunnerFacts) (step RunnerStep, reason string) {
	step, reason = s.wantedRunnerStep(facts)
	if step == RemoveRunner && facts.Phase == RunnerRemoved && s.Process == Absent {
		return LeaveRunner, ""
	}
	return step, reason
}

func (s *State) wantedRunnerStep(facts RunnerFacts) (step RunnerStep, reason string) {
	switch {
	case facts.Down:
		return RemoveRunner, ReasonDown
	case s.Halting != "":
		return HaltRunner, s.Halting // the last watchdog died in the middle of a halt
	case facts.Removed && s.Turn.Phase != NoTurn && s.Report().Status == StatusBusy:
		return LeaveRunner, "" // a removed persona finishes its turn
	case facts.Removed:
		return RemoveRunner, reasonRemoved
	case s.Process == Backoff && facts.Outdated:
		return HaltRunner, "its configuration changed"
	case s.Process != Absent:
		return LeaveRunner, ""
	case facts.Unusable:
		return RemoveRunner, ""
	case facts.Phase == RunnerAwaited && facts.SinceStart >= runnerStartLimit:
		return RetryRunner, ""
	case facts.Phase != RunnerAwaited && facts.SinceStart >= runnerPause:
		return StartRunner, ""
	}
	return LeaveRunner, ""
}
