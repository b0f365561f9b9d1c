package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/persona"
)

// The owner looks in soon, or only after the first wait for the model would be over.
const (
	soon = time.Second
	late = 30 * time.Second
)

// help counts what the owner has done, and the waits that have ended without it.
type help struct{ endedAlone, ups, restarts int }

func (h help) String() string {
	return fmt.Sprintf("backoffs and limits: %d ended without `up`, %d with it\nrestarts to get the mod back: %d", h.endedAlone, h.ups, h.restarts)
}

// remedy returns the command with which an owner would help a persona, if it needs one.
func (s *soak) remedy(p control.Persona) control.Verb {
	switch {
	case p.State == persona.StatusBackoff || slices.Contains(p.Holds, persona.HoldLimit):
		return control.Up
	case p.Delivery == agent.ByKeys && p.Name == s.withMod(p.Name) && p.State != persona.StatusStopped:
		return control.Restart
	}
	return ""
}

// tend plays an owner who cuts most waits short, since they grow to minutes, and who restarts a persona that has lost its mod.
func (s *soak) tend(ctx context.Context) (given help) {
	random := rand.New(rand.NewPCG(s.seed, 1))
	due := map[string]time.Time{}
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		s.Model.Forget()
		status, _ := s.client.Status(ctx) // the watchdog may be dead
		for _, p := range status.Personas {
			verb := s.remedy(p)
			at, isNoticed := due[p.Name]
			switch {
			case verb == "" && isNoticed:
				given.endedAlone++
				delete(due, p.Name)
			case verb == control.Restart && !isNoticed:
				due[p.Name] = time.Now().Add(late)
			case verb == control.Up && !isNoticed:
				due[p.Name] = time.Now().Add(pick(random, soon, soon, soon, late))
			case verb != "" && time.Now().After(at):
				s.give(ctx, verb, p.Name, &given)
				delete(due, p.Name)
			}
		}
	}
	return given
}

// give uses the socket, as `pantheon up` could start a watchdog.
func (s *soak) give(ctx context.Context, verb control.Verb, name string, given *help) {
	s.handsOn.Lock()
	defer s.handsOn.Unlock()
	if verb == control.Restart {
		s.record(incident{cause: stoppedByRestart, persona: name, at: time.Now()})
		given.restarts++
	} else {
		given.ups++
	}
	_, _ = s.client.Command(ctx, name, verb) // after a failure, the owner notices the trouble again
}
