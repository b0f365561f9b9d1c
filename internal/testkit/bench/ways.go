package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// way is one way of getting text to the model. Its time runs until the model has the request.
type way struct {
	name    string
	home    *home
	prepare func() error // not timed
	send    func(text string) error
	// whole is true if the time runs until send returns instead.
	whole bool
	// expect is text that the prompt must have, or the way has not done its work.
	expect string
	times  []time.Duration
}

func (w *way) median() float64 {
	return float64(slices.Sorted(slices.Values(w.times))[len(w.times)/2]) / float64(time.Millisecond)
}

func (w *way) atMost(target float64, base *way) ratio {
	return ratio{name: w.name + " / " + base.name, measured: w.median() / base.median(), target: target}
}

// measure has the ways take turns, so that load on the machine meets them all alike.
// It drops the first round, which warms them up.
func measure(rounds int, ways ...*way) error {
	for round := range rounds + 1 {
		for _, w := range ways {
			took, err := w.once()
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			if round > 0 {
				w.times = append(w.times, took)
			}
		}
	}
	for _, w := range ways {
		fmt.Printf("%-32s median %6.1f ms, from %d to %d (n=%d)\n", w.name, w.median(),
			slices.Min(w.times).Milliseconds(), slices.Max(w.times).Milliseconds(), len(w.times))
	}
	return nil
}

func (w *way) once() (time.Duration, error) {
	const settle = 1200 * time.Millisecond // the last turn's hooks, drawing and captures are over by then
	if w.prepare != nil {
		if err := w.prepare(); err != nil {
			return 0, err
		}
	}
	time.Sleep(settle)
	began := time.Now()
	text := fmt.Sprintf("ping%d.", began.UnixNano())
	if err := w.send(text); err != nil || w.whole {
		return time.Since(began), err
	}
	request, err := w.home.awaitRequest(text)
	if err == nil && !strings.Contains(request.Turn().Prompt, w.expect) {
		err = fmt.Errorf("the prompt lacks %q", w.expect)
	}
	return request.At.Sub(began), err
}
