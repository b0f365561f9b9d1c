package switchboard

import (
	"context"
	"time"

	"pantheon/internal/chat"
)

// wakeup wakes one goroutine. A notification is kept until that goroutine next waits.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) notify() {
	select {
	case w <- struct{}{}:
	default:
	}
}

func (w wakeup) await(ctx context.Context, limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-w:
	case <-timer.C:
	}
}

// pause sleeps for wait, or until ctx ends. It reports whether ctx is still alive.
func pause(ctx context.Context, wait time.Duration) bool {
	wakeup(nil).await(ctx, wait)
	return ctx.Err() == nil
}

// backoff is the wait after so many failures in a row, or longer if the service has asked for that.
func (t Timing) backoff(failures int, failure *chat.Error) time.Duration {
	const maxDoublings = 16
	return max(min(t.MinBackoff<<min(failures-1, maxDoublings), t.MaxBackoff), failure.Wait)
}
