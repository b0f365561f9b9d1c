package supervisor

import (
	"slices"
	"time"

	"pantheon/internal/persona"
	"pantheon/internal/warning"
)

// A persona to which nothing happens is polled less and less often. That is safe, because a message,
// a hook or a command wakes its loop at once, and nothing is typed without a fresh capture.
const (
	// roundInterval is how soon a dead runner or a changed harness is noticed.
	roundInterval  = 200 * time.Millisecond
	slowestRound   = 10 * time.Second
	slowestCapture = time.Minute
)

// lastingWarnings stand for hours or days, and nobody waits for the moment at which they clear.
var lastingWarnings = []warning.Code{warning.Reserve, warning.LoginExpiring, warning.DurableJobs, warning.JobFailing, warning.DailyCap}

// markActive makes an idle loop poll at full speed again.
func (l *loop) markActive() { l.idleSince = time.Time{} }

// trackIdleness notes since when the persona has been idle.
func (l *loop) trackIdleness(report persona.Report) {
	if !l.isIdle(report) {
		l.markActive()
	} else if l.idleSince.IsZero() {
		l.idleSince = l.now()
	}
}

// isIdle reports whether nothing waits, nothing is wrong, and nobody is at the pane.
func (l *loop) isIdle(report persona.Report) bool {
	if report.Status == persona.StatusStopped {
		return true
	}
	onlyJobsWait := slices.Equal(report.Holds, []persona.Hold{persona.HoldReserve})
	isPressing := func(active warning.Warning) bool { return !slices.Contains(lastingWarnings, active.Code) }
	nothingWaits := (report.Queued == 0 && len(report.Holds) == 0 || onlyJobsWait) && !slices.ContainsFunc(l.warnings, isPressing)
	return report.Status == persona.StatusIdle && nothingWaits && !l.attached && l.State.IsQuiet(l.now())
}

// pollInterval stretches the usual interval to the idle time divided by divisor, up to the slowest one.
func (l *loop) pollInterval(usual time.Duration, divisor int, slowest time.Duration) time.Duration {
	if l.idleSince.IsZero() {
		return usual
	}
	stretched := l.since(l.idleSince) / time.Duration(divisor)
	return max(usual, min(stretched, slowest))
}

func (l *loop) untilCapture() time.Duration {
	return l.pollInterval(l.State.CaptureAfter(l.now()), 3, slowestCapture) - l.since(l.capturedAt)
}

func (l *loop) untilRound() time.Duration {
	pause := l.pollInterval(roundInterval, 10, slowestRound)
	if pause > time.Second {
		return UntilAlignedTick(l.now(), pause.Truncate(time.Second))
	}
	if l.State.Process.Live() {
		return min(pause, l.untilCapture())
	}
	return pause
}

// UntilAlignedTick returns the wait until the clock is at a multiple of the interval.
// Timers that use it fire together, which saves CPU: waking the process costs more than the work that they do.
func UntilAlignedTick(now time.Time, interval time.Duration) time.Duration {
	return interval - time.Duration(now.UnixNano())%interval
}
