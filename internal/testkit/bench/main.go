// Bench compares Pantheon with plainer ways to reach Claude Code, and with itself at a larger size.
// It prints each ratio beside its target, and fails if one is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
)

// part is one experiment, in homes of its own.
type part struct {
	name string
	run  func(*bench) ([]ratio, error)
}

var parts = []part{
	{"delivery", (*bench).delivery},
	{"telegram", (*bench).telegram},
	{"slack", (*bench).slack},
	{"recall", (*bench).recall},
	{"recovery", (*bench).recovery},
	{"idle", (*bench).idle},
	{"scale", (*bench).scale},
	{"growth", (*bench).growth},
}

// bench is one run of the benchmark.
type bench struct {
	ctx context.Context
	// pantheon and claude are the paths of the two programs.
	pantheon, claude string
	rounds           int
	// closers end what the running part has started.
	closers []func() error
}

// ratio is a measured figure, and the most that the figure may be.
type ratio struct {
	name     string
	measured float64
	target   float64
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	b := &bench{ctx: ctx}
	flag.StringVar(&b.pantheon, "pantheon", "", "the built binary")
	flag.StringVar(&b.claude, "claude", "", "the pinned Claude Code")
	flag.IntVar(&b.rounds, "rounds", 25, "deliveries for each way; there are a third as many recoveries")
	flag.Parse()
	err := b.run(flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run runs the chosen parts, or all parts if none is chosen. A missed target does not stop the later parts, but a failure does.
func (b *bench) run(chosen []string) (missed error) {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	if b.rounds < 1 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		return fmt.Errorf("give at least one round, and any of the parts %s", strings.Join(names, ", "))
	}
	for _, p := range parts {
		if len(chosen) > 0 && !slices.Contains(chosen, p.name) {
			continue
		}
		fmt.Printf("\n== %s\n", p.name)
		ratios, err := p.run(b)
		err = errors.Join(err, b.close())
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		for _, r := range ratios {
			missed = errors.Join(missed, r.judge())
		}
	}
	return missed
}

// close runs the closers, the newest first, since a later thing may need an earlier one.
func (b *bench) close() (err error) {
	for _, closer := range slices.Backward(b.closers) {
		err = errors.Join(err, closer())
	}
	b.closers = nil
	return err
}

// judge prints the ratio beside its target, and returns an error if the target is missed.
func (r ratio) judge() error {
	if r.measured > r.target {
		fmt.Printf("%s: %.3g (at most %g: MISSED)\n", r.name, r.measured, r.target)
		return fmt.Errorf("%s misses its target", r.name)
	}
	fmt.Printf("%s: %.3g (at most %g: met)\n", r.name, r.measured, r.target)
	return nil
}
