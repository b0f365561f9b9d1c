package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/offline/selftest"
)

// selftestTarget is a program to test, and the name of the agent that it implements.
type selftestTarget struct{ agent, program string }

// configuredTargets returns one target for each agent that a persona uses.
func (a *app) configuredTargets() (targets []selftestTarget) {
	settings, err := a.config()
	if err != nil {
		return []selftestTarget{{config.DefaultAgent, config.DefaultAgent}}
	}
	for _, p := range settings.Personas {
		next := selftestTarget{p.Agent, p.Command}
		if spec, _ := a.home.Persona(p.Name).Spec().Read(); spec.Agent == p.Agent && !strings.Contains(p.Command, "/") {
			next.program = spec.Program // as the watchdog's PATH finds it
		}
		if !slices.ContainsFunc(targets, func(other selftestTarget) bool { return other.agent == next.agent }) {
			targets = append(targets, next)
		}
	}
	return targets
}

func (a *app) selftest(ctx context.Context, targets []selftestTarget, report func(control.Check)) error {
	if targets == nil {
		targets = a.configuredTargets()
	}
	for _, s := range targets {
		kind, _ := agents.Named(s.agent) // every target names a known agent
		self, program, err := findPrograms(kind, s.program)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Trying %s in a throw-away home, with a scripted model. This takes a minute or two.\n", program)
		reportForAgent := func(check control.Check) {
			check.Agent = s.agent
			report(check)
		}
		if err := selftest.Run(ctx, selftest.Subject{Pantheon: self, Agent: kind, Program: program}, reportForAgent); err != nil {
			return err
		}
	}
	return nil
}
