package watchdog

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/home"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// reloadWait is the pause before a loop that has failed starts again from its checkpoint.
const reloadWait = time.Second

// statusDelay keeps the status bar from competing with a delivery for the machine.
const statusDelay = 250 * time.Millisecond

// loop is the one goroutine that owns a persona. It alone answers that
// persona's hooks, so none is answered while it looks at the pane and types.
type loop struct {
	daemon *daemon
	name   string
	folder home.Folder
	spool  home.Spool
	log    *slog.Logger

	wake      chan struct{}
	hooks     chan chan struct{}
	requests  chan func(context.Context) error
	arrivals  atomic.Bool
	jobsRan   atomic.Bool
	published atomic.Pointer[report]
	meter     meter

	// The rest belongs to the goroutine.
	store.Checkpoint
	committed    string // the state as it was last stored
	lastSeq      int64
	waiting      []chan struct{} // hooks that have not been answered
	syncedAt     time.Time
	typedAt      time.Time
	lookedAt     time.Time
	view         agent.View
	attended     bool // a person is attached
	restingSince time.Time
	runner       home.Run
	prepared     home.Prepared
	crons        home.Crons
	board        approval.Board
	scale        scale
	given        store.Given // with the message that is on its way
	plan         plan
	keeper       keeper
	servers      serverWatch
	warnings     warning.List
	statusBar    string
}

func newLoop(d *daemon, folder home.Folder) *loop {
	l := &loop{
		daemon: d, name: folder.Name(), folder: folder, spool: home.Spool{Dir: home.SpoolDir(folder.Spool())}, log: d.log.With("persona", folder.Name()),
		wake: make(chan struct{}, 1), hooks: make(chan chan struct{}), requests: make(chan func(context.Context) error),
	}
	l.published.Store(&report{})
	return l
}

func (l *loop) poke() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *loop) messageArrived() {
	l.arrivals.Store(true)
	l.poke()
}

// awaitRelease returns when the loop has applied the spool and lets the agent go on.
func (l *loop) awaitRelease(ctx context.Context) error {
	released := make(chan struct{})
	select {
	case l.hooks <- released:
	case <-ctx.Done():
	}
	select {
	case <-released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ask runs work in the loop's goroutine, with its state brought up to date.
func ask[T any](ctx context.Context, l *loop, work func(context.Context) (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	request := func(ctx context.Context) error {
		err := l.sync(ctx)
		if err == nil {
			result, err = work(ctx)
		}
		l.publish()
		done <- err
		if refused(err) {
			return nil
		}
		return err
	}
	select {
	case l.requests <- request:
		err := <-done
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// run starts again from the last commit after a failure, just as after a crash.
func (l *loop) run(ctx context.Context) {
	for {
		err := l.load(ctx)
		for err == nil && ctx.Err() == nil {
			if err = l.round(ctx); err == nil {
				l.warnings.Set(l.log, "watchdog", "")
				err = l.wait(ctx)
			}
		}
		l.releaseHooks()
		if ctx.Err() != nil {
			return
		}
		l.warnings.Set(l.log, "watchdog", fmt.Sprintf("The watchdog cannot go on with %s: %v. "+
			"It keeps trying; check the disk and the files in %s.", l.name, err, l.daemon.home))
		l.publish()
		select {
		case <-ctx.Done():
		case <-time.After(reloadWait):
		}
	}
}

func (l *loop) load(ctx context.Context) error {
	var err error
	if l.Checkpoint, err = l.daemon.store.Checkpoint(ctx, l.name); err != nil {
		return err
	}
	l.committed, l.lastSeq, l.plan, l.board = "", 0, plan{}, approval.Board{}
	l.arrivals.Store(true)
	l.prepared, _ = l.folder.Prepared().Read() // without it, a paste in the box is taken for a draft
	l.crons, _ = l.folder.Crons().Read()       // it is written again if it differs
	if err := l.folder.Create(); err != nil {
		return err
	}
	if l.LastEvent != "" {
		// A crash may have come between the event's commit and its removal.
		if err := l.spool.Remove(l.LastEvent); err != nil {
			return err
		}
	}
	return l.closePrepared()
}

func (l *loop) round(ctx context.Context) error {
	// Only the hooks that were waiting before the sync are sure to have been applied.
	l.gatherHooks()
	if err := l.sync(ctx); err != nil {
		return err
	}
	if !l.State.Interlocked(time.Now()) {
		l.releaseHooks()
	}
	l.thaw()
	if err := l.keep(ctx); err != nil {
		return err
	}
	if l.State.Process.Live() && l.untilLook() <= 0 {
		if err := l.look(ctx); err != nil {
			return err
		}
	}
	if err := l.keepFirstVersion(ctx); err != nil {
		return err
	}
	l.publish()
	if time.Since(l.typedAt) > statusDelay {
		l.showStatus(ctx)
	}
	return nil
}

func (l *loop) wait(ctx context.Context) error {
	pause := l.untilRound()
	if len(l.waiting) > 0 && !l.State.Interlocked(time.Now()) {
		pause = 0
	}
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	case <-l.wake:
		l.stir()
	case hook := <-l.hooks:
		l.waiting = append(l.waiting, hook)
		l.stir()
	case request := <-l.requests:
		l.stir()
		return request(ctx)
	}
	return nil
}

func (l *loop) gatherHooks() {
	for {
		select {
		case hook := <-l.hooks:
			l.waiting = append(l.waiting, hook)
		default:
			return
		}
	}
}

func (l *loop) releaseHooks() {
	for _, hook := range l.waiting {
		close(hook)
	}
	l.waiting = nil
}
