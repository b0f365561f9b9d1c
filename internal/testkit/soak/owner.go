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

// How long the owner takes to react. late outlasts Pantheon's first wait after a model error, so some waits end by themselves.
const (
	soon = time.Second
	late = 30 * time.Second
)

// ownerStats counts the owner's commands, and the troubles that have ended without one.
type ownerStats struct{ endedAlone, ups, restarts int }

func (o ownerStats) String() string {
	return fmt.Sprintf("backoffs and limits: %d ended without `up`, %d with it\nrestarts to get the mod back: %d", o.endedAlone, o.ups, o.restarts)
}

// remedy returns the command with which an owner would help a persona, if it needs one.
func (s *soak) remedy(p control.Persona) control.Verb {
	switch {
	case p.State == persona.StatusBackoff || slices.Contains(p.Holds, persona.HoldLimit):
		return control.Up
	case p.Delivery == agent.ByKeys && p.Name == s.nearestWithMod(p.Name) && p.State != persona.StatusStopped:
		return control.Restart
	}
	return ""
}

// playOwner acts as an owner until ctx ends. The owner ends most backoffs with `up`, because they grow to minutes, and
// restarts a persona that has fallen back from the mod to keys.
func (s *soak) playOwner(ctx context.Context) (stats ownerStats) {
	random := rand.New(rand.NewPCG(s.seed, 1))
	due := map[string]time.Time{}
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		s.Model.Forget()                  // the recorded requests would fill the memory
		status, _ := s.client.Status(ctx) // the watchdog may be dead
		for _, p := range status.Personas {
			verb := s.remedy(p)
			at, isNoticed := due[p.Name]
			switch {
			case verb == "" && isNoticed:
				stats.endedAlone++
				delete(due, p.Name)
			case verb == control.Restart && !isNoticed:
				due[p.Name] = time.Now().Add(late)
			case verb == control.Up && !isNoticed:
				due[p.Name] = time.Now().Add(pick(random, soon, soon, soon, late))
			case verb != "" && time.Now().After(at):
				s.sendOwnerCommand(ctx, verb, p.Name, &stats)
				delete(due, p.Name)
			}
		}
	}
	return stats
}

// sendOwnerCommand uses the socket, because `pantheon up` could start a watchdog that serve does not know of.
func (s *soak) sendOwnerCommand(ctx context.Context, verb control.Verb, name string, stats *ownerStats) {
	s.commandMu.Lock()
	defer s.commandMu.Unlock()
	if verb == control.Restart {
		s.record(incident{cause: stoppedByRestart, persona: name, at: time.Now()})
		stats.restarts++
	} else {
		stats.ups++
	}
	_, _ = s.client.Command(ctx, name, verb) // after a failure, the owner notices the trouble again
}
