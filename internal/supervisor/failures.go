package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/panics"
	"pantheon/internal/warning"
)

const (
	// failurePause is the wait before a loop that has failed starts again from its checkpoint.
	failurePause = time.Second
	// A bug is seldom gone at the next try, so the pause doubles with each panic, up to longestPanicPause.
	// It is back at its start once the loop has run for that long without one.
	longestPanicPause = time.Hour
)

// run starts again from the last commit after a failure or a panic, just as the watchdog would after a crash.
func (l *loop) run(ctx context.Context) {
	var pending call
	panicPause := failurePause
	for {
		began := l.now()
		err := panics.Contain(l.log, func() error { return l.runUntilFailure(ctx, pending) })
		l.releaseHooks()
		if ctx.Err() != nil {
			return
		}
		if l.since(began) > longestPanicPause {
			panicPause = failurePause
		}
		pause := failurePause
		if errors.Is(err, panics.ErrContained) {
			pause = panicPause
			panicPause = min(2*panicPause, longestPanicPause)
		}
		l.reportFailure(err)
		pending = l.pauseAfterFailure(ctx, pause)
	}
}

func (l *loop) reportFailure(err error) {
	remedy := fmt.Sprintf("It keeps trying; check the disk and the files in %s.", l.supervisor.Home)
	if errors.Is(err, panics.ErrContained) {
		remedy = fmt.Sprintf("It tries again less and less often, or at once with `pantheon restart %s`. Please report the bug.", l.name)
	}
	l.warn(warning.New(warning.Watchdog, fmt.Sprintf("The watchdog cannot go on with %s: %v.", l.name, err), remedy))
	publishErr := panics.Contain(l.log, func() error {
		l.publish()
		return nil
	})
	if publishErr != nil {
		l.publishOnlyWarnings()
	}
}

// publishOnlyWarnings updates the last report without reading the state, which may be what the bug trips over.
func (l *loop) publishOnlyWarnings() {
	next := *l.published.Load()
	next.Warnings = slices.Clone(l.warnings)
	l.published.Store(&next)
}

// pauseAfterFailure returns early with a request, so that its caller gets the result or the present cause at once.
func (l *loop) pauseAfterFailure(ctx context.Context, pause time.Duration) call {
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(pause):
		return nil
	case request := <-l.calls:
		return request
	}
}
