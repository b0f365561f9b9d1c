package watchdog

import (
	"context"
	"slices"
	"syscall"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

const (
	weighInterval, slowestWeighing = 10 * time.Second, 5 * time.Minute
	// staggerGap is the time between two personas' tries of one fault.
	staggerGap = 3 * time.Second
	// startLimit is how long one persona's start holds up the next one's.
	startLimit    = 10 * time.Second
	handOverLimit = 2 * time.Minute
)

// scale is the last weighing of a launch's process tree.
type scale struct {
	launch string
	at     time.Time
	bytes  uint64
}

func (l *loop) size() persona.Size {
	if l.scale.launch != l.runner.Launch || !l.State.Process.Live() {
		l.scale = scale{launch: l.runner.Launch, at: time.Now()}
	} else if time.Since(l.scale.at) >= l.paced(weighInterval, 3, slowestWeighing) {
		l.scale.at, l.scale.bytes = time.Now(), proc.TreeMemory(l.runner.Agent)
	}
	switch limit := l.plan.persona.Limits.Memory; {
	case limit == 0 || l.scale.bytes <= limit:
		return persona.Fits
	case l.scale.bytes <= 2*limit:
		return persona.Large
	}
	return persona.Huge
}

// thaw wakes Pantheon's own processes, which nobody stops on purpose.
func (l *loop) thaw() {
	for _, own := range []proc.ID{l.runner.Server, l.runner.Runner} {
		if own.Stopped() {
			l.log.Warn("a process of Pantheon's was stopped, and goes on", "pid", own.PID)
			own.Signal(syscall.SIGCONT)
		}
	}
}

// mayStart takes the turn to start, if the last persona to take it is through its start.
func (d *daemon) mayStart(l *loop) bool {
	d.starter.Lock()
	defer d.starter.Unlock()
	if last := d.starter.loop; last != nil && last != l && time.Since(d.starter.at) < startLimit {
		if report := last.published.Load(); report.State == persona.StatusStarting || report.at.Before(d.starter.at) {
			return false
		}
	}
	d.starter.loop, d.starter.at = l, time.Now()
	return true
}

// othersRetry has the personas with the same fault try again. It does not wait, since no loop waits for another.
func (d *daemon) othersRetry(fault agent.Fault) {
	d.running.Go(func() {
		for _, other := range d.allLoops() {
			// Each tries again by itself, in any case.
			_, _ = ask(d.ctx, other, func(ctx context.Context) (control.Done, error) {
				return control.Done{}, other.apply(ctx, persona.OtherRecovered{Fault: fault})
			})
		}
	})
}

// handOver returns why there is no note, if there is none.
func (l *loop) handOver(ctx context.Context) string {
	able := func(r *report) bool {
		return (r.State == persona.StatusIdle || r.State == persona.StatusBusy) && r.limit == "" && !r.agent.Stopped() && r.agent.Alive()
	}
	if conversation, _ := l.folder.Conversation().Read(); !conversation.Resumable || l.published.Load().inThread {
		return "" // a thread's note must not reach the home conversation
	}
	if !able(l.published.Load()) {
		return l.name + " could not answer, so there is no hand-over note."
	}
	_, err := ask(ctx, l, func(ctx context.Context) (control.Done, error) {
		l.lookedAt = time.Time{}
		if err := l.apply(ctx, persona.HandOverAsked{}); err != nil {
			return control.Done{}, err
		}
		return control.Done{}, l.apply(ctx, persona.InterruptAsked{Reason: "the persona was restarted"})
	})
	l.awaitReport(ctx, handOverLimit, func(r *report) bool { return err != nil || !r.leaving || !able(r) })
	if !l.published.Load().hasNote {
		return l.name + " wrote no hand-over note."
	}
	return ""
}

func (l *loop) stagger() time.Duration {
	if l.plan.config == nil {
		return 0
	}
	return time.Duration(max(slices.Index(l.plan.config.Names(), l.name), 0)) * staggerGap
}
