package e2e

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/home"
)

// powerCuts has a folder for each release, with the home that the release left and that home's unfinishedWork.
const powerCuts = "testdata/powercuts"

var recordPowerCuts = flag.Bool("record-power-cuts", false, "record a home in the middle of its work for each release that has none")

// A recorded home is opened years later, so it keeps its records for longer than the default.
const powerCutConfig = `workspace = "~/work"
trust_workspace = true
keep_records = "36500d"

[personas.pm]
harness = "pm.md"

[personas.cto]
harness = "cto.md"

[personas.ops]
harness = "ops.md"
` + mayStartTask + "\n"

// unfinishedWork is what a recorded home was in the middle of.
type unfinishedWork struct {
	// Running is pm's message, for which the model had not answered yet. Queued waited behind it.
	Running sent   `json:"running"`
	Queued  []sent `json:"queued"`
	// Asking is cto's message, whose turn waited for an owner's word on Request. BehindRequest waited behind it.
	Asking        sent   `json:"asking"`
	Request       string `json:"request"`
	BehindRequest sent   `json:"behind_request"`
	// Task is ops's message that had been answered, and whose background task still ran.
	Task sent `json:"task"`
	// Spooled is ops's next message. The hook had put its answer in the spool, and the watchdog had not applied it.
	Spooled sent `json:"spooled"`
}

// furnishForPowerCut gives the world what powerCutConfig needs outside the home.
func (w *world) furnishForPowerCut() (deployments func() int) {
	w.installClaude()
	w.Project = filepath.Join(w.User, "work")
	for _, name := range []string{"pm", "cto", "ops"} {
		w.persona(name)
	}
	return w.writeDeployScript()
}

func TestEachMessageOfAReleaseEndsAfterAPowerCut(t *testing.T) {
	t.Parallel()
	for _, from := range releases {
		t.Run(from.commit, func(t *testing.T) {
			dir := filepath.Join(powerCuts, from.commit)
			if *recordPowerCuts && !exists(dir) {
				recordPowerCut(t, from, dir)
			} else {
				openAfterPowerCut(t, dir)
			}
		})
	}
}

// The transcripts are the agent's and not part of a home, so each persona goes on in a new conversation.
func openAfterPowerCut(t *testing.T, dir string) {
	require.DirExists(t, dir, "record it with: go test ./e2e -run PowerCut -record-power-cuts")
	w := newWorld(t)
	deployments := w.furnishForPowerCut()
	require.NoError(t, os.CopyFS(string(w.Home), os.DirFS(filepath.Join(dir, "home"))))
	work := decode[unfinishedWork](w, w.read(filepath.Join(dir, "work.json")))
	w.open("power")
	// The login service runs this command, and nobody types another.
	watchdog := w.later("watchdog")
	w.await("the watchdog answers", func() bool { return w.run("tools").status == 0 })

	assert.Equal(t, work.Running.Answer, w.awaitEnd(work.Running.ID).Reply)
	w.checkAnsweredOnceInOrder(work.Queued...)

	// The retried turn makes its call again, which is a new request. A late yes to the old one must allow neither.
	w.awaitTry(work.Asking.ID)
	request := w.awaitRequest()
	require.NotEqual(t, work.Request, request.ID)
	assert.Contains(t, w.run("approve", work.Request).stderr, "has lapsed")
	require.Len(t, w.openRequests(), 1)
	w.ok("deny", request.ID)
	assert.Equal(t, work.Asking.Answer, w.awaitEnd(work.Asking.ID).Reply)
	w.checkAnsweredOnceInOrder(work.BehindRequest)
	assert.Empty(t, w.openRequests())
	assert.Zero(t, deployments())

	for cutOff, next := range map[sent]sent{work.Running: work.Queued[0], work.Asking: work.BehindRequest} {
		tries := w.tries(cutOff.ID)
		require.Len(t, tries, 1, "retries of the message that is answered with %q", cutOff.Answer)
		assert.Contains(t, tries[0].Turn().Prompt, retryMark)
		assert.True(t, tries[0].At.Before(w.tries(next.ID)[0].At), "the retry comes before the queue")
	}

	// Anything that ops was to run again would come before this answer.
	assert.Equal(t, "back", w.ask("ops", "SAY back"))
	assert.Equal(t, work.Spooled.Answer, w.message(work.Spooled.ID).Reply)
	assert.Empty(t, w.tries(work.Spooled.ID), "its answer was in the spool")
	task := w.message(work.Task.ID)
	assert.Equal(t, work.Task.Answer, task.Reply)
	assert.Empty(t, w.tries(work.Task.ID))
	require.Len(t, task.FollowUps, 1)
	assert.Equal(t, "interrupted", task.FollowUps[0].State)
	assert.Contains(t, task.FollowUps[0].Reason, "background task was cut off")

	for _, m := range w.messages() {
		assert.Equal(t, "answered", m.State, m.Text)
	}
	w.ok("down")
	assert.Zero(t, (<-watchdog).status)
}

