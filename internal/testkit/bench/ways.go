package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// way is one way of getting text to the model. Its time runs until the model has the request.
type way struct {
	name string
	// home is the home whose model receives the request.
	home *home
	// prepare, if set, runs before each send and is not timed.
	prepare func() error
	send    func(text string) error
	// untilReturn is true if the time runs until send returns instead. Such a way needs no home.
	untilReturn bool
	// expect is text that the prompt must have, or the way has not done its work.
	expect string
	times  []time.Duration
}

// median returns the median time in milliseconds.
func (w *way) median() float64 {
	return float64(slices.Sorted(slices.Values(w.times))[len(w.times)/2]) / float64(time.Millisecond)
}

// atMost returns the ratio of the way's time to that of base, with its target.
func (w *way) atMost(target float64, base *way) ratio {
	return ratio{name: w.name + " / " + base.name, measured: w.median() / base.median(), target: target}
}

// measure has the ways take turns, so that load on the machine affects them equally.
// It drops the first round, which is slow because the caches are cold.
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

// once sends one text, which no other request has, and returns how long that took.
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
	err := w.send(text)
	if err != nil || w.untilReturn {
		return time.Since(began), err
	}
	request, err := w.home.awaitRequest(text)
	if err == nil && !strings.Contains(request.Turn().Prompt, w.expect) {
		err = fmt.Errorf("the prompt lacks %q", w.expect)
	}
	return request.At.Sub(began), err
}
