package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
)

const stepTimeout = 90 * time.Second

// errByKeys ends the test of the mod, since every further step would only test the keys.
var errByKeys = errors.New("the persona is served by keys")

// runSteps runs steps until report returns false, and returns whether the persona is fit for more.
// It starts a new session after each failure, which leaves the old one in an unknown state.
func (t tester) runSteps(ctx context.Context, steps []step, report func(control.Check) bool) (canGoOn bool) {
	for _, step := range steps {
		if !step.applies {
			continue
		}
		failure := withinLimit(ctx, step.check)
		if err := withinLimit(ctx, t.confirmWay); err != nil {
			failure = err // it explains the step's own failure, if there is one
		}
		if ctx.Err() != nil {
			return false
		}
		check := t.checkOf(step, failure)
		if !report(check) || errors.Is(failure, errNoStart) || errors.Is(failure, errByKeys) {
			return false
		}
		if failure == nil {
			continue
		}
		if err := withinLimit(ctx, t.startAgain); err != nil {
			report(control.Check{Check: "restart", Way: check.Way, Text: fmt.Sprintf("the remaining steps could not run: %v", err), Fix: check.Fix})
			return false
		}
	}
	return true
}

// confirmWay fails if the watchdog has given up the mod that is under test. A step can pass all the same, by keys.
func (t tester) confirmWay(ctx context.Context) error {
	if t.way != agent.ByMod {
		return nil
	}
	status, err := t.Status(ctx, personaName)
	if err == nil && status.Delivery == agent.ByKeys && status.WhyKeys != "" {
		return fmt.Errorf("%w, because %s", errByKeys, status.WhyKeys)
	}
	return nil // without a status there is no watchdog, and the steps fail by themselves
}

// checkOf words the result of a step. failure is nil if the step has passed.
func (t tester) checkOf(step step, failure error) control.Check {
	traits := t.agent.Traits()
	check := control.Check{Check: step.name, OK: failure == nil, Text: step.claim}
	if !step.isCommon || errors.Is(failure, errByKeys) {
		check.Way = t.way
	}
	if failure != nil {
		check.Text = fmt.Sprintf("expected that %s, but: %v", step.claim, failure)
		check.Fix = fmt.Sprintf("Update Pantheon, or use a version of %s that passes. %s", traits.Title, traits.Downgrade)
	}
	return check
}

func withinLimit(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return work(ctx)
}

// startAgain restarts the persona without its database, spool and conversation, so that nothing of a failed step is left.
func (t tester) startAgain(ctx context.Context) error {
	t.server.SetDown(false)
	if err := t.do(ctx, "down"); err != nil {
		return err
	}
	folder := t.Home.Persona(personaName)
	files, _ := filepath.Glob(t.Home.Database() + "*") // the pattern is well formed
	for _, path := range append(files, folder.Spool(), string(folder.Conversation()), string(folder.PendingPaste())) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return t.up(ctx)
}