// recordPowerCut has the release's own build get into the middle of its work, and saves the home as it then is on disk.
func recordPowerCut(t *testing.T, from release, dir string) {
	released, claude := from.programs(t)
	w := newWorld(t)
	w.Pantheon = released
	w.Claude = claude
	w.furnishForPowerCut()
	w.write(w.Home.Config(), powerCutConfig)
	w.ok("up")

	var work unfinishedWork
	work.Task = w.startTask("ops")
	work.Spooled = w.sendFor("ops", "only the hook has heard this", "AWAIT no-watchdog")
	w.awaitTry(work.Spooled.ID)

	work.Running = w.sendFor("pm", "after the power cut", "AWAIT power")
	w.awaitTry(work.Running.ID)
	for _, answer := range []string{"first in the queue", "second in the queue", "third in the queue"} {
		work.Queued = append(work.Queued, w.sendFor("pm", answer))
	}

	work.Asking = w.sendFor("cto", "the request has had its answer", deploy)
	work.Request = w.awaitRequest().ID
	work.BehindRequest = w.sendFor("cto", "behind the request")
	for _, m := range []sent{work.Spooled, work.Running, work.Asking} {
		w.await("the start of "+m.ID+" is stored", func() bool { return w.message(m.ID).State == "started" })
	}

	// Once the watchdog is dead and ops's turn is over, no process writes to the home. So the others need not be killed.
	w.kill(w.watchdogPID())
	w.open("no-watchdog")
	events := home.SpoolDir(w.Home.Persona("ops").Spool())
	w.await("the end of ops's turn is in the spool", func() bool {
		ids, err := events.List()
		require.NoError(t, err)
		return slices.ContainsFunc(ids, func(id string) bool {
			event, err := events.Read(id)
			require.NoError(t, err)
			return event.Kind == agent.Stopped
		})
	})

	files := w.filesAfterPowerCut()
	listing, err := json.MarshalIndent(work, "", "  ")
	require.NoError(t, err)
	files["work.json"] = string(listing) + "\n"
	user, err := os.UserHomeDir()
	require.NoError(t, err)
	for name, content := range files {
		for _, private := range []string{user + "/", released, claude} {
			require.Zero(t, strings.Count(content, private), "%s holds %s, a path of this machine", name, private)
		}
	}
	for name, content := range files {
		require.NoError(t, os.Chmod(w.write(filepath.Join(dir, name), content), 0o644))
	}
}

var (
	// processStart is the part of a stored proc.ID that tells a process from a later one with the same pid.
	processStart = regexp.MustCompile(`"start":"[^"]+"`)
	// agentTerminal is the device of a runner's agent, which on another day is somebody else's terminal.
	agentTerminal = regexp.MustCompile(`"terminal":"[^"]+"`)
)

// filesAfterPowerCut returns the content of the home's files, by their paths in a recording. The database comes with
// its write-ahead log, as no watchdog has closed it.
func (w *world) filesAfterPowerCut() map[string]string {
	// Each start makes these again, and several of them hold the recording machine's paths.
	madeAgain := []string{"launch.json", "settings.json", "settings-mod.json", "mod", "mcp.json", "briefing.md", "tmux.conf", "pantheon.db-shm"}
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(string(w.Home)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(madeAgain, entry.Name()) {
			return fs.SkipDir
		}
		extension := filepath.Ext(path)
		if !entry.Type().IsRegular() || extension == ".log" || extension == ".lock" || slices.Contains(madeAgain, entry.Name()) {
			return nil
		}
		content := w.read(filepath.Join(string(w.Home), path))
		if extension == ".json" {
			// Pantheon signals a recorded pid only if the start matches too, and no process on any machine has this one.
			content = processStart.ReplaceAllString(content, `"start":"before the power cut"`)
			content = agentTerminal.ReplaceAllString(content, `"terminal":"/dev/null"`)
		}
		files[filepath.Join("home", path)] = content
		return nil
	})
	require.NoError(w.t, err)
	return files
}
