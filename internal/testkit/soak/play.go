package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// faultBacklog is how many faults may wait for a slow one before the sending waits too.
	faultBacklog = 4
	// progressEvery is the number of letters between two lines of progress.
	progressEvery = 500
)

// soak is one run, and its record.
type soak struct {
	options
	*world
	began  time.Time
	ledger *ledger
	model  *model

	// sent and unended belong to the goroutine that sends.
	sent          int
	unended       []*letter
	afterthoughts sync.WaitGroup
	struck        map[faultKind]int // belongs to the goroutine that strikes
	samples       []sample

	// handsOn is held while a persona must stay down, so that the owner does not start it.
	handsOn sync.Mutex

	mu        sync.Mutex // guards incidents
	incidents []incident
}

func newSoak(o options) (*soak, error) {
	s := &soak{options: o, began: time.Now(), ledger: &ledger{byToken: map[token]*letter{}}, struck: map[faultKind]int{}}
	s.model = newModel(s.ledger)
	var err error
	s.world, err = newWorld(o.personaCount, s.model.script)
	return s, err
}

// open starts the world, and upgrades it if it starts with the release. It returns what is left of the plan.
func (s *soak) open(ctx context.Context, plan []step) ([]step, error) {
	if !s.upgrades() {
		if err := s.start(ctx, s.current, currentKeys); err != nil {
			return nil, err
		}
		return plan, s.openStore(ctx)
	}
	if err := s.start(ctx, s.released, releasedKeys); err != nil {
		return nil, err
	}
	plan, err := s.upgradeFromRelease(ctx, plan)
	if err != nil {
		return nil, err
	}
	return plan, s.openStore(ctx)
}

// play comes to rest at the start, middle and end of the last third, to take samples that can be compared.
func (s *soak) play(ctx context.Context, plan []step) error {
	// The plan may have lost its first steps to the release, so the stretches are counted from its end.
	third := s.messages - lastThird(s.messages)
	from := 0
	for _, to := range []int{len(plan) - third, len(plan) - third/2, len(plan)} {
		if err := s.stretch(ctx, plan[from:to]); err != nil {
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
func (s *soak) stretch(ctx context.Context, steps []step) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	faults := make(chan fault, faultBacklog)
	var striker sync.WaitGroup
	var strikeErr error
	striker.Go(func() {
		for f := range faults {
			if strikeErr == nil {
				strikeErr = s.strike(ctx, f)
			}
			if strikeErr != nil {
				giveUp()
			}
		}
	})
	sendErr := s.sendAll(ctx, steps, faults)
	close(faults)
	striker.Wait()
	s.afterthoughts.Wait()
	return errors.Join(strikeErr, sendErr)
}

func (s *soak) sendAll(ctx context.Context, steps []step, faults chan<- fault) error {
	var to string
	for _, next := range steps {
		if next.interjects {
			if running, found := s.runningInChat(ctx); found {
				next.speaker = running.speaker
				next.followsUp = true
				to = running.to
			}
		}
		err := await(ctx, fmt.Sprintf("a persona has room, and accepts a letter by %s", next.via), func() bool {
			hasRoom := true
			if to == "" || !next.followsUp {
				to, hasRoom = s.addressee(ctx)
			}
			return hasRoom && s.send(ctx, next.order, to)
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for _, f := range next.faults {
			f.persona = to
			faults <- f
		}
		s.sent++
		if s.sent%progressEvery == 0 {
			fmt.Printf("%d letters after %s; the oldest open one is %s\n", s.sent, time.Since(s.began).Round(time.Second), s.unended[0])
		}
	}
	return nil
}

func (s *soak) atRest(ctx context.Context) bool {
	// Each is read before the one that it leads to, so that no work is missed on its way.
	received, receivedErr := s.db.PendingInbound(ctx)
	jobs, jobsErr := s.db.Jobs(ctx)
	s.dropEnded(ctx)
	open, openErr := s.db.OpenMessages(ctx)
	unposted, postsErr := s.db.PendingPosts(ctx)
	return errors.Join(receivedErr, jobsErr, openErr, postsErr) == nil && len(received)+len(jobs)+len(s.unended)+len(open)+len(unposted) == 0
}

// describe returns what helps to find out why a run has stalled.
func (s *soak) describe(ctx context.Context) string {
	text, _ := s.Run(ctx, "status") // without a watchdog, the rest still helps
	for _, name := range s.personas {
		pane, _ := s.Run(ctx, "peek", name)
		text += fmt.Sprintf("\nThe pane of %s:\n%s", name, pane)
	}
	return fmt.Sprintf("%s\nOpen letters: %s", text, s.unended)
}
