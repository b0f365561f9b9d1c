// Package supervisor runs one loop for each persona. A loop gathers what has happened, gives it to package persona to decide,
// commits the result, and only then acts on the pane.
package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/upkeep/versions"
)

// Options are a supervisor's parts.
type Options struct {
	Home     home.Home
	Store    *store.Store
	Log      *slog.Logger
	Versions *versions.Keeper
	// Pane returns a persona's pane.
	Pane func(persona string) Pane
	// Agent returns the adapter of a kind of agent.
	Agent func(kind string) (agent.Agent, error)
	// OnConfig is called with each configuration that comes into force.
	OnConfig func(*config.Config)
	// ChatsAreBehind reports whether an edit or a deletion of one of a persona's queued chat messages may be yet to arrive.
	ChatsAreBehind func(ctx context.Context, persona string) bool
	// RestartServices ends the watchdog's services, this one too, and has new ones adopt the panes.
	RestartServices func()
	Now             func() time.Time
}

// Supervisor owns the personas' loops and the configuration in force. It is safe for concurrent use.
type Supervisor struct {
	Options
	lifetime context.Context // every loop ends with it
	running  sync.WaitGroup
	files    configFiles
	starts   startQueue
	memory   proc.MemoryMeter
	changing sync.Mutex // lets one rename or removal begin at a time

	mu sync.Mutex // guards loops
	// loops also holds those of removed personas, which cancel whatever still arrives for them.
	loops map[string]*loop
}

// New returns a supervisor whose loops run until ctx ends. The first Reload starts them.
func New(ctx context.Context, options Options) *Supervisor {
	s := &Supervisor{Options: options, lifetime: ctx, loops: map[string]*loop{}}
	options.Store.Subscribe(s.storeChanged)
	return s
}

// Wait returns when every loop has ended. The personas' processes go on, for the next supervisor to adopt.
func (s *Supervisor) Wait() { s.running.Wait() }

func (s *Supervisor) storeChanged(change store.Change) {
	for _, name := range change.Ran {
		l := s.loopOf(name)
		l.jobsChanged.Store(true)
		l.wake()
	}
	for _, name := range change.Queued {
		l := s.loopOf(name)
		l.hasNewMessages.Store(true)
		l.wake()
	}
}

// loopOf returns a persona's loop, and starts it if there is none yet.
func (s *Supervisor) loopOf(name string) *loop {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.loops[name]
	if l == nil {
		l = newLoop(s, name)
		s.loops[name] = l
		s.running.Go(func() { l.run(s.lifetime) })
	}
	return l
}

func (s *Supervisor) allLoops() []*loop {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.loops))
}

// Persona returns a persona's configuration. A persona that was added to the file a moment ago is found too.
func (s *Supervisor) Persona(name string) (config.Persona, error) {
	p, err := s.Config().Persona(name)
	if err == nil {
		return p, nil
	}
	reloadErr := s.Reload()
	if p, err = s.Config().Persona(name); err != nil {
		return p, control.UsageError(errors.Join(err, reloadErr))
	}
	return p, nil
}

// RenamedTo returns the present name of the persona that once had a name, or "" if none had it.
func (s *Supervisor) RenamedTo(former string) string { return s.Home.RenamedTo(former) }

// configuredLoop refuses a name that is not in the configuration.
func (s *Supervisor) configuredLoop(name string) (*loop, error) {
	if _, err := s.Persona(name); err != nil {
		return nil, err
	}
	return s.loopOf(name), nil
}

// existingLoop returns nil for a persona that this supervisor has never run.
func (s *Supervisor) existingLoop(name string) *loop {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loops[name]
}

// Spooled wakes a persona's loop for a new event in its spool.
// unspooled is an event that could not be written to the spool, if there is one.
func (s *Supervisor) Spooled(name string, unspooled *agent.Event) {
	l := s.existingLoop(name)
	if l == nil {
		return
	}
	if unspooled != nil {
		l.spool.Hold(*unspooled)
	}
	l.wake()
}

// Hook is like Spooled, but returns only when the loop has applied its spool, and the agent may go on.
func (s *Supervisor) Hook(ctx context.Context, name string, unspooled *agent.Event) error {
	l := s.existingLoop(name)
	if l == nil {
		return nil
	}
	if unspooled != nil {
		l.spool.Hold(*unspooled)
	}
	return l.awaitRelease(ctx)
}

// retryOthers tells every persona that one of them has got over a fault. It does not wait, because no loop may wait for another.
func (s *Supervisor) retryOthers(fault agent.Fault) {
	for _, other := range s.allLoops() {
		s.running.Go(func() {
			_, _ = ask(s.lifetime, other, applyRequest{persona.OtherRecovered{Fault: fault}}) // each also tries again by itself
		})
	}
}
