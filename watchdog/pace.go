package watchdog

import (
	"time"

	"pantheon/internal/persona"
)

// A persona to which nothing happens is looked after less and less often. That is safe, since a
// message, a hook or a command wakes its loop at once, and nothing is typed without a fresh look.
const (
	// tick is how soon a dead runner or a changed harness is noticed.
	tick, slowestTick = 200 * time.Millisecond, 10 * time.Second
	slowestLook       = time.Minute
)

// stir ends a rest.
func (l *loop) stir() { l.restingSince = time.Time{} }

// rest begins or ends one. Nothing waits during a rest, and nobody is at the pane.
func (l *loop) rest(report persona.Report) {
	quiet := report.Status == persona.StatusStopped ||
		report.Status == persona.StatusIdle && report.Queued+len(report.Holds)+len(l.warnings) == 0 && !l.attended && l.State.Resting(time.Now())
	if !quiet {
		l.stir()
	} else if l.restingSince.IsZero() {
		l.restingSince = time.Now()
	}
}

// paced stretches an interval to a part of the rest so far.
func (l *loop) paced(usual time.Duration, part int, slowest time.Duration) time.Duration {
	if l.restingSince.IsZero() {
		return usual
	}
	return max(usual, min(time.Since(l.restingSince)/time.Duration(part), slowest))
}

func (l *loop) untilLook() time.Duration {
	return l.paced(l.State.LookAfter(time.Now()), 3, slowestLook) - time.Since(l.lookedAt)
}

func (l *loop) untilRound() time.Duration {
	pause := l.paced(tick, 10, slowestTick)
	if pause > time.Second {
		return untilBeat(pause.Truncate(time.Second))
	}
	if l.State.Process.Live() {
		pause = min(pause, l.untilLook())
	}
	return pause
}

// untilBeat has the timers fall due together, since waking costs more than what they do.
func untilBeat(interval time.Duration) time.Duration {
	return interval - time.Duration(time.Now().UnixNano())%interval
}

// pause reports whether the daemon has lasted to the interval's next beat.
func (d *daemon) pause(interval time.Duration) bool {
	select {
	case <-d.ctx.Done():
		return false
	case <-time.After(untilBeat(interval)):
		return true
	}
}
