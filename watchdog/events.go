package watchdog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/persona"
)

// sync applies all that has happened outside: edits, arrivals, hooks and launches.
func (l *loop) sync(ctx context.Context) error {
	if err := l.replan(ctx); err != nil {
		return err
	}
	if err := l.apply(ctx, l.plan.configured(l)); err != nil {
		return err
	}
	if l.arrivals.Swap(false) {
		tickets, err := l.daemon.store.Tickets(ctx, l.name, l.lastSeq)
		if err != nil {
			return err
		}
		for _, ticket := range tickets {
			if err := l.apply(ctx, persona.Arrived{Ticket: ticket}); err != nil {
				return err
			}
			l.lastSeq, l.lookedAt = ticket.Seq, time.Time{}
		}
	}
	return l.drain(ctx)
}

// drain applies a launch's events before its end, and after its beginning.
func (l *loop) drain(ctx context.Context) error {
	observed, ids, err := l.observe()
	if err == nil && observed.Launch != l.State.Launch {
		err = l.apply(ctx, l.plan.configured(l)) // what was outdated about the last launch may not hold for this one
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		event, err := l.spool.Read(id)
		if err != nil {
			l.log.Warn("dropped a damaged hook event", "error", err)
		}
		if event.Launch == observed.Launch && event.Launch != l.State.Launch {
			if err := l.applyLaunch(ctx, persona.Observed{Launch: event.Launch, Process: persona.Starting, Quit: observed.Quit}); err != nil {
				return err
			}
		}
		reported := persona.Reported{Event: event}
		if event.Kind == agent.Opened {
			if reported.Known, err = l.daemon.store.BindingOf(ctx, l.name, event.Conversation); err != nil {
				return err
			}
		}
		l.LastEvent = id
		if err := l.apply(ctx, reported); err != nil {
			return err
		}
		if err := l.spool.Remove(id); err != nil {
			return err
		}
	}
	if observed.Launch != l.State.Launch || observed.Process.Live() != l.State.Process.Live() {
		l.logLaunch(observed)
	}
	return l.applyLaunch(ctx, observed)
}

// applyLaunch first saves what a process that has ended had written in its last turn.
func (l *loop) applyLaunch(ctx context.Context, observed persona.Observed) error {
	if observed.Launch != l.State.Launch || !observed.Process.Live() {
		if err := l.readTurn(ctx); err != nil {
			return err
		}
	}
	return l.apply(ctx, observed)
}

// readTurn reads the running turn's text from the transcript. No hook tells of it after Esc, a crash or a failure of the hooks.
func (l *loop) readTurn(ctx context.Context) error {
	turn := l.State.Turn
	if turn.Phase != persona.TurnRunning {
		return nil
	}
	text := l.running().ReadTurn(agent.Turn{Transcript: l.State.Transcript, ID: turn.ID, BeganAt: turn.BeganAt})
	return l.apply(ctx, persona.TranscriptRead{Turn: turn.ID, TurnText: text})
}

// observe returns the runner's state and the spool as of one moment.
func (l *loop) observe() (persona.Observed, []string, error) {
	read := func() persona.Observed {
		l.runner, _ = l.folder.Run().Read() // a new runner replaces a damaged report
		observed := persona.Observed{Launch: l.runner.Launch, Process: persona.Starting, Quit: l.runner.Quit}
		if !l.runner.Runner.Alive() {
			observed.Process = persona.Absent
		} else if l.runner.Exit != nil {
			observed.Process = persona.Backoff
		}
		return observed
	}
	for {
		l.syncedAt = time.Now()
		before := read()
		ids, err := l.spool.List()
		if err != nil || len(ids) == 0 || read() == before {
			return before, ids, err
		}
	}
}

func (l *loop) logLaunch(observed persona.Observed) {
	switch exit := l.runner.Exit; {
	case observed.Process.Live():
		l.log.Info("the agent is starting", "restarts", l.runner.Restarts)
	case exit != nil && observed.Process == persona.Backoff:
		l.log.Warn("the agent "+exit.How, "output", exit.Output)
	case l.State.Process.Live():
		l.log.Info("the runner ended")
	}
}

// apply is the only way in which the state changes: decide, commit, and then act.
func (l *loop) apply(ctx context.Context, event persona.Event) error {
	now := time.Now()
	effects := l.State.Apply(now, event)
	state, err := json.Marshal(l.State)
	if err != nil {
		return err
	}
	if string(state) == l.committed && len(effects) == 0 {
		return nil
	}
	if err := l.daemon.store.Commit(ctx, now, l.name, &l.Checkpoint, effects); err != nil {
		return err
	}
	l.committed = string(state)
	l.stir()
	if err := errors.Join(l.closePrepared(), l.writeCrons(), l.writeBoard()); err != nil {
		return err
	}
	for _, effect := range slices.Clone(effects) {
		if err := l.act(ctx, effect); err != nil {
			return err
		}
	}
	return nil
}
