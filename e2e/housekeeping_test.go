package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/home"
)

func TestABackupTakenUnderLoadWorksAsAHome(t *testing.T) {
	w := start(t, "pm")
	accepted := []string{w.send("pm", "AWAIT copied")}
	w.awaitTurn("AWAIT copied")
	accepted = append(accepted, w.send("pm", "queued before the copy"))
	original := w.status("pm")
	var load []<-chan result
	for i := range 4 {
		load = append(load, w.later("send", "pm", fmt.Sprint("load ", i)))
	}
	dir := filepath.Join(w.Project, w.ok("backup"))
	for _, sent := range load {
		require.Zero(t, (<-sent).status)
	}
	assert.Equal(t, 2, w.run("backup", dir).status)
	assert.Equal(t, 2, w.with(home.EnvPersona+"=pm").run("backup", "other").status)
	w.open("copied")

	restored := w.with(home.EnvHome + "=" + dir)
	restored.Home = home.Home(dir)
	defer restored.run("down")
	restored.ok("up")
	for _, m := range restored.messages() {
		accepted = append(accepted, m.ID)
	}
	for _, id := range accepted {
		assert.Equal(t, "answered", restored.awaitEnd(id).State)
	}
	assert.Equal(t, original.Conversation, restored.status("pm").Conversation)
	restored.ok("down")
	assert.Equal(t, original.PID, w.status("pm").PID)
	restored.ok("backup", "without a watchdog")
	_ = os.Remove(filepath.Dir(restored.Home.TmuxSocket())) // the link to a long home, if there is one
}

func TestOldFilesAndRecordsArePrunedAtStart(t *testing.T) {
	w := start(t, "pm")
	w.ask("pm", "soon forgotten")
	w.ok("down")
	inbox := w.Home.Persona("pm").Inbox()
	longAgo := time.Now().AddDate(0, 0, -31)
	old := w.write(filepath.Join(inbox, "old"), "a")
	fresh := w.write(filepath.Join(inbox, "fresh"), "b")
	require.NoError(t, os.Chtimes(old, longAgo, longAgo))
	w.write(w.Home.Config(), "keep_records = \"1s\"\n"+w.read(w.Home.Config()))
	w.await("a start finds the message old enough", func() bool {
		w.ok("up")
		w.ok("down")
		return len(w.messages()) == 0
	})
	assert.NoFileExists(t, old)
	assert.FileExists(t, fresh)
}

func TestADamagedDatabaseIsRefusedUntouched(t *testing.T) {
	w := start(t, "pm")
	w.ok("down")
	good := w.read(w.Home.Database())
	damaged := good[:len(good)/2]
	w.write(w.Home.Database(), damaged)
	before, _ := filepath.Glob(w.Home.Database() + "*")
	for _, verb := range []string{"up", "status", "messages", "backup"} {
		r := w.run(verb)
		assert.Equal(t, 1, r.status, verb)
		assert.Contains(t, r.stderr, "restore it from a backup", verb)
	}
	after, _ := filepath.Glob(w.Home.Database() + "*")
	assert.Equal(t, before, after)
	assert.Equal(t, damaged, w.read(w.Home.Database()))
	w.write(w.Home.Database(), good)
}
