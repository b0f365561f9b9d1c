// Soak sends messages to real Claude Code sessions while it kills, freezes and upgrades the processes around them.
// It then checks that each message has ended in its answer or in a true reason, that no message or answer was doubled or
// shown to the wrong person, and that no tool call was approved.
//
// A run draws a plan of messages and faults from the seed (plan.go), carries it out (play.go), and checks the result
// (answers.go, model.go, samples.go). The seed fixes the plan, but not the timing.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// options are the command-line flags.
type options struct {
	current programs
	// released are the programs that the run upgrades from. They are zero for a run that starts with the current ones.
	released                       programs
	seed                           uint64
	personaCount, messages, faults int
}

// programs are the paths of a build of Pantheon and of a version of Claude Code.
type programs struct{ pantheon, claude string }

func (o options) upgrades() bool { return o.released != programs{} }

func main() {
	var o options
	flag.StringVar(&o.current.pantheon, "pantheon", "", "the built binary")
	flag.StringVar(&o.current.claude, "claude", "", "the pinned Claude Code")
	flag.StringVar(&o.released.pantheon, "released-pantheon", "", "a release to start with, and to upgrade from")
	flag.StringVar(&o.released.claude, "released-claude", "", "the Claude Code that the release pinned")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the messages and the faults")
	flag.IntVar(&o.personaCount, "personas", 6, "the number of personas; every second one gets its messages by keys, not through the mod")
	flag.IntVar(&o.messages, "messages", 10_000, "the number of messages that Pantheon must accept")
	flag.IntVar(&o.faults, "faults", 1000, "the number of faults to inject")
	flag.Parse()
	if o.messages < 30 || o.faults < 0 || o.personaCount < 2 {
		fmt.Fprintln(os.Stderr, "soak: -messages must be at least 30, -faults at least 0, and -personas at least 2")
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := newSoak(o)
	if err != nil {
		return err
	}
	defer func() { err = s.close(err) }()
	plan, err := s.open(ctx, newPlan(o))
	if err != nil {
		return err
	}

	ownerCtx, stopOwner := context.WithCancel(ctx)
	ownerDone := make(chan ownerStats)
	go func() { ownerDone <- s.playOwner(ownerCtx) }()
	err = s.play(ctx, plan)
	stopOwner()
	stats := <-ownerDone

	// A run that was interrupted is checked too.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, s.describe(ctx))
	}
	err = errors.Join(err, s.down(ctx))

	fmt.Printf("seed %d, %s\n", o.seed, time.Since(s.began).Round(time.Second))
	err = errors.Join(err, s.checkMessages(ctx), s.checkModel(), s.checkFaults(), s.checkSamples(), s.checkRaces())
	fmt.Println(stats)
	return err
}

// await polls until holds is true. Its time limit is far longer than any step needs, so that a slow machine fails no check.
func await(ctx context.Context, what string, holds func() bool) error {
	const patience = 5 * time.Minute
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience || ctx.Err() != nil {
			return errors.New("gave up waiting until " + what)
		}
	}
	return nil
}
