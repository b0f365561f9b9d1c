package versions_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent/claude"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/upkeep/versions"
)

// fixture has a shell script in place of an agent. Words in the script decide how its self-test goes: "broken" fails it
// with the mod and by keys, "no-mod" and "no-keys" fail it in that one way, and "no-tools" fails a step that both ways share.
type fixture struct {
	t       *testing.T
	home    home.Home
	keeper  *versions.Keeper
	use     versions.Use
	others  []versions.Use    // other personas' uses of the same program
	trials  []string          // the way of each self-test, with "+" if it had the common steps
	notices map[string]string // by id
}

// newFixture installs a program, and has it answer.
func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	f := &fixture{t: t, home: home.Home(t.TempDir()), notices: map[string]string{}}
	f.use = versions.Use{Persona: "pm", Agent: claude.Agent{}, Command: "claude", Installed: filepath.Join(t.TempDir(), "내 claude")}
	f.restartWatchdog()
	f.install(script)
	f.use.Running = versions.Build{Version: f.choose().Version}
	require.False(t, f.choose().Proven)
	f.use.Answered = true
	require.True(t, f.choose().Proven)
	return f
}

func (f *fixture) restartWatchdog() {
	f.keeper = &versions.Keeper{
		Home:     f.home,
		SelfTest: f.selfTest,
		Tell: func(_ context.Context, _, id, notice string) error {
			f.notices[id] = notice
			return nil
		},
	}
}

func (f *fixture) selfTest(_ context.Context, trial versions.Trial) (control.Check, error) {
	name := string(trial.Way)
	if trial.WithCommonSteps {
		name += "+"
	}
	f.trials = append(f.trials, name)
	script, err := os.ReadFile(trial.Program)
	has := func(word string) bool { return strings.Contains(string(script), word) }
	switch {
	case has("broken"):
		return control.Check{Check: "start", Way: trial.Way}, err
	case has("no-" + string(trial.Way)):
		return control.Check{Check: "draft", Way: trial.Way, Text: "the cause\nthe pane"}, err
	case has("no-tools") && trial.WithCommonSteps:
		return control.Check{Check: "tools"}, err
	}
	return control.Check{OK: true}, err
}

// install overwrites the program in place, as an editor would.
func (f *fixture) install(script string) {
	require.NoError(f.t, os.WriteFile(f.use.Installed, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func (f *fixture) choose() versions.Choice {
	choice, err := f.keeper.Choose(f.t.Context(), f.use)
	require.NoError(f.t, err)
	return choice
}

// settle lets the reviews come to their end, and returns the script that a launch would start.
func (f *fixture) settle() string {
	f.choose()
	for range 3 {
		require.NoError(f.t, f.keeper.Review(f.t.Context(), append([]versions.Use{f.use}, f.others...)))
	}
	choice := f.choose()
	script, err := os.ReadFile(home.Spec{Program: choice.Program, Kept: choice.Kept}.Executable())
	require.NoError(f.t, err)
	return string(script)
}

func TestEachBrokenVersionIsTestedOnceAndHeldBack(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.install("echo 3.0.1 # broken")
	assert.Contains(t, f.settle(), "3.0.0")
	f.restartWatchdog()
	assert.Contains(t, f.settle(), "3.0.0")
	assert.Equal(t, []string{"mod+", "keys+"}, f.trials)

	f.install("exit 1 # broken and half written")
	assert.Contains(t, f.settle(), "3.0.0")
	assert.Contains(t, f.choose().Failure.Text, "a version that does not run")
	assert.Len(t, f.notices, 2)

	f.install("echo 3.0.2")
	assert.Equal(t, "3.0.0", f.choose().Version, "it has not passed yet")
	assert.Contains(t, f.settle(), "3.0.2")
	assert.Empty(t, f.choose().Failure.Text)
}

func TestAnEditedWrapperAppliesAtOnce(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.install("export EDITED=1; echo 3.0.0")
	assert.Equal(t, home.StampOf(f.use.Installed), f.choose().Kept.Stamp)
	assert.Contains(t, f.settle(), "EDITED")
	assert.Empty(t, f.trials)
}

func TestAWrapperWhoseProgramWasReplacedCannotHoldItBack(t *testing.T) {
	version := filepath.Join(t.TempDir(), "version")
	require.NoError(t, os.WriteFile(version, []byte("3.0.0\n"), 0o600))
	wrapper := "read -r version < " + version + "; echo $version"
	f := newFixture(t, wrapper)
	require.NoError(t, os.WriteFile(version, []byte("3.0.1\n"), 0o600))
	f.install(wrapper + " # broken")
	assert.Contains(t, f.settle(), "broken")
	assert.False(t, f.choose().Proven)
	assert.Contains(t, f.choose().Failure.Text, "No copy of an earlier version could be kept")
}

func TestAProgramThatHangsHoldsNoPersonaUp(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	asked := filepath.Join(t.TempDir(), "asked")
	f.install("if [ -e " + asked + " ]; then echo again > " + asked + "; exec /bin/sleep 600; fi; : > " + asked + "; exit 1")
	f.choose()
	ctx, cancel := context.WithCancel(t.Context())
	reviewed := make(chan error)
	go func() { reviewed <- f.keeper.Review(ctx, []versions.Use{f.use}) }()
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(asked)
		return len(text) > 0
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, "3.0.0", f.choose().Version)
	cancel()
	assert.ErrorIs(t, <-reviewed, context.Canceled, "the review was still waiting")
}
