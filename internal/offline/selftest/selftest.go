// Package selftest runs an installed agent in a throw-away home against the
// scripted model, and checks each behaviour that Pantheon relies on, for each way of delivery.
package selftest

import (
	"context"
	"fmt"
	"slices"

	"pantheon/internal/agent"
	"pantheon/internal/control"
)

// Subject is what is tested: an agent's executable, Program, driven by the Pantheon executable.
type Subject struct {
	Pantheon string
	Agent    agent.Agent
	Program  string
}

// Run makes every check that it can, for each way of delivery that the program has. It reports each passed check at once.
// It reports the failures last, because a failure of one way is only a warning if the other way works.
func Run(ctx context.Context, subject Subject, report func(control.Check)) error {
	version, err := subject.version(ctx)
	if err != nil {
		return err
	}
	traits := subject.Agent.Traits()
	if traits.TooOld(version) {
		report(tooOld(traits, version))
		return nil
	}
	ways := []agent.Way{agent.ByKeys}
	if traits.Mod && !traits.TooOldForMod(version) {
		ways = []agent.Way{agent.ByMod, agent.ByKeys}
	}
	failures, err := subject.checkWays(ctx, ways, report)
	isUsable := err == nil && slices.ContainsFunc(ways, failures.spare)
	for _, failure := range failures {
		if isUsable {
			failure = asWarning(failure)
		}
		report(failure)
	}
	return err
}

// FirstFailure checks one way, and then the common steps if withCommonSteps is true.
// It stops at the first check that fails, and returns it. If none does, the result is OK.
func FirstFailure(ctx context.Context, subject Subject, way agent.Way, withCommonSteps bool) (control.Check, error) {
	result := control.Check{OK: true}
	version, err := subject.version(ctx)
	if err != nil {
		return result, err
	}
	if traits := subject.Agent.Traits(); traits.TooOld(version) {
		return tooOld(traits, version), nil
	}
	err = subject.withTester(way, func(t tester) error {
		steps := t.waySteps()
		if withCommonSteps {
			steps = append(steps, t.commonSteps()...)
		}
		t.runSteps(ctx, steps, func(check control.Check) bool {
			result = check
			return check.OK
		})
		return context.Cause(ctx)
	})
	return result, err
}

// failureList holds the checks that have failed. The check of a common step names no way.
type failureList []control.Check

// spare reports whether none of the failures counts against a way.
func (l failureList) spare(way agent.Way) bool {
	return !slices.ContainsFunc(l, func(failure control.Check) bool { return failure.Way == way || failure.Way == "" })
}

// checkWays reports the checks that pass, and returns those that fail.
// The common steps follow the first way that works, or else the last, so that they are not blamed for a broken way.
func (s Subject) checkWays(ctx context.Context, ways []agent.Way, reportPassed func(control.Check)) (failureList, error) {
	var failures failureList
	record := func(check control.Check) bool {
		if check.OK {
			reportPassed(check)
		} else {
			failures = append(failures, check)
		}
		return true
	}
	commonStepsAreDue := true
	for i, way := range ways {
		err := s.withTester(way, func(t tester) error {
			canGoOn := t.runSteps(ctx, t.waySteps(), record)
			if canGoOn && commonStepsAreDue && (failures.spare(way) || i == len(ways)-1) {
				finished := t.runSteps(ctx, t.commonSteps(), record)
				commonStepsAreDue = !finished
			}
			return context.Cause(ctx)
		})
		if err != nil {
			return failures, err
		}
	}
	return failures, nil
}

func tooOld(traits agent.Traits, version string) control.Check {
	return control.Check{Check: "version", Text: traits.WhyTooOld(version), Fix: traits.Upgrade}
}

// asWarning rewords the failure of one way for a program on which the other way works.
func asWarning(failure control.Check) control.Check {
	consequence := `Keys work, so this version is usable. The watchdog launches such an update without the mod. ` +
		`If a persona has the mod with this version and misbehaves, give it delivery = "keys".`
	if failure.Way == agent.ByKeys {
		consequence = `The mod works, so this version is usable, but keys may not be able to stand in for the mod. ` +
			`The watchdog holds such an update back while a persona has delivery = "keys".`
	}
	failure.OK = true
	failure.Warning = true
	failure.Text = fmt.Sprintf("%s\n%s", failure.Text, consequence)
	return failure
}
