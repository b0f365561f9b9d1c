package versions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/home"
)

const (
	// reinspectAfter is how often --version is run again on a script or a version manager's shim. The program behind
	// such a file can change while the file does not.
	reinspectAfter = 5 * time.Minute
	// retestAfter is how long a failed test stands. A test can fail by chance, as when the machine sleeps during it.
	retestAfter = 24 * time.Hour
	// retryAfter is the pause after a test that could not be run at all.
	retryAfter = time.Hour
)

// Review runs the self-test on each program that has a new version, and removes the copies that nobody needs.
// uses are those of all personas. One review runs at a time.
func (k *Keeper) Review(ctx context.Context, uses []Use) error {
	usesOf := map[*program][]Use{}
	var running []string
	for _, use := range uses {
		p := k.programOf(use)
		usesOf[p] = append(usesOf[p], use)
		running = append(running, use.Running.Version)
	}
	var errs []error
	for p, uses := range usesOf {
		errs = append(errs, k.review(ctx, p, uses), p.removeCopies(running))
	}
	return errors.Join(append(errs, k.removeUnconfigured(running))...)
}

func (k *Keeper) review(ctx context.Context, p *program, uses []Use) error {
	use := uses[0]
	if use.Installed == "" {
		return nil
	}
	pantheon := home.StampOf(k.Home.Binary())
	build, due, err := p.testDue(ctx, uses, pantheon)
	if err == nil && due != noTest {
		// The test takes a minute or two, during which the personas go on asking what to launch.
		found, testErr := k.test(ctx, due, build, uses)
		err = p.judge(ctx, use, failed{Build: build, Pantheon: pantheon}, found, testErr)
	}
	if err != nil {
		return err
	}
	p.mu.Lock()
	failure := p.choice(use).Failure.Text
	version := p.Installed.Version
	p.mu.Unlock()
	if failure == "" {
		return nil
	}
	return k.Tell(ctx, "held back "+use.Installed, "version "+version, failure)
}

// testDue returns the installed build, and the test that it is to get now.
func (p *program) testDue(ctx context.Context, uses []Use, pantheon string) (Build, testKind, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use := uses[0]
	mayLeadElsewhere := use.Agent.Traits().Keepable && (p.Copy == "" || isScript(use.Installed))
	versionUnknown := p.Installed.Version == "" && p.reviewed != p.Installed
	if versionUnknown || mayLeadElsewhere && time.Since(p.inspectedAt) >= reinspectAfter {
		if err := p.inspect(ctx, use, longWait); err != nil {
			return Build{}, noTest, err
		}
	}
	// A file that has just changed may still be half written.
	steady := p.reviewed == p.Installed
	p.reviewed = p.Installed

	runsAnother := func(use Use) bool {
		return use.Running.Version != "" && use.Running.Version != p.Installed.Version && use.Running.Stamp != p.Installed.Stamp
	}
	isUpdate := p.Installed != p.Good && (p.hasGood() || slices.ContainsFunc(uses, runsAnother))
	keysNoLongerNeeded := p.Failed.KeysOnlyPersona != "" && keysOnlyPersona(uses) == ""
	hasFailed := p.Failed.stands(p.Installed, pantheon) && !keysNoLongerNeeded
	lacksMod := p.Installed == p.Good && p.ModFailed.Check != "" && wantsMod(p.Installed, uses)
	switch {
	case !steady || time.Now().Before(p.retryAt):
		return p.Installed, noTest, nil
	case isUpdate && !hasFailed:
		return p.Installed, updateTest, nil
	case lacksMod && !p.ModFailed.stands(p.Installed, pantheon):
		return p.Installed, modRetest, nil
	}
	return p.Installed, noTest, nil
}

// judge records the result of a self-test. tested names the build and the Pantheon that it was run with.
func (p *program) judge(ctx context.Context, use Use, tested failed, found verdict, testErr error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case p.Installed != tested.Build || home.StampOf(use.Installed) != tested.Build.Stamp:
		return nil // it was replaced during the test, and the new build gets a test of its own
	case testErr != nil:
		p.retryAt = time.Now().Add(retryAfter)
		return fmt.Errorf("run the self-test on %s: %w", use.Installed, testErr)
	case !found.usable:
		p.Failed = found.failure(tested)
		return p.save()
	case p.Installed == p.Good: // only the mod was tried again
		p.ModFailed = found.failure(tested)
		return p.save()
	}
	return p.accept(ctx, use, found.failure(tested))
}

func (p *program) removeCopies(running []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return removeCopies(p.dir, append(slices.Clone(running), p.Good.Version))
}

// removeUnconfigured removes the copies of each command that no persona has had since the watchdog started.
func (k *Keeper) removeUnconfigured(running []string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	entries, _ := os.ReadDir(k.Home.Agents()) // there are none before the first version is seen
	var errs []error
	for _, entry := range entries {
		if k.programs[entry.Name()] == nil {
			errs = append(errs, removeCopies(filepath.Join(k.Home.Agents(), entry.Name()), running))
		}
	}
	return errors.Join(errs...)
}
