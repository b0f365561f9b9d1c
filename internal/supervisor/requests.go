package supervisor

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/panics"
	"pantheon/internal/persona"
)

// requestLimit is how long a caller waits for a loop. Ending an agent that ignores signals takes about 10 seconds.
const requestLimit = 30 * time.Second

// reportInterval is how often a caller that waits for a change reads the published report.
const reportInterval = 50 * time.Millisecond

// A request is work that must run in a loop's goroutine, because it reads or changes the persona's state.
// It returns a usage error to refuse. Any other error makes the loop start again from its last commit.
type request[Result any] interface {
	perform(ctx context.Context, l *loop) (Result, error)
}

// A call is a request of any type, on its way through a loop's channel. The loop uses exactly one of its methods.
type call interface {
	// serve answers the caller, and returns an error if the loop has failed.
	serve(ctx context.Context, l *loop) error
	fail(err error)
}

type typedCall[Result any] struct {
	request request[Result]
	// abandoned is closed when the caller no longer waits.
	abandoned <-chan struct{}
	// answers has room for the one answer, so a caller that has given up does not block the loop.
	answers chan answer[Result]
}

type answer[Result any] struct {
	result Result
	err    error
}

// ask has a loop bring its state up to date and perform a request. It returns within requestLimit.
func ask[Result any](ctx context.Context, l *loop, r request[Result]) (Result, error) {
	var none Result
	ctx, cancel := context.WithTimeoutCause(ctx, requestLimit, fmt.Errorf(
		"the watchdog's work for %s has been stuck for %s: see `pantheon logs`, and check the disk and tmux", l.name, requestLimit))
	defer cancel()
	c := typedCall[Result]{request: r, abandoned: ctx.Done(), answers: make(chan answer[Result], 1)}
	select {
	case l.calls <- c:
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	select {
	case got := <-c.answers:
		return got.result, got.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (c typedCall[Result]) serve(ctx context.Context, l *loop) error {
	var result Result
	// A panic is caught here, and not only in run, so that the caller gets an answer.
	err := panics.Contain(l.log, func() (err error) {
		result, err = c.syncAndPerform(ctx, l)
		l.publish()
		return err
	})
	if err != nil && !control.IsUsageError(err) {
		c.fail(l.explain(err))
		return err
	}
	c.answers <- answer[Result]{result, err}
	return nil
}

func (c typedCall[Result]) syncAndPerform(ctx context.Context, l *loop) (Result, error) {
	var none Result
	if err := l.sync(ctx); err != nil {
		return none, err
	}
	select {
	case <-c.abandoned:
		return none, nil // the caller has been told of a failure, so the request must not take effect now
	default:
		return c.request.perform(ctx, l)
	}
}

func (c typedCall[Result]) fail(err error) { c.answers <- answer[Result]{err: err} }

// explain wraps a loop's failure in an error for a caller.
func (l *loop) explain(err error) error {
	return fmt.Errorf("the watchdog cannot go on with %s: %w", l.name, err)
}

// applyRequest applies one event.
type applyRequest struct{ event persona.Event }

func (r applyRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	return control.Done{}, l.apply(ctx, r.event)
}

// awaitReport reports whether the loop publishes a wanted report within the limit.
func (l *loop) awaitReport(ctx context.Context, limit time.Duration, wanted func(*report) bool) bool {
	began := l.now()
	for !wanted(l.published.Load()) {
		if l.since(began) > limit || ctx.Err() != nil {
			return false
		}
		time.Sleep(reportInterval)
	}
	return true
}
