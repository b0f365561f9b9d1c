package rearrange

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/home"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

const (
	settings = "workspace = '/w'\n[personas.ops]\nharness = 'ops.md'\n"
	pmTable  = "[personas.my-pm]\nharness = 'pm.md'\n"
)

var (
	rename  = home.Change{Persona: "my-pm", NewName: "lead"}
	removal = home.Change{Persona: "my-pm", Remove: true}
)

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, home.WriteFileAndFolder(path, []byte(text)))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// newSite returns a home that has a persona with a token, a job, an episode, a conversation, and a queued message with a file.
// Its pantheon.toml is a link.
func newSite(t *testing.T) Site {
	t.Helper()
	h := home.Home(t.TempDir())
	require.NoError(t, os.Symlink(filepath.Join(t.TempDir(), "dotfile"), h.Config()))
	require.NoError(t, os.WriteFile(h.Config(), []byte(settings+pmTable), 0o600))
	write(t, h.Secrets(), "MY_PM_TELEGRAM_TOKEN=1:a\n")
	folder := h.Persona("my-pm")
	write(t, filepath.Join(folder.Inbox(), "file"), "attached")
	require.NoError(t, folder.Conversation().Write(home.Conversation{ID: "old", Resumable: true}))
	db, err := store.Open(t.Context(), h.Database())
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Add(t.Context(), message.Message{ID: "m", To: "my-pm", Text: filepath.Join(folder.Inbox(), "file"), SentAt: time.Now()})
	require.NoError(t, err)
	require.NoError(t, db.PutJob(t.Context(), cron.Entry{Persona: "my-pm", Source: cron.Added, Job: cron.Job{Name: "daily"}}))
	require.NoError(t, db.AddEpisodes(t.Context(), []memory.Episode{{Persona: "my-pm", Prompt: "walrus"}}))
	return Site{Home: h, Store: db, EndProcesses: func(string) {}}
}

// afterEachCrash cuts a change off after each number of steps, has it finished, and checks the result.
func afterEachCrash(t *testing.T, change home.Change, prepare, check func(Site)) {
	t.Helper()
	for done := range len(Site{}.steps(t.Context(), change)) + 1 {
		s := newSite(t)
		prepare(s)
		require.NoError(t, Begin(t.Context(), s.Home, change))
		require.ErrorContains(t, Begin(t.Context(), s.Home, change), "under way")
		for _, step := range s.steps(t.Context(), change)[:done] {
			require.NoError(t, step())
		}
		require.NoError(t, s.Finish(t.Context()), "after %d steps", done)
		assert.False(t, s.Home.HasPendingChange())
		assert.NoDirExists(t, string(s.Home.Persona("my-pm")))
		_, err := os.Readlink(s.Home.Config())
		require.NoError(t, err)
		_, err = Check(t.Context(), s.Home, removal)
		require.ErrorContains(t, err, "nothing is left")
		check(s)
	}
}

func checkRenamed(t *testing.T, s Site) {
	t.Helper()
	held, err := Check(t.Context(), s.Home, home.Change{Persona: "lead", Remove: true})
	require.NoError(t, err)
	assert.Equal(t, store.Belongings{Jobs: 1, Episodes: 1, OpenMessages: 1}, held.Belongings)
	assert.Equal(t, settings+"[personas.lead]\nharness = 'pm.md'\n", read(t, s.Home.Config()))
	assert.Equal(t, "LEAD_TELEGRAM_TOKEN=1:a\n", read(t, s.Home.Secrets()))
	assert.Contains(t, read(t, string(s.Home.Persona("lead").Conversation())), `"old"`)
	m, err := s.Store.Message(t.Context(), "m")
	require.NoError(t, err)
	assert.Equal(t, "attached", read(t, m.Text))
}

func TestARenameIsFinishedAfterACrashAtAnyStep(t *testing.T) {
	afterEachCrash(t, rename, func(Site) {}, func(s Site) { checkRenamed(t, s) })
}

func renameByHand(t *testing.T, s Site) {
	t.Helper()
	require.NoError(t, os.WriteFile(s.Home.Config(), []byte(settings+strings.Replace(pmTable, "my-pm", "lead", 1)), 0o600))
	write(t, filepath.Join(s.Home.Persona("lead").Inbox(), "newer"), "newer")
	for _, name := range []string{"lead", "my-pm"} {
		write(t, filepath.Join(s.Home.Persona(name).AutoMemory(), "MEMORY.md"), "notes of "+name)
	}
	require.NoError(t, s.Home.Persona("lead").Conversation().Write(home.Conversation{ID: "new", Resumable: true}))
}

