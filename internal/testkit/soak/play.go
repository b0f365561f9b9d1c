package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// faultBacklog is how many faults may queue behind a slow one before the sending of messages waits too.
	faultBacklog = 4
	// progressEvery is the number of messages between two lines of progress.
	progressEvery = 500
)

// soak is one run, with a record of what it has done.
type soak struct {
	options
	*world
	began   time.Time
	sentLog *sentLog
	model   *model

	// Only the goroutine that sends the messages uses sentCount and unfinished.
	sentCount     int
	unfinished    []*testMessage
	afterthoughts sync.WaitGroup
	injected      map[faultKind]int // used only by the goroutine that injects the faults
	samples       []sample

	// commandMu keeps the owner's commands out while resumeAsOld needs a persona to stay down.
	commandMu sync.Mutex

	mu        sync.Mutex // guards incidents
	incidents []incident
}

func newSoak(o options) (*soak, error) {
	s := &soak{options: o, began: time.Now(), sentLog: &sentLog{byToken: map[token]*testMessage{}}, injected: map[faultKind]int{}}
	s.model = newModel(s.sentLog)
	var err error
	s.world, err = newWorld(o.personaCount, s.model.script)
	return s, err
}

// open starts Pantheon. A run that starts with the release sends its first messages to that, and then upgrades.
// open returns the steps that are left.
func (s *soak) open(ctx context.Context, plan []step) ([]step, error) {
	if !s.upgrades() {
		if err := s.start(ctx, s.current, currentSettings); err != nil {
			return nil, err
		}
		return plan, s.openStore(ctx)
	}
	if err := s.start(ctx, s.released, releasedSettings); err != nil {
		return nil, err
	}
	plan, err := s.upgradeFromRelease(ctx, plan)
	if err != nil {
		return nil, err
	}
	return plan, s.openStore(ctx)
}

// play carries out the plan. At the start, middle and end of the last third, it lets all work finish and samples the
// watchdog's resources. Only samples of an idle watchdog can be compared.
func (s *soak) play(ctx context.Context, plan []step) error {
	// open may have used up the first steps, so the three points are counted from the end of the plan.
	third := s.messages - lastThird(s.messages)
	from := 0
	for _, to := range []int{len(plan) - third, len(plan) - third/2, len(plan)} {
		if err := s.playSteps(ctx, plan[from:to]); err != nil {
			return err
		}
		if err := await(ctx, "every message has ended, and every post is made", func() bool { return s.isIdle(ctx) }); err != nil {
			return err
		}
		if err := s.takeSample(ctx); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// playSteps sends the steps' messages. Another goroutine injects their faults, so that a fault can hit a request under way.
func (s *soak) playSteps(ctx context.Context, steps []step) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	faults := make(chan fault, faultBacklog)
	var injector sync.WaitGroup
	var injectErr error
	injector.Go(func() {
		for f := range faults {
			if injectErr == nil {
				injectErr = s.inject(ctx, f)
			}
			if injectErr != nil {
				cancel()
			}
		}
	})
	sendErr := s.sendAll(ctx, steps, faults)
	close(faults)
	injector.Wait()
	s.afterthoughts.Wait()
	return errors.Join(injectErr, sendErr)
}

// sendAll tries each message until Pantheon accepts it, and then queues the faults of its step.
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
		err := await(ctx, fmt.Sprintf("a persona has room, and accepts a message by %s", next.via), func() bool {
			hasRoom := true
			if to == "" || !next.followsUp {
				to, hasRoom = s.leastBusy(ctx)
			}
			return hasRoom && s.send(ctx, next.messagePlan, to)
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for _, f := range next.faults {
			f.persona = to
			faults <- f
		}
		s.sentCount++
		if s.sentCount%progressEvery == 0 {
			fmt.Printf("%d messages after %s; the oldest open one is %s\n", s.sentCount, time.Since(s.began).Round(time.Second), s.unfinished[0])
		}
	}
	return nil
}

// isIdle reports whether Pantheon has no chat message, job, message or post left to handle.
func (s *soak) isIdle(ctx context.Context) bool {
	// The queues are read in the order in which work passes through them, so that work which moves on is still seen.
	received, receivedErr := s.db.PendingInbound(ctx)
	jobs, jobsErr := s.db.Jobs(ctx)
	s.dropEnded(ctx)
	open, openErr := s.db.OpenMessages(ctx)
	unposted, postsErr := s.db.PendingPosts(ctx)
	return errors.Join(receivedErr, jobsErr, openErr, postsErr) == nil && len(received)+len(jobs)+len(s.unfinished)+len(open)+len(unposted) == 0
}

// describe returns the status, the panes and the open messages, to show why a run has stalled.
func (s *soak) describe(ctx context.Context) string {
	text, _ := s.Run(ctx, "status") // without a watchdog, the rest still helps
	for _, name := range s.personas {
		pane, _ := s.Run(ctx, "peek", name)
		text += fmt.Sprintf("\nThe pane of %s:\n%s", name, pane)
	}
	return fmt.Sprintf("%s\nOpen messages: %s", text, s.unfinished)
}
