package setup_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/harness"
	"pantheon/internal/cli/setup"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/store"
	"pantheon/internal/upkeep/rearrange"
)

// afterRename returns a home whose persona pm has come from another bridge, and is now called lead.
func afterRename(t *testing.T) *fixture {
	f := newFixture(t, flatHarness)
	f.bridge = config.Variables{"PM_TELEGRAM_TOKEN": "1:a"}
	f.init(nil)
	db, err := store.Open(t.Context(), f.home.Database())
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, rearrange.Begin(t.Context(), f.home, home.Change{Persona: "pm", NewName: "lead"}))
	require.NoError(t, rearrange.Site{Home: f.home, Store: db, EndProcesses: func(string) {}}.Finish(t.Context()))
	f.said.Reset()
	return f
}

func TestAnImportDoesNotAdviseAddingARenamedPersona(t *testing.T) {
	f := afterRename(t)
	f.init(nil)
	assert.Contains(t, f.said.String(), "Left out PM_TELEGRAM_TOKEN: pm is now called lead")
	assert.NotContains(t, f.said.String(), "pantheon add")
}

func TestAFormerNameGetsTheRenamedPersonasFilesOnlyIfTheyAreNamed(t *testing.T) {
	f := afterRename(t)
	add := func(p harness.Persona) error {
		return setup.Add(f.home, harness.Found{Persona: p}, setup.NewDialogue(nil, io.Discard, true))
	}
	require.ErrorContains(t, add(harness.Persona{Name: "pm"}), "pm is now called lead")
	assert.Equal(t, []string{"lead"}, f.settings().Names())

	require.NoError(t, add(harness.Persona{Name: "pm", Harness: flatHarness}))
	assert.ElementsMatch(t, []string{"lead", "pm"}, f.settings().Names())
}
