package versions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
)

// Trial is one run of the self-test, for one way of delivery.
type Trial struct {
	Agent   agent.Agent
	Program string
	Way     agent.Way
	// WithCommonSteps adds the steps that hold for every way. The check of such a step names no way.
	WithCommonSteps bool
}

// testKind says what is to be found out about a build.
type testKind int

const (
	noTest     testKind = iota
	updateTest          // whether the personas can use it, and by which way
	modRetest           // whether the mod works by now, on a build that has passed only by keys
)

// verdict is what the trials of a build have shown.
type verdict struct {
	usable bool
	// failures holds the first failed check of each trial. For a usable build that can only be the mod's.
	failures []control.Check
	// keysOnlyPersona is set if the mod was not tried in place of the keys, because this persona rules it out.
	keysOnlyPersona string
}

// test runs only the trials that the verdict needs. So keys are not tried if the mod works and no persona rules it out.
func (k *Keeper) test(ctx context.Context, kind testKind, build Build, uses []Use) (verdict, error) {
	trials := trials{keeper: k, use: uses[0]}
	switch {
	case kind == modRetest:
		return trials.modBesideKeys(ctx)
	case keysOnlyPersona(uses) != "" || !wantsMod(build, uses):
		return trials.keysFirst(ctx, build, uses)
	}
	return trials.modFirst(ctx)
}

// trials runs the self-test on the program of one use.
type trials struct {
	keeper *Keeper
	use    Use
}

// run returns the trial's first failed check, if there is one. A failed check takes precedence over an error, such as
// one from removing the trial's home.
func (t trials) run(ctx context.Context, trial Trial) ([]control.Check, error) {
	trial.Agent = t.use.Agent
	trial.Program = t.use.Installed
	check, err := t.keeper.SelfTest(ctx, trial)
	if check.OK {
		return nil, err
	}
	return []control.Check{check}, nil
}

// modFirst judges a build for personas that can use either way.
func (t trials) modFirst(ctx context.Context) (verdict, error) {
	withMod, err := t.run(ctx, Trial{Way: agent.ByMod, WithCommonSteps: true})
	if len(withMod) == 0 {
		return verdict{usable: true}, err
	}
	if withMod[0].Way != agent.ByMod {
		return verdict{failures: withMod}, nil // keys would fail that step too
	}
	byKeys, err := t.run(ctx, Trial{Way: agent.ByKeys, WithCommonSteps: true})
	return verdict{usable: len(byKeys) == 0, failures: append(withMod, byKeys...)}, err
}

// keysFirst judges a build on which keys must work.
func (t trials) keysFirst(ctx context.Context, build Build, uses []Use) (verdict, error) {
	byKeys, err := t.run(ctx, Trial{Way: agent.ByKeys, WithCommonSteps: true})
	if len(byKeys) > 0 {
		found := verdict{failures: byKeys}
		if byKeys[0].Way == agent.ByKeys && hasMod(t.use.Agent, build) {
			found.keysOnlyPersona = keysOnlyPersona(uses)
		}
		return found, nil
	}
	if err != nil || !wantsMod(build, uses) {
		return verdict{usable: true}, err
	}
	return t.modBesideKeys(ctx)
}

// modBesideKeys tries the mod on a build that has passed by keys, and so is usable either way.
func (t trials) modBesideKeys(ctx context.Context) (verdict, error) {
	withMod, err := t.run(ctx, Trial{Way: agent.ByMod})
	return verdict{usable: true, failures: withMod}, err
}

func hasMod(kind agent.Agent, build Build) bool {
	return kind.Traits().Mod && !kind.Traits().TooOldForMod(build.Version)
}

// wantsMod reports whether some persona would launch a build with the mod.
func wantsMod(build Build, uses []Use) bool {
	return slices.ContainsFunc(uses, func(use Use) bool { return !use.KeysOnly && hasMod(use.Agent, build) })
}

// keysOnlyPersona names the first persona that rules out the mod. It returns "" if none does.
func keysOnlyPersona(uses []Use) string {
	for _, use := range uses {
		if use.KeysOnly {
			return use.Persona
		}
	}
	return ""
}

// failure returns the record of the verdict's failures, which is zero if there are none. tested names the build and the Pantheon.
func (v verdict) failure(tested failed) failed {
	if len(v.failures) == 0 {
		return failed{}
	}
	var steps []string
	for _, check := range v.failures {
		cause, _, _ := strings.Cut(check.Text, "\n")
		way := map[agent.Way]string{agent.ByMod: " with the mod", agent.ByKeys: " by keys"}[check.Way]
		steps = append(steps, fmt.Sprintf("%q%s (%.300s)", check.Check, way, cause))
	}
	tested.Check = strings.Join(steps, ", and at ")
	tested.Fix = v.failures[0].Fix
	tested.At = time.Now()
	tested.KeysOnlyPersona = v.keysOnlyPersona
	return tested
}
