// Soak sends messages to three real Claude Code sessions while it kills and
// freezes every layer, and then checks that nothing was lost, doubled or
// approved. The seed fixes the plan; the machine's timing still varies.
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

func main() {
	pantheon := flag.String("pantheon", "", "the built binary")
	claude := flag.String("claude", "", "the pinned Claude Code")
	seed := flag.Uint64("seed", 1, "chooses the messages and the faults")
	messages := flag.Int("messages", 1000, "messages to have accepted")
	faults := flag.Int("faults", 120, "kills and freezes")
	flag.Parse()
	if *messages < 10 || *faults < 0 {
		fmt.Fprintln(os.Stderr, "soak: -messages must be at least 10, and -faults at least 0")
		os.Exit(2)
	}
	if err := run(*pantheon, *claude, *seed, newPlan(*seed, *messages, *faults)); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func run(pantheon, claude string, seed uint64, plan []step) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	began := time.Now()
	w, err := newWorld(pantheon, claude)
	if err != nil {
		return err
	}
	defer func() { err = w.close(err) }()
	if err := w.start(ctx); err != nil {
		return err
	}

	s := &soak{world: w, struck: map[blow]int{}}
	tending, dismiss := context.WithCancel(ctx)
	tended := make(chan waits)
	go func() { tended <- w.tend(tending, seed) }()
	err = s.play(ctx, plan)
	dismiss()
	waited := <-tended
	if ctx = context.WithoutCancel(ctx); err != nil {
		status, _ := w.Run(ctx, "status") // it only adds to the error
		err = fmt.Errorf("%w\n%s", err, status)
	}
	err = errors.Join(err, w.down(ctx))

	fmt.Printf("seed %d, %s\n", seed, time.Since(began).Round(time.Second))
	err = errors.Join(err, s.checkMessages(ctx), s.checkModel(), s.checkFaults(), s.checkSamples(), w.checkRaces())
	fmt.Printf("backoffs and limits: %d ended without `up`, %d with it\n", waited.alone, waited.helped)
	return err
}

// await fails only far beyond what anything needs, so that no check depends on speed.
func await(ctx context.Context, what string, holds func() bool) error {
	const patience = 3 * time.Minute
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience || ctx.Err() != nil {
			return errors.New("gave up waiting until " + what)
		}
	}
	return nil
}
