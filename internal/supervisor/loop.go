package supervisor

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// statusBarDelay keeps an update of the status bar from competing with a delivery for the machine.
const statusBarDelay = 250 * time.Millisecond

// loop is the one goroutine that owns a persona. It alone answers that
// persona's hooks, so no hook is answered while it captures the pane and types.
type loop struct {
	supervisor *Supervisor
	db         *store.Store
	now        func() time.Time
	name       string
	folder     home.Folder
	spool      home.Spool
	pane       Pane
	log        *slog.Logger

	// Other goroutines use these.
	wakeups        chan struct{}
	hooks          chan chan struct{} // closing the inner channel lets the hook's agent go on
	calls          chan call
	hasNewMessages atomic.Bool
	jobsChanged    atomic.Bool
	// stoppedByForce is true if `down` has ended the processes without the loop, which has yet to record that.
	stoppedByForce atomic.Bool
	// endingByForce is true while `down` is still ending them. A runner that started now would be ended too.
	endingByForce atomic.Bool
	shutDown      atomic.Bool
	published     atomic.Pointer[report]
	usage         usageCount
	mod           modLink

	// The rest belongs to the loop's goroutine.
	store.Checkpoint
	committedState string // as JSON
	lastSeq        int64  // of the newest message that the state knows
	waitingHooks   []chan struct{}
	desired        desired
	warnings       warning.List

	runner      home.Run // the runner's latest report
	runnerPhase persona.RunnerPhase
	startedAt   time.Time // when a runner was last started
	memory      memorySample
	servers     serverWatch
	sideAskers  sideAskers

	syncedAt   time.Time
	typedAt    time.Time
	capturedAt time.Time
	idleSince  time.Time
	view       agent.View
	attached   bool // a person is attached to the pane
	statusBar  string

	// These are copies of the files that the hook reads.
	pendingPaste home.PendingPaste
	crons        home.Crons
	approvals    approval.State
	// recalled is what memory has added to the message that is on its way.
	recalled store.Recalled
}

func newLoop(s *Supervisor, name string) *loop {
	folder := s.Home.Persona(name)
	l := &loop{
		supervisor: s,
		db:         s.Store,
		now:        s.Now,
		name:       name,
		folder:     folder,
		spool:      home.Spool{Dir: home.SpoolDir(folder.Spool())},
		pane:       s.Pane(name),
		log:        s.Log.With("persona", name),
		wakeups:    make(chan struct{}, 1),
		hooks:      make(chan chan struct{}),
		calls:      make(chan call),
	}
	l.mod = modLink{now: s.Now, onChange: l.wake}
	l.published.Store(&report{})
	return l
}

func (l *loop) since(then time.Time) time.Duration { return l.now().Sub(then) }

// wake has the loop run a round soon. Any goroutine may call it.
func (l *loop) wake() {
	select {
	case l.wakeups <- struct{}{}:
	default:
	}
}

// runUntilFailure loads the last commit, serves the pending call if there is one, and runs rounds until an error or the end of ctx.
func (l *loop) runUntilFailure(ctx context.Context, pending call) error {
	if err := l.load(ctx); err != nil {
		if pending != nil {
			pending.fail(l.explain(err))
		}
		return err
	}
	if pending != nil {
		if err := pending.serve(ctx, l); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		if err := l.round(ctx); err != nil {
			return err
		}
		if err := l.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// load resets the loop to its last commit, and drops whatever was not committed.
func (l *loop) load(ctx context.Context) error {
	checkpoint, err := l.db.Checkpoint(ctx, l.name)
	l.Checkpoint = checkpoint
	if err != nil {
		return err
	}
	l.committedState = ""
	l.lastSeq = 0
	l.hasNewMessages.Store(true)
	l.desired = desired{}
	l.approvals = approval.State{}
	l.pendingPaste, err = l.folder.PendingPaste().Read()
	if err != nil {
		// Without the record, a paste in the box is taken for a draft. With a damaged one, the prompt's hook would fail.
		_ = l.folder.PendingPaste().Remove() // the next delivery replaces it, or reports why it cannot
	}
	l.crons, _ = l.folder.Crons().Read() // it is written again if it differs
	if err := l.folder.Create(); err != nil {
		return err
	}
	if l.LastEvent != "" {
		// A crash may have come between the event's commit and its removal.
		if err := l.spool.Remove(l.LastEvent); err != nil {
			return err
		}
	}
	return l.closePendingPaste()
}

// round does everything that is due, once.
func (l *loop) round(ctx context.Context) error {
	// Only the hooks that were waiting before the sync are sure to have been applied.
	l.gatherHooks()
	if err := l.sync(ctx); err != nil {
		return err
	}
	if !l.State.Interlocked(l.now()) {
		l.releaseHooks()
	}
	if err := l.serveMod(ctx); err != nil {
		return err
	}
	l.resumeOwnProcesses()
	if err := l.ensureRunner(ctx); err != nil {
		return err
	}
	if l.State.Process.Live() && l.untilCapture() <= 0 {
		if err := l.capture(ctx); err != nil {
			return err
		}
	}
	if err := l.keepFirstVersion(ctx); err != nil {
		return err
	}
	l.warn(warning.Absent(warning.Watchdog))
	l.publish()
	if l.since(l.typedAt) > statusBarDelay {
		l.updateStatusBar(ctx)
	}
	return nil
}

// wait returns when the next round is due. It serves a request that comes meanwhile.
func (l *loop) wait(ctx context.Context) error {
	pause := l.untilRound()
	if len(l.waitingHooks) > 0 && !l.State.Interlocked(l.now()) {
		pause = 0
	}
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	case <-l.wakeups:
		l.markActive()
	case hook := <-l.hooks:
		l.waitingHooks = append(l.waitingHooks, hook)
		l.markActive()
	case request := <-l.calls:
		l.markActive()
		return request.serve(ctx, l)
	}
	return nil
}

// awaitRelease runs in a hook's goroutine. It returns when the loop has applied the spool and lets the agent go on.
func (l *loop) awaitRelease(ctx context.Context) error {
	released := make(chan struct{})
	select {
	case l.hooks <- released:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *loop) gatherHooks() {
	for {
		select {
		case hook := <-l.hooks:
			l.waitingHooks = append(l.waitingHooks, hook)
		default:
			return
		}
	}
}

func (l *loop) releaseHooks() {
	for _, hook := range l.waitingHooks {
		close(hook)
	}
	l.waitingHooks = nil
}

// warn raises, updates or clears a warning.
func (l *loop) warn(next warning.Warning) { l.warnings.Set(l.log, l.now(), next) }
