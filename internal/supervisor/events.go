package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/panics"
	"pantheon/internal/persona"
)

// apply is the only way in which the state changes: decide, commit, and then act.
func (l *loop) apply(ctx context.Context, event persona.Event) error {
	now := l.now()
	effects := l.State.Apply(now, event)
	state, err := json.Marshal(l.State)
	if err != nil {
		return err
	}
	if string(state) == l.committedState && len(effects) == 0 {
		return nil
	}
	committed := func() {
		if slices.ContainsFunc(effects, isSeenAtOnce) {
			l.publish()
		}
	}
	if err := l.db.Commit(ctx, now, l.name, &l.Checkpoint, effects, committed); err != nil {
		return err
	}
	l.committedState = string(state)
	l.markActive()
	l.mod.keepOnly(l.State.OpenModRequests())
	if err := errors.Join(l.closePendingPaste(), l.writeCrons(), l.writeApprovals()); err != nil {
		return err
	}
	for _, effect := range effects {
		if err := l.act(ctx, effect); err != nil {
			return err
		}
	}
	return nil
}

// sync applies all that has happened outside the loop: edits, new messages, hooks and launches.
func (l *loop) sync(ctx context.Context) error {
	if err := l.refreshDesired(ctx); err != nil {
		return err
	}
	if err := l.apply(ctx, l.configured()); err != nil {
		return err
	}
	if err := l.recordForcedStop(ctx); err != nil {
		return err
	}
	if err := l.queueNewMessages(ctx); err != nil {
		return err
	}
	if err := l.checkChats(ctx); err != nil {
		return err
	}
	return l.drainSpool(ctx)
}

func (l *loop) queueNewMessages(ctx context.Context) error {
	if !l.hasNewMessages.Swap(false) {
		return nil
	}
	messages, err := l.db.QueuedMessages(ctx, l.name, l.lastSeq)
	if err != nil {
		return err
	}
	for _, queued := range messages {
		if err := l.apply(ctx, persona.MessageQueued{Message: queued}); err != nil {
			return err
		}
		l.lastSeq = queued.Seq
		l.captureSoon()
	}
	return nil
}

// drainSpool applies the hooks that have fired, and the runner's state. A launch's hooks come after its start and before its end.
func (l *loop) drainSpool(ctx context.Context) error {
	runner, ids, err := l.readRunnerAndSpool()
	if err != nil {
		return err
	}
	if runner.Launch != l.State.Launch {
		// The last launch may have been outdated, and this one need not be.
		if err := l.apply(ctx, l.configured()); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := l.applyHook(ctx, id, runner); err != nil {
			return err
		}
	}
	if runner.Launch != l.State.Launch || runner.Process.Live() != l.State.Process.Live() {
		l.logLaunch(runner)
	}
	return l.applyRunner(ctx, runner)
}

// applyHook applies one event of the spool, and removes it.
func (l *loop) applyHook(ctx context.Context, id string, runner persona.RunnerChanged) error {
	event, err := l.spool.Read(id)
	if err != nil {
		l.log.Warn("dropped a damaged hook event", "error", err)
	}
	if event.Launch == runner.Launch && event.Launch != l.State.Launch {
		started := persona.RunnerChanged{Launch: event.Launch, Process: persona.Starting, Quit: runner.Quit}
		if err := l.applyRunner(ctx, started); err != nil {
			return err
		}
	}
	fired := persona.HookFired{Event: event, DuringExit: l.firedDuringExit(event, runner)}
	if event.Kind == agent.Opened {
		if fired.Known, err = l.db.BindingOf(ctx, l.name, event.Conversation); err != nil {
			return err
		}
	}
	l.LastEvent = id
	err = panics.Contain(l.log, func() error { return l.apply(ctx, fired) })
	if err != nil && !errors.Is(err, panics.ErrContained) {
		return err
	}
	// An event that has caused a panic is removed too, because it would stand in the way of every later one.
	return errors.Join(err, l.spool.Remove(id))
}

// firedDuringExit reports whether a hook fired after its agent had got the signal to exit.
func (l *loop) firedDuringExit(event agent.Event, runner persona.RunnerChanged) bool {
	// A runner that is killed cannot record when its agent got SIGHUP. If the runner is dead, a hook that is younger
	// than this counts as having fired after the signal.
	const justNow = 2 * time.Second
	if endingAt := l.runner.EndingAt; !endingAt.IsZero() {
		return !event.At.Before(endingAt)
	}
	return runner.Process == persona.Absent && l.since(event.At) < justNow
}

// applyRunner applies the runner's state. If the process has ended, it first reads that process's last turn from the transcript.
func (l *loop) applyRunner(ctx context.Context, runner persona.RunnerChanged) error {
	// A loop that was stuck may see the end of a forced stop before it has recorded the stop. That end is no crash.
	if l.stoppedByForce.Load() && l.State.Process != persona.Absent {
		if err := l.apply(ctx, persona.Halting{Reason: persona.ReasonDown}); err != nil {
			return err
		}
	}
	if runner.Launch != l.State.Launch || !runner.Process.Live() {
		if err := l.readTurn(ctx); err != nil {
			return err
		}
	}
	return l.apply(ctx, runner)
}

// readTurn reads the running turn's text from the transcript. No hook tells of that text after Esc, a crash or a failure of the hooks.
func (l *loop) readTurn(ctx context.Context) error {
	turn := l.State.Turn
	if turn.Phase != persona.TurnRunning {
		return nil
	}
	text := l.runningAgent().ReadTurn(agent.Turn{Transcript: l.State.Transcript, ID: turn.ID, BeganAt: turn.BeganAt, Message: turn.Message.ID})
	return l.apply(ctx, persona.TranscriptRead{Turn: turn.ID, TurnText: text})
}

// readRunnerAndSpool returns both as of one moment: it reads again if the runner has changed while the spool was listed.
func (l *loop) readRunnerAndSpool() (persona.RunnerChanged, []string, error) {
	for {
		l.syncedAt = l.now()
		runner := l.readRunner()
		ids, err := l.spool.List()
		if err != nil || len(ids) == 0 || l.readRunner() == runner {
			return runner, ids, err
		}
	}
}

func (l *loop) readRunner() persona.RunnerChanged {
	l.runner, _ = l.folder.Run().Read() // a new runner replaces a damaged report
	runner := persona.RunnerChanged{Launch: l.runner.Launch, Process: persona.Starting, Quit: l.runner.Quit}
	if !l.runner.Runner.Alive() {
		runner.Process = persona.Absent
	} else if l.runner.Exit != nil {
		runner.Process = persona.Backoff
	}
	return runner
}

func (l *loop) logLaunch(runner persona.RunnerChanged) {
	exit := l.runner.Exit
	switch {
	case runner.Process.Live():
		l.log.Info("the agent is starting", "restarts", l.runner.Restarts)
	case exit != nil && runner.Process == persona.Backoff:
		l.log.Warn("the agent "+exit.How, "output", exit.Output)
	case l.State.Process.Live():
		l.log.Info("the runner ended")
	}
}
