// Bench compares Pantheon with plainer ways to reach Claude Code. Each figure is
// the time until the scripted model has the request, or the sender the answer.
// The ways take turns, so that load on the machine meets them all alike.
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
	"time"

	"pantheon/internal/sandbox"
	"pantheon/internal/scripted"
)

// way is one way of getting text to the model.
type way struct {
	name    string
	prepare func() error // not timed
	send    func(text string) error
	// whole is true if the time runs until send returns with the answer.
	whole bool
	// expect is text that the prompt must have, or the way has not done its work.
	expect string
	times  []time.Duration
}

func main() {
	pantheon := flag.String("pantheon", "", "the built binary")
	claude := flag.String("claude", "", "the pinned Claude Code")
	rounds := flag.Int("rounds", 25, "deliveries for each way; there are a third as many recoveries")
	flag.Parse()
	if err := run(*pantheon, *claude, *rounds); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(pantheon, claude string, rounds int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root, err := os.MkdirTemp("", "pantheon-bench-")
	if err != nil {
		return err
	}
	box, err := sandbox.New(root, pantheon, claude, scripted.Obey)
	if err != nil {
		return err
	}
	s := &subjects{ctx: ctx, box: box, prose: newProse()}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.start(); err != nil {
		return err
	}

	send := &way{name: "pantheon send", send: s.send}
	paste := &way{name: "blind paste, no hooks", send: s.paste}
	spawn := &way{name: "claude -p --resume", send: s.spawn}
	kill := &way{name: "kill -9, then pantheon send", prepare: s.restart, send: s.killAndSend}
	resume := &way{name: "bare claude --resume", prepare: s.endBare, send: s.resumeBare}
	if err := s.measure(rounds, send, paste, spawn); err != nil {
		return err
	}
	wait := &way{name: "send --wait", send: s.sendAndWait, whole: true}
	slack := &way{name: "Slack in to Slack out", send: s.slack.ask, whole: true}
	if err := s.measure(rounds, wait, slack); err != nil {
		return err
	}
	recall := &way{name: "send, recall over 100,000", send: s.question("sage"), expect: "[recalled "}
	plain := &way{name: "send, memory off", send: s.question("blank")}
	if err := s.measure(rounds, recall, plain); err != nil {
		return err
	}
	if err := s.measure(max(rounds/3, 1), kill, resume); err != nil {
		return err
	}
	for _, w := range []*way{send, paste, spawn, wait, slack, recall, plain, kill, resume} {
		fmt.Printf("%-28s median %5d ms, from %d to %d (n=%d)\n", w.name, w.median().Milliseconds(),
			slices.Min(w.times).Milliseconds(), slices.Max(w.times).Milliseconds(), len(w.times))
	}
	fmt.Println()
	return errors.Join(judge(send, paste, "at most", 2.5), judge(spawn, send, "at least", 3.5),
		judge(slack, wait, "at most", 1.25), judge(recall, plain, "at most", 1.25), judge(kill, resume, "at most", 2))
}

func (w *way) median() time.Duration { return slices.Sorted(slices.Values(w.times))[len(w.times)/2] }

func judge(a, b *way, bound string, target float64) error {
	ratio := float64(a.median()) / float64(b.median())
	fmt.Printf("%s / %s: %.2f (target: %s %g)\n", a.name, b.name, ratio, bound, target)
	if (bound == "at most") != (ratio <= target) {
		return fmt.Errorf("%s / %s misses its target", a.name, b.name)
	}
	return nil
}

// measure drops each way's first round, which warms it up.
func (s *subjects) measure(rounds int, ways ...*way) error {
	const settle = 700 * time.Millisecond // the last turn's hooks and drawing are over by then
	for round := range rounds + 1 {
		for _, w := range ways {
			if w.prepare != nil {
				if err := w.prepare(); err != nil {
					return err
				}
			}
			time.Sleep(settle)
			began := time.Now()
			text := fmt.Sprintf("ping %d.", began.UnixNano())
			if err := w.send(text); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			took := time.Since(began)
			request, err := s.awaitRequest(text)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			if !strings.Contains(request.Turn().Prompt, w.expect) {
				return fmt.Errorf("%s: the prompt lacks %q", w.name, w.expect)
			}
			if !w.whole {
				took = request.At.Sub(began)
			}
			if round > 0 {
				w.times = append(w.times, took)
			}
		}
	}
	return nil
}

func (s *subjects) awaitRequest(text string) (scripted.Request, error) {
	var found scripted.Request
	seen := s.seen
	err := s.await("the model has "+text, func() bool {
		for _, request := range s.box.Model.Requests()[seen:] {
			if seen++; strings.Contains(request.Turn().Prompt, text) {
				found, s.seen = request, seen
				return true
			}
		}
		return false
	})
	return found, err
}
