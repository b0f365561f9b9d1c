package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

const deployKey = "dk-0123456789abcdef"

// withProgressOnBothChats runs a test on Slack and on Telegram, with an idle pm that has a secret and may run waitFor's command.
func withProgressOnBothChats(t *testing.T, test func(*testing.T, *world, *room)) {
	onBothChats(t, func(t *testing.T, w *world, r *room) {
		w.write(w.Home.Secrets(), w.read(w.Home.Secrets())+"DEPLOY_KEY="+deployKey+"\n")
		w.write(filepath.Join(w.Project, "await.sh"), `until test -e "$1"; do sleep 0.2; done`)
		r.upWith(`secrets = ["DEPLOY_KEY"]`, `tools.allow = ["Bash(sh await.sh:*)"]`)
		w.awaitState("pm", persona.StatusIdle)
		test(t, w, r)
	})
}

// waitFor is a directive to run a command that lasts until the workspace has a file.
func waitFor(file string) string { return "RUN sh await.sh " + file }

// awaitProgress waits until there is just one progress message, which has the text.
func (r *room) awaitProgress(text string) fakechat.Post {
	r.w.t.Helper()
	var shown []fakechat.Post
	r.w.await("the progress says "+text, func() bool {
		shown = r.Progress()
		return len(shown) == 1 && strings.Contains(shown[0].Text, text)
	})
	return shown[0]
}

func (r *room) awaitNoProgress() {
	r.w.t.Helper()
	r.w.await("no progress is left", func() bool { return len(r.Progress()) == 0 })
}

// progressPosted counts the progress messages that have ever been posted.
func (r *room) progressPosted() int {
	return len(slices.DeleteFunc(r.Calls(), func(call fakechat.Call) bool {
		isPost := call.Method == "chat.postMessage" || call.Method == "sendMessage"
		return !isPost || !strings.Contains(call.Args.Get("text"), "⏳")
	}))
}

func TestALongTurnShowsOneProgressMessageAndStopEndsIt(t *testing.T) {
	withProgressOnBothChats(t, func(t *testing.T, w *world, r *room) {
		r.dm("pm", "WRITE First the build.", waitFor("built"), "WRITE Now I deploy with "+deployKey, waitFor(deployKey), "SAY deployed")
		first := r.awaitProgress("First the build.")
		r.awaitProgress("Running a command: sh await.sh built")
		work := w.status("pm").Work
		assert.Equal(t, "a message from Owner", work.On)
		assert.Equal(t, "running a command", work.Step)
		assert.Regexp(t, `pm: Working for \d+ (s|min) on a message from Owner: running a command\.`, w.ok("status"))

		w.write(filepath.Join(w.Project, "built"), "")
		r.awaitProgress("Now I deploy with [DEPLOY_KEY]")
		second := r.awaitProgress("sh await.sh [DEPLOY_KEY]")
		assert.Equal(t, first.ID, second.ID)

		r.Click(r.owner, second, "Stop")
		r.awaitPost("Owner pressed Stop")
		r.awaitNoProgress()
		assert.Zero(t, w.awaitState("pm", persona.StatusIdle).Work)
		assert.Len(t, r.Posts(), 1)
		assert.Equal(t, 1, r.progressPosted())
	})
}

func TestAShortTurnShowsNoProgressAndItsPictureArrives(t *testing.T) {
	withProgressOnBothChats(t, func(t *testing.T, w *world, r *room) {
		chart := w.writePicture("chart.png")
		r.dm("pm", "SLEEP 2s", "SAY ![Sales by month](chart.png)")
		isUpload := func(post fakechat.Post) bool { return post.File != nil }
		w.await("there is an upload", func() bool { return slices.ContainsFunc(r.Posts(), isUpload) })

		upload := r.Posts()[slices.IndexFunc(r.Posts(), isUpload)]
		assert.Equal(t, chart, upload.File.Content)
		assert.Equal(t, r.service == place.Telegram, upload.Photo)
		assert.Len(t, r.posts("Sales by month"), 1)
		assert.Zero(t, r.progressPosted())
		assert.Contains(t, w.read(w.Home.Persona("pm").Path("briefing.md")), "may be on a phone")
	})
}

func TestAProgressMessageOutlivesKillsAndIsThenRemoved(t *testing.T) {
	withProgressOnBothChats(t, func(t *testing.T, w *world, r *room) {
		r.dm("pm", "AWAIT thought", waitFor("built"), "SAY it is built")
		r.awaitProgress("Thinking")
		w.open("thought")
		first := r.awaitProgress("Running a command") // an edit proves that the message's id is recorded

		w.kill(w.watchdogPID())
		w.ok("up")
		w.kill(w.status("pm").PID)
		w.await("the message is tried again", func() bool { return len(w.turns("retry")) > 0 })
		assert.Equal(t, first.ID, r.awaitProgress("Running a command").ID)

		w.kill(w.watchdogPID())
		w.write(filepath.Join(w.Project, "built"), "")
		w.ok("up")
		r.awaitPost("it is built")
		r.awaitNoProgress()
		assert.Equal(t, 1, r.progressPosted())
	})
}

func TestABackgroundTaskShowsUntilItsResultIsPosted(t *testing.T) {
	withProgressOnBothChats(t, func(t *testing.T, w *world, r *room) {
		w.when("<task-notification>", say("the task is done"))
		r.dm("pm", `TOOL Bash {"command": "sh await.sh built", "run_in_background": true}`, "SAY it is under way")
		r.awaitPost("it is under way")
		r.awaitProgress("1 background task is running")
		assert.Equal(t, "a message from Owner", w.status("pm").Work.On)

		w.write(filepath.Join(w.Project, "built"), "")
		r.awaitPost("the task is done")
		r.awaitNoProgress()
	})
}
