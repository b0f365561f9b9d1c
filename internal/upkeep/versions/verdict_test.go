package versions_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/upkeep/versions"
)

// addKeysOnlyPersona has a second persona use the program, with delivery = "keys".
func (f *fixture) addKeysOnlyPersona() {
	other := f.use
	other.Persona = "cto"
	other.KeysOnly = true
	f.others = append(f.others, other)
}

func TestAnUpdateGetsOnlyTheTrialsThatItsVerdictNeeds(t *testing.T) {
	const modFails = `Claude Code 3.0.1 fails the self-test at "draft" with the mod (the cause)`
	mixed := (*fixture).addKeysOnlyPersona
	allKeys := func(f *fixture) { f.use.KeysOnly = true }
	for name, c := range map[string]struct {
		update            string
		personas          func(*fixture)
		trials            []string
		whyKeys, heldBack string
	}{
		"both work":             {update: "3.0.1", trials: []string{"mod+"}},
		"only the mod works":    {update: "3.0.1 # no-keys", trials: []string{"mod+"}},
		"only keys work":        {update: "3.0.1 # no-mod", trials: []string{"mod+", "keys+"}, whyKeys: modFails},
		"neither works":         {update: "3.0.1 # no-mod no-keys", trials: []string{"mod+", "keys+"}, heldBack: `with the mod (the cause), and at "draft" by keys`},
		"a common step fails":   {update: "3.0.1 # no-tools", trials: []string{"mod+"}, heldBack: `at "tools" (`},
		"too old for the mod":   {update: "2.1.300 # no-mod", trials: []string{"keys+"}},
		"all have keys":         {update: "3.0.1 # no-mod", personas: allKeys, trials: []string{"keys+"}},
		"mixed, both work":      {update: "3.0.1", personas: mixed, trials: []string{"keys+", "mod"}},
		"mixed, only keys work": {update: "3.0.1 # no-mod", personas: mixed, trials: []string{"keys+", "mod"}, whyKeys: modFails},
		"mixed, only mod works": {update: "3.0.1 # no-keys", personas: mixed, trials: []string{"keys+"}, heldBack: `cto has delivery = "keys"`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo 3.0.0")
			if c.personas != nil {
				c.personas(f)
			}
			f.install("echo " + c.update)
			f.settle()
			f.restartWatchdog()
			launched := f.settle()
			assert.Equal(t, c.trials, f.trials)
			assert.Equal(t, c.whyKeys, f.choose().WhyKeys)
			if c.heldBack == "" {
				assert.Contains(t, launched, c.update)
				assert.Empty(t, f.notices)
			} else {
				assert.Contains(t, launched, "3.0.0")
				assert.Contains(t, f.notices["version 3.0.1"], c.heldBack)
			}
		})
	}
}

func TestAnUpdateThatWasHeldBackForKeysPassesOnceNobodyNeedsThem(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.addKeysOnlyPersona()
	f.install("echo 3.0.1 # no-keys")
	require.Contains(t, f.settle(), "3.0.0")
	f.others = nil
	assert.Contains(t, f.settle(), "3.0.1")
	assert.Empty(t, f.choose().Failure.Text)
}

func TestTheModIsTriedAgainWithANewerVersion(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.install("echo 3.0.1 # no-mod")
	f.settle()
	f.install("echo 3.0.2 # broken")
	assert.Contains(t, f.settle(), "3.0.1")
	assert.Contains(t, f.choose().WhyKeys, "3.0.1", "the kept version still has no mod")
	f.install("echo 3.0.3")
	assert.Contains(t, f.settle(), "3.0.3")
	assert.Empty(t, f.choose().WhyKeys)
}

func TestTheModIsTriedAgainWithANewPantheon(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.install("echo 3.0.1 # no-mod")
	f.settle()

	require.NoError(t, home.WriteFileAndFolder(f.home.Binary(), []byte("a new Pantheon")))
	assert.Contains(t, f.settle(), "3.0.1")
	assert.Equal(t, []string{"mod+", "keys+", "mod"}, f.trials)
	assert.NotEmpty(t, f.choose().WhyKeys)

	require.NoError(t, home.WriteFileAndFolder(f.home.Binary(), []byte("a Pantheon whose mod works")))
	f.keeper.SelfTest = func(context.Context, versions.Trial) (control.Check, error) { return control.Check{OK: true}, nil }
	f.settle()
	assert.Empty(t, f.choose().WhyKeys)
}

func TestKeysThatCouldNotBeTriedDoNotCountAsWorking(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.keeper.SelfTest = func(ctx context.Context, trial versions.Trial) (control.Check, error) {
		if trial.Way == agent.ByKeys {
			return control.Check{OK: true}, errors.New("the disk is full")
		}
		return f.selfTest(ctx, trial)
	}
	f.install("echo 3.0.1 # no-mod")
	f.choose()
	uses := []versions.Use{f.use}
	require.NoError(t, f.keeper.Review(t.Context(), uses), "the first review only sees that the file has changed")
	require.ErrorContains(t, f.keeper.Review(t.Context(), uses), "the disk is full")
	assert.Contains(t, f.settle(), "3.0.0")
	assert.Empty(t, f.notices)
}

func TestARecordThatNamesNoWayIsRead(t *testing.T) {
	f := newFixture(t, "echo 3.0.0")
	f.install("echo 3.0.1")
	files, err := filepath.Glob(filepath.Join(f.home.Agents(), "*", "versions.json"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	build := `{"version":"3.0.1","stamp":"` + home.StampOf(f.use.Installed) + `"}`
	record := `{"path":"` + f.use.Installed + `","installed":` + build + `,"good":{"version":"3.0.0","stamp":"1"},` +
		`"failed":{"build":` + build + `,"check":"\"draft\" (unseen)","fix":"","at":"2026-01-01T00:00:00Z","pantheon":"1"}}`
	require.NoError(t, os.WriteFile(files[0], []byte(record), 0o600))
	f.restartWatchdog()
	assert.Contains(t, f.choose().Failure.Text, `fails the self-test at "draft" (unseen).`)
	assert.Empty(t, f.choose().WhyKeys)
}