func TestARenameByHandIsMendedAfterACrashAtAnyStep(t *testing.T) {
	afterEachCrash(t, rename, func(s Site) { renameByHand(t, s) }, func(s Site) {
		checkRenamed(t, s)
		assert.FileExists(t, filepath.Join(s.Home.Persona("lead").Inbox(), "newer"))
		notes := filepath.Join(s.Home.Persona("lead").AutoMemory(), "MEMORY.md")
		assert.Equal(t, "notes of my-pm", read(t, notes))
		assert.Equal(t, "notes of lead", read(t, notes+".before-rename"))
	})
}

func TestARemovalIsFinishedAfterACrashAtAnyStep(t *testing.T) {
	afterEachCrash(t, removal, func(Site) {}, func(s Site) {
		assert.Equal(t, settings, read(t, s.Home.Config()))
		m, err := s.Store.Message(t.Context(), "m")
		require.NoError(t, err)
		assert.Equal(t, message.Outcome{State: message.Cancelled, Reason: ReasonRemoved}, m.Outcome())
	})
}

func TestARefusedChangeDoesNotBegin(t *testing.T) {
	const inFolder = "workspace = '/w'\n[personas.ops]\nharness = 'a'\n" + pmTable + "workspace = 'FOLDER'\n"
	for _, c := range []struct {
		why, settings string
		change        home.Change
	}{
		{"cannot name a persona", settings + pmTable, home.Change{Persona: "my-pm", NewName: "../x"}},
		{"cannot name a persona", settings + pmTable, home.Change{Persona: "..", Remove: true}},
		{"cannot name a persona", settings + pmTable, home.Change{Persona: "my-pm"}},
		{"no persona \"nobody\"", settings + pmTable, home.Change{Persona: "nobody", NewName: "x"}},
		{"has that name already", settings + pmTable, home.Change{Persona: "my-pm", NewName: "my-pm"}},
		{"ops already", settings + pmTable, home.Change{Persona: "my-pm", NewName: "ops"}},
		{"has neither", settings, rename},
		{"pantheon remove my-pm", settings, home.Change{Persona: "ops", NewName: "my-pm"}},
		{"same chat token", settings + pmTable, home.Change{Persona: "ops", NewName: "my_pm"}},
		{"only persona", "workspace = '/w'\n" + pmTable, removal},
		{"move it elsewhere", inFolder, removal},
		{"move it elsewhere", inFolder, rename},
		{"pantheon.toml:4", settings + "[personas.my-pm", rename},
	} {
		s := newSite(t)
		write(t, s.Home.Config(), strings.Replace(c.settings, "FOLDER", s.Home.Persona("my-pm").Inbox(), 1))
		err := Begin(t.Context(), s.Home, c.change)
		require.ErrorContains(t, err, c.why)
		assert.True(t, control.IsUsageError(err), c.why)
		assert.False(t, s.Home.HasPendingChange(), c.why)
	}
}

func TestTheWarningNamesWhatNobodyHas(t *testing.T) {
	s := newSite(t)
	warningText := func() string {
		source, err := config.Read(s.Home.Config(), s.Home.Secrets())
		require.NoError(t, err)
		parsed, err := source.Parse(agents.Abilities())
		require.NoError(t, err)
		jobs, err := s.Store.Jobs(t.Context())
		require.NoError(t, err)
		return Unclaimed(source, parsed, jobs, s.Home.Personas()).Text
	}
	write(t, s.Home.Secrets(), "MY_PM_TELEGRAM_TOKEN=1:a\nGITHUB_APP_TOKEN=b\nSPARE_BOT_TOKEN=\nOTHER=c\n")
	write(t, s.Home.Config(), settings+"secrets = ['GITHUB_APP_TOKEN']\n"+pmTable)
	assert.Empty(t, warningText())
	write(t, s.Home.Config(), settings+"secrets = ['GITHUB_APP_TOKEN']\n")
	assert.Equal(t, "There is no persona my-pm, so nobody has its MY_PM_TELEGRAM_TOKEN and 1 stored job. If it has a new name, "+
		"run `pantheon rename my-pm NEW`. Otherwise `pantheon remove my-pm` deletes what is left.", warningText())
}
