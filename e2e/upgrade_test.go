package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// The release's runners, MCP servers, waiting hook and files all stay in use under the new watchdog. A version that
// launches its agents differently may restart each persona once, but only when that costs the persona nothing.
func TestAnUpgradeFromEachReleaseKeepsAllWorkInProgress(t *testing.T) {
	t.Parallel()
	for _, from := range releases {
		t.Run(from.commit, func(t *testing.T) { upgradeUnderRunningSessions(t, from) })
	}
}

func upgradeUnderRunningSessions(t *testing.T, from release) {
	// At the upgrade, pm is in the middle of a turn, cto waits for an approval, ops has a background task, and idler has nothing to do.
	names := []string{"pm", "cto", "ops", "idler"}
	released, claude := from.programs(t)
	w := newWorld(t)
	w.Claude = claude
	w.Pantheon = filepath.Join(w.Root, "pantheon")
	w.installPantheon(released)
	slack, _ := w.slack("pm", "cto")
	slack.storeTokens()
	tables := []string{slack.table()}
	for _, name := range names {
		tables = append(tables, w.persona(name, mayStartTask))
	}
	w.configure(tables...)
	deployments := w.writeDeployScript()
	w.obeyHeartbeat()
	w.when("<task-notification>", say("the task is done"))
	w.ok("up")
	slack.awaitConnected("pm", "cto")

	before := map[string]control.Persona{}
	for _, name := range names {
		w.ask(name, "SAY the code word of "+name)
		before[name] = w.status(name)
	}
	addJob := func() string { return w.ok("jobs", "add", "pm", "SAY the job has run", "--schedule", farOff(1)) }
	job := addJob()
	w.ask("pm", "TOOL CronCreate "+cronCreate(farOff(2), "the session's routine"))
	jobsBefore := w.jobNames()
	require.Len(t, jobsBefore, 2)
	task := w.startTask("ops")

	slack.dm("pm", "AWAIT upgraded", "SAY through the upgrade")
	w.awaitTurn("AWAIT upgraded")
	running := sent{ID: w.idOfText("AWAIT upgraded"), Answer: "through the upgrade"}
	first := w.sendFor("pm", "first in the queue")
	second := w.sendFor("pm", "second in the queue")
	jobRun := sent{ID: w.ok("jobs", "run", "pm", job), Answer: "the job has run"}

	slack.dm("cto", deploy, "SAY it is deployed")
	request := w.awaitRequest()
	buttons := slack.awaitButtons("deploy.sh")
	asking := sent{ID: w.idOfText(deploy), Answer: "it is deployed"}
	behindRequest := w.sendFor("cto", "behind the request")

	oldWatchdog := w.watchdogPID()
	w.installPantheon(pantheonBinary)
	assert.Equal(t, "new hooks, old watchdog", w.ask("idler", "SAY new hooks, old watchdog"))
	w.ok("watchdog", "--restart")
	require.NotEqual(t, oldWatchdog, w.watchdogPID())
	slack.awaitConnected("pm", "cto")

	// A hold, or a delivery, shows that the new watchdog has looked at that pane, and so has had its chance to restart the agent.
	w.awaitHold("pm", persona.HoldBusy)
	w.awaitHold("cto", persona.HoldDialog)
	assert.Equal(t, "beside the task", w.ask("ops", "SAY beside the task"))
	for _, name := range []string{"pm", "cto", "ops"} {
		require.Equal(t, before[name].PID, w.status(name).PID, "%s was restarted in the middle of its work", name)
		assert.Equal(t, agent.ByKeys, w.status(name).Delivery, "the release launched %s without the mod", name)
	}
	assert.Equal(t, jobsBefore, w.jobNames())

	w.open("upgraded")
	w.checkAnsweredOnceInOrder(running, first, second, jobRun)

	stillOpen := w.openRequests()
	require.Len(t, stillOpen, 1)
	assert.Equal(t, request.ID, stillOpen[0].ID)
	assert.Zero(t, deployments())
	slack.Click(slack.owner, buttons, "Allow")
	w.checkAnsweredOnceInOrder(asking, behindRequest)
	assert.Empty(t, slack.awaitPost("Allowed by Owner").Buttons)

	assert.Empty(t, w.message(task.ID).FollowUps)
	require.Equal(t, before["ops"].PID, w.status("ops").PID, "ops was restarted under its task")
	w.finishTask()
	w.awaitFollowUp(task.ID)

	// A restart that is due comes before an idle persona's next message, so these answers follow any restart.
	lastAnswers := map[string]string{"pm": running.Answer, "cto": asking.Answer, "ops": "the task is done", "idler": "new hooks, old watchdog"}
	for _, name := range names {
		last := w.sendFor(name, "still here")
		w.checkAnsweredOnceInOrder(last)
		asked := w.tries(last.ID)[0]
		assert.Equal(t, before[name].Conversation, asked.Conversation, name)
		assert.Subset(t, ownAnswers(asked), []string{"the code word of " + name, lastAnswers[name]}, name)
	}

	assert.Equal(t, job, addJob(), "the same job has the same name")
	assert.Len(t, w.sessionJobs(), 1)
	assert.Equal(t, jobsBefore, w.jobNames())
	runs := slices.DeleteFunc(w.jobRuns(job), func(run store.Run) bool { return run.Outcome != message.Answered })
	assert.Len(t, runs, 1)

	// The counts come last, so that anything that is done twice has had time to be.
	for _, answer := range []string{running.Answer, asking.Answer} {
		slack.awaitPost(answer)
		assert.Len(t, slack.posts(answer), 1, answer)
	}
	assert.Len(t, slack.posts("deploy.sh"), 1, "the request is posted once")
	assert.Equal(t, 1, deployments())
	followUps := w.message(task.ID).FollowUps
	require.Len(t, followUps, 1)
	assert.Equal(t, "the task is done", followUps[0].Reply)
	w.checkAnsweredOnceInOrder(running, first, second, jobRun)
	w.checkAnsweredOnceInOrder(asking, behindRequest)
	for _, m := range w.messages() {
		assert.Equal(t, "answered", m.State, m.Text)
	}
	for _, name := range names {
		after := w.awaitState(name, persona.StatusIdle)
		assert.Contains(t, []int{0, 1}, after.Restarts-before[name].Restarts, "restarts of %s", name)
		assert.Equal(t, before[name].Conversation, after.Conversation, name)
		assert.Equal(t, after.Restarts > before[name].Restarts, after.Delivery == agent.ByMod, "%s gets the mod when it next starts", name)
	}
}

// installPantheon puts a program at w.Pantheon by a rename, as the manual says, since a running one cannot be overwritten.
func (w *world) installPantheon(program string) {
	w.t.Helper()
	download := filepath.Join(w.Root, "download")
	w.exec("cp", program, download)
	require.NoError(w.t, os.Rename(download, w.Pantheon))
}

// idOfText returns the id of the one message that contains text.
func (w *world) idOfText(text string) string {
	w.t.Helper()
	found := slices.DeleteFunc(w.messages(), func(m record) bool { return !strings.Contains(m.Text, text) })
	require.Len(w.t, found, 1, text)
	return found[0].ID
}

func (w *world) jobNames() []string {
	w.t.Helper()
	var names []string
	for _, job := range w.jobs() {
		names = append(names, job.WithoutPrompt().Name) // the name that it was made with
	}
	return names
}

// ownAnswers returns what the model itself has said in a conversation. A recalled answer is part of a prompt, and so is not among them.
func ownAnswers(request scripted.Request) []string {
	var answers []string
	for _, entry := range request.Messages {
		if entry.Role == "assistant" {
			answers = append(answers, strings.TrimSpace(entry.Content.String()))
		}
	}
	return answers
}
