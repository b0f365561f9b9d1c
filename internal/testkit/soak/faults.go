package main

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"pantheon/internal/proc"
)

// watchdogFreeze outlasts a hook's wait for the watchdog.
const watchdogFreeze = 4 * time.Second

type layer string

const (
	agent    layer = "agent"
	runner   layer = "runner"
	tmux     layer = "tmux"
	watchdog layer = "watchdog"
)

type harm string

const (
	kill   harm = "kill"
	freeze harm = "freeze"
)

// blow is a kind of fault.
type blow struct {
	harm  harm
	layer layer
}

var blows = []blow{
	{kill, agent}, {kill, runner}, {kill, tmux}, {kill, watchdog},
	{freeze, agent}, {freeze, runner}, {freeze, tmux}, {freeze, watchdog},
}

func (b blow) String() string { return string(b.harm) + " " + string(b.layer) }

type fault struct {
	blow
	persona string
	after   time.Duration
}

// strike waits for a victim that runs, so that each fault that is counted has landed.
func (s *soak) strike(ctx context.Context, f fault) error {
	time.Sleep(f.after)
	var victim proc.ID
	err := await(ctx, fmt.Sprintf("%s's %s runs", f.persona, f.layer), func() bool {
		run, _ := s.Home.Persona(f.persona).Run().Read() // the zero ID is not alive
		daemon, _ := s.Home.Watchdog().Read()
		victim = map[layer]proc.ID{agent: run.Agent, runner: run.Runner, tmux: run.Server, watchdog: daemon}[f.layer]
		return victim.Alive() && !victim.Stopped()
	})
	if err != nil {
		return err
	}
	if s.struck[f.blow]++; f.harm == kill {
		victim.Stop(0)
		return nil
	}
	if victim.Signal(syscall.SIGSTOP); f.layer == watchdog {
		time.AfterFunc(watchdogFreeze, func() { victim.Signal(syscall.SIGCONT) })
	}
	return nil
}

func (s *soak) checkFaults() error {
	fmt.Println("faults:", tally(s.struck))
	if kills := s.struck[blow{kill, watchdog}]; s.revivals != kills {
		return fmt.Errorf("the watchdog ended %d times, and was killed %d times", s.revivals, kills)
	}
	return nil
}
