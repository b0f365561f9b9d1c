package upkeep_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent/claude"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/upkeep"
)

func writeText(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, home.WriteFileAndFolder(path, []byte(text)))
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// machine is a HOME with a Pantheon home in it.
type machine struct {
	user string
	home home.Home
}

func newMachine(t *testing.T, name string) machine {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	user := filepath.Join(root, name)
	t.Setenv("HOME", user)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	return machine{user, home.Home(filepath.Join(user, ".pantheon"))}
}

func (m machine) transcript(id string) string {
	return filepath.Join(claude.Agent{}.ConversationDir(config.Variables{"HOME": m.user}, m.user+"/work"), id+".jsonl")
}

// newBackup returns the folder of a backup, and the machine that it was made on. The backup has a path of that machine
// wherever one can be stored, and a thread whose transcript is gone.
func newBackup(t *testing.T) (string, machine) {
	t.Helper()
	old := newMachine(t, "kim")
	writeText(t, old.home.Config(), "# mine\r\nworkspace = '"+old.user+"/work'\r\n[personas.pm]\r\nharness = 'pm.md'\r\n")
	writeText(t, old.home.Secrets(), "KEY_FILE="+old.user+"/key\n")
	writeText(t, string(old.home.Persona("pm").Conversation()), `{"id":"main","resumable":true}`)
	attachment := filepath.Join(old.home.Persona("pm").Inbox(), "file")
	for _, path := range []string{attachment, old.transcript("main"), old.transcript("thread"), old.transcript("the-users-own")} {
		writeText(t, path, "content")
	}
	db, err := store.Open(t.Context(), old.home.Database())
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Add(t.Context(), message.Message{ID: "m", To: "pm", Text: attachment, SentAt: time.Now()})
	require.NoError(t, err)
	job := cron.Job{Name: "daily", PromptFile: old.user + "/job.md"}
	require.NoError(t, db.PutJob(t.Context(), cron.Entry{Persona: "pm", Source: cron.Added, Job: job}))
	checkpoint := store.Checkpoint{State: persona.State{Session: persona.Session{Transcript: old.transcript("main")}}}
	bound := []persona.Effect{persona.Bound{Thread: "a", Conversation: "thread"}, persona.Bound{Thread: "b", Conversation: "gone"}}
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &checkpoint, bound, nil))
	dir := t.TempDir()
	require.NoError(t, upkeep.Backup(t.Context(), old.home, dir))
	return dir, old
}

func TestARestoreMovesEachPathAndConversation(t *testing.T) {
	dir, _ := newBackup(t)
	m := newMachine(t, `이 "lee" & co`)
	restored, err := upkeep.Restore(t.Context(), m.home, dir, "")
	require.NoError(t, err)
	assert.Contains(t, restored.ToDo, "The workspace "+m.user+"/work is missing. Clone or copy it to that place.")
	assert.Equal(t, "# mine\r\nworkspace = '"+m.user+"/work'\r\n[personas.pm]\r\nharness = 'pm.md'\r\n", readText(t, m.home.Config()))
	assert.Equal(t, "KEY_FILE="+m.user+"/key\n", readText(t, m.home.Secrets()))
	assert.FileExists(t, m.transcript("main"))
	assert.FileExists(t, m.transcript("thread"))
	assert.NoFileExists(t, m.transcript("the-users-own"))

	db, err := store.Open(t.Context(), m.home.Database())
	require.NoError(t, err)
	defer db.Close()
	queued, err := db.Message(t.Context(), "m")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(m.home.Persona("pm").Inbox(), "file"), queued.Text)
	assert.FileExists(t, queued.Text)
	jobs, err := db.Jobs(t.Context())
	require.NoError(t, err)
	assert.Equal(t, m.user+"/job.md", jobs[0].PromptFile)
	paths, err := db.TranscriptPaths(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{m.transcript("main")}, paths)
	ids, err := db.ConversationIDs(t.Context(), "pm")
	require.NoError(t, err)
	assert.Equal(t, []string{"thread"}, ids)
}

func TestARestoreKeepsAConversationThatHasGoneOn(t *testing.T) {
	dir, old := newBackup(t)
	writeText(t, old.transcript("main"), "content, and more")
	_, err := upkeep.Restore(t.Context(), old.home, dir, "")
	require.ErrorContains(t, err, "is in use")
	require.NoError(t, os.RemoveAll(string(old.home)))
	_, err = upkeep.Restore(t.Context(), old.home, dir, "")
	require.NoError(t, err)
	assert.Equal(t, "content, and more", readText(t, old.transcript("main")))
}

func TestABackupWithoutAManifestFindsTranscriptsThatAPersonCopied(t *testing.T) {
	dir, old := newBackup(t)
	require.NoError(t, os.Remove(filepath.Join(dir, "backup.json")))
	m := newMachine(t, "lee")
	writeText(t, strings.Replace(old.transcript("main"), old.user, m.user, 1), "copied")
	restored, err := upkeep.Restore(t.Context(), m.home, dir, "")
	require.NoError(t, err)
	assert.Equal(t, old.user, restored.OldUserHome)
	assert.Equal(t, "copied", readText(t, m.transcript("main")))
}

func TestARestoreThatFailsCanBeRunAgain(t *testing.T) {
	dir, _ := newBackup(t)
	m := newMachine(t, "lee")
	obstacle := filepath.Join(m.user, ".claude")
	writeText(t, obstacle, "")
	_, err := upkeep.Restore(t.Context(), m.home, dir, "")
	require.ErrorContains(t, err, "not finished")
	assert.NoFileExists(t, m.home.Config())
	require.NoError(t, os.Remove(obstacle))
	_, err = upkeep.Restore(t.Context(), m.home, dir, "")
	require.NoError(t, err)
	assert.FileExists(t, m.transcript("main"))
}

func TestADamagedBackupIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for _, c := range []struct{ file, text, why string }{
		{"pantheon.toml", "[personas", "pantheon.toml:1"},
		{"secrets.env", "A='open", "secrets.env:1"},
		{"pantheon.db", "nonsense", "damaged"},
		{"backup.json", "{", "backup.json is damaged"},
		{"backup.json", `{"format": 1}`, "backup.json is damaged"},
		{"backup.json", `{"format": 1, "home": "/h", "conversations": {"pm": {"agent": "Claude"}}}`, "agent of conversations/pm"},
		{"backup.json", `{"format": 2}`, "install the newer version"},
		{"personas/pm/conversation.json", `{"id": "../*"}`, "no conversation's id"},
	} {
		dir, _ := newBackup(t)
		writeText(t, filepath.Join(dir, c.file), c.text)
		m := newMachine(t, "lee")
		_, err := upkeep.Restore(t.Context(), m.home, dir, "")
		require.ErrorContains(t, err, c.why)
		assert.True(t, control.IsUsageError(err), c.why)
		assert.NoDirExists(t, m.user)
	}
}
