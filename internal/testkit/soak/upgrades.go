package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"pantheon/internal/proc"
)

// messagesToRelease is how many messages each persona gets while the release runs.
const messagesToRelease = 3

// installPantheon puts a copy of a build in place by a rename, as the manual says.
func (w *world) installPantheon(build string) error {
	program, err := os.ReadFile(build)
	if err != nil {
		return err
	}
	download := w.Pantheon + ".new"
	return errors.Join(os.WriteFile(download, program, 0o700), os.Rename(download, w.Pantheon))
}

// installClaude replaces the link to the present version, as Claude Code's own installer does.
func (w *world) installClaude(version string) error {
	link := w.Claude + ".new"
	return errors.Join(os.Symlink(version, link), os.Rename(link, w.Claude))
}

// upgradePantheon installs the current build, and ends the watchdog as a service manager does for a restart.
func (s *soak) upgradePantheon(watchdog proc.ID) error {
	err := s.installPantheon(s.current.pantheon)
	watchdog.Stop(time.Minute)
	return err
}

// upgradeFromRelease sends the release some messages, and replaces it while it works on them. It returns the rest of the plan.
func (s *soak) upgradeFromRelease(ctx context.Context, plan []step) ([]step, error) {
	count := min(messagesToRelease*len(s.personas), len(plan)/3)
	var faults []fault
	for i, next := range plan[:count] {
		// The release knows no edits, deletions or cancellations.
		next.afterthought = ""
		faults = append(faults, next.faults...)
		if !s.send(ctx, next.messagePlan, s.personas[i%len(s.personas)]) {
			return nil, errors.New("the release has refused a message")
		}
	}
	if err := await(ctx, "the release has begun a turn", s.model.hasSeenMessages); err != nil {
		return nil, err
	}
	if err := s.inject(ctx, fault{kind: upgradePantheon}); err != nil {
		return nil, err
	}
	plan = plan[count:]
	plan[0].faults = append(plan[0].faults, faults...)
	return plan, s.configure(currentSettings)
}

// updateClaude installs the pinned Claude Code, and waits until it has passed the self-test.
// Each persona then moves to it with the next fault that restarts it.
func (s *soak) updateClaude(ctx context.Context) error {
	// Until a new version has passed, Pantheon launches its own copy of the last good one.
	launchesKeptCopy := func(name string) bool {
		spec, err := s.Home.Persona(name).Spec().Read()
		return err != nil || spec.Executable() != s.Claude
	}
	if err := s.installClaude(s.current.claude); err != nil {
		return err
	}
	if err := await(ctx, "the update is held back for its test", func() bool { return slices.ContainsFunc(s.personas, launchesKeptCopy) }); err != nil {
		return err
	}
	return await(ctx, "the update has passed its test", func() bool { return !slices.ContainsFunc(s.personas, launchesKeptCopy) })
}
