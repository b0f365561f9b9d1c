package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// maxOpen keeps every persona busy while one recovers, and the faults spread over the whole run.
const maxOpen = 45

// soak is one run, and its record.
type soak struct {
	*world
	letters []letter
	struck  map[blow]int
	samples []sample
}

// play comes to rest at the start, middle and end of the last third, to take samples that can be compared.
func (s *soak) play(ctx context.Context, plan []step) error {
	from := 0
	for _, to := range []int{lastThird(len(plan)), len(plan) * 5 / 6, len(plan)} {
		if err := s.stretch(ctx, plan[from:to], min(maxOpen, len(plan)/3)); err != nil {
			return err
		}
		if err := await(ctx, "every message has ended, and every post is made", func() bool { return s.atRest(ctx) }); err != nil {
			return err
		}
		if err := s.takeSample(ctx); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// stretch strikes beside the sending, so that a fault can meet a request half way.
func (s *soak) stretch(ctx context.Context, steps []step, window int) (err error) {
	faults := make(chan fault)
	var striker sync.WaitGroup
	var strikeErr error
	striker.Go(func() {
		for f := range faults {
			if strikeErr == nil {
				strikeErr = s.strike(ctx, f)
			}
		}
	})
	defer func() {
		close(faults)
		striker.Wait()
		err = errors.Join(err, strikeErr)
	}()
	for _, step := range steps {
		what := fmt.Sprintf("fewer than %d messages are open, and %s accepts one by %s", window, step.to, step.way)
		if err := await(ctx, what, func() bool { return s.open(ctx) < window && s.send(ctx, step.order) }); err != nil {
			return err
		}
		for _, f := range step.faults {
			faults <- f
		}
	}
	return nil
}

// open counts the letters that are accepted or stored, and have not ended.
func (s *soak) open(ctx context.Context) (count int) {
	stored, _ := s.stored(ctx) // those that cannot be read count as open
	for _, l := range s.letters {
		if copies := stored[l.token]; len(copies) == 0 && l.accepted || slices.ContainsFunc(copies, unended) {
			count++
		}
	}
	return count
}

func (s *soak) atRest(ctx context.Context) bool {
	jobs, jobsErr := s.db.Jobs(ctx)
	open := s.open(ctx)
	unsaid, err := s.db.PendingPosts(ctx)
	return errors.Join(jobsErr, err) == nil && len(jobs)+open+len(unsaid) == 0
}
