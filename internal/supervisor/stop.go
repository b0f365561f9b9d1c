package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/persona"
)

// Shutdown ends every persona's processes, and interrupts their running messages. It ends the processes even if it returns an error.
func (s *Supervisor) Shutdown() error {
	loops := s.allLoops()
	errs := make([]error, len(loops))
	var stopping sync.WaitGroup
	for i, l := range loops {
		stopping.Go(func() {
			l.shutDown.Store(true)
			// The caller may be in one of the panes, so the work does not depend on the caller's context.
			if _, errs[i] = ask(s.lifetime, l, shutDownRequest{}); errs[i] != nil {
				EndProcesses(s.lifetime, l.pane)
			}
		})
	}
	stopping.Wait()
	return errors.Join(errs...)
}

// shutDownRequest has a loop act on its shutDown flag now.
type shutDownRequest struct{}

func (shutDownRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	return control.Done{}, l.ensureRunner(ctx)
}

// retire ends a persona's processes, and keeps them stopped for as long as this supervisor runs. With a reason,
// the running message ends as interrupted. Without one, it goes back to the queue, as after a crash.
func (s *Supervisor) retire(name, reason string) error {
	l := s.existingLoop(name)
	if l == nil {
		return nil
	}
	_, err := ask(s.lifetime, l, retireRequest{reason})
	return err
}

type retireRequest struct{ reason string }

func (r retireRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	l.shutDown.Store(true)
	if r.reason == "" {
		if err := l.kill(ctx); err != nil {
			return control.Done{}, err
		}
	}
	return control.Done{}, l.removeRunner(ctx, r.reason)
}

// Halt is Shutdown for the named personas while no supervisor runs. After an error, some of their processes may be left.
func Halt(ctx context.Context, options Options, names []string) error {
	s := &Supervisor{Options: options, lifetime: ctx}
	defer s.Wait()
	for _, name := range names {
		l := newLoop(s, name)
		l.shutDown.Store(true)
		if err := l.load(ctx); err != nil {
			return err
		}
		if err := l.ensureRunner(ctx); err != nil {
			return err
		}
	}
	return nil
}

// EndProcesses leaves nothing of a persona running. It needs neither the store nor room on the disk, and it records nothing.
func EndProcesses(ctx context.Context, pane Pane) {
	pane.StopRunner()
	pane.Remove(context.WithoutCancel(ctx))
}

// down stops a persona until `up`. If its loop fails or is stuck, down ends the processes without it.
func (s *Supervisor) down(l *loop) error {
	// The caller may be in the persona's pane, as in Shutdown.
	_, err := ask(s.lifetime, l, downRequest{})
	if err == nil || s.lifetime.Err() != nil {
		return err
	}
	l.endingByForce.Store(true)
	defer l.endingByForce.Store(false)
	l.stoppedByForce.Store(true)
	_ = l.folder.SetDown(true) // the loop tries again when it recovers
	EndProcesses(s.lifetime, l.pane)
	return fmt.Errorf("%s's processes have ended, but %w", l.name, err)
}

type downRequest struct{}

func (downRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	return control.Done{}, l.setDown(ctx, true)
}

// setDown stores whether the persona is to stay stopped, and stops or starts it.
func (l *loop) setDown(ctx context.Context, down bool) error {
	if err := l.folder.SetDown(down); err != nil {
		return err
	}
	l.desired.checkedAt = time.Time{}
	if err := l.sync(ctx); err != nil {
		return err
	}
	return l.ensureRunner(ctx)
}

// recordForcedStop does what `down` would have done through the loop.
func (l *loop) recordForcedStop(ctx context.Context) error {
	if !l.stoppedByForce.Load() {
		return nil
	}
	isOver := !l.endingByForce.Load()
	if err := l.folder.SetDown(true); err != nil {
		return err
	}
	l.desired.down = true
	if err := l.removeRunner(ctx, persona.ReasonDown); err != nil {
		return err
	}
	if isOver {
		l.stoppedByForce.Store(false)
	}
	return nil
}
