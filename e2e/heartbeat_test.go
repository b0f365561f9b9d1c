package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
)

const heartbeatPrompt = "Heartbeat: "

var (
	askedCall = regexp.MustCompile(`(?m)^(CronCreate|CronDelete) (.*)$`)
	listedJob = regexp.MustCompile(`(?m)^([0-9a-f]{8}) .*$`)
)

func cronCreate(schedule, prompt string) string {
	return fmt.Sprintf(`{"cron":%q,"prompt":%q}`, schedule, prompt)
}

// obeyHeartbeat has the model make the calls that the heartbeat names.
func (w *world) obeyHeartbeat() {
	w.when(heartbeatPrompt, func(turn scripted.Turn) scripted.Reply {
		calls := askedCall.FindAllStringSubmatch(turn.Prompt, -1)
		if len(turn.Results) < len(calls) {
			next := calls[len(turn.Results)]
			return scripted.Reply{Tool: next[1], Input: []byte(next[2])}
		}
		return scripted.Reply{Text: "NO_RESPONSE"}
	})
}

// harnessWithJobs has the model act on pm's init prompt as if the harness named count jobs.
// It calls CronList, and then registers each job that is missing.
func (w *world) harnessWithJobs(count *atomic.Int32) {
	w.when(w.initPrompt("pm"), func(turn scripted.Turn) scripted.Reply {
		if len(turn.Results) == 0 {
			return scripted.Reply{Tool: "CronList", Input: []byte("{}")}
		}
		var missing []string
		for n := range int(count.Load()) {
			prompt := fmt.Sprint("routine ", n)
			if !strings.Contains(turn.Results[0]+turn.Context, prompt) {
				missing = append(missing, cronCreate(farOff(n), prompt))
			}
		}
		created := len(turn.Results) - 1 // the first result is the list
		if created < len(missing) {
			return scripted.Reply{Tool: "CronCreate", Input: []byte(missing[created])}
		}
		return scripted.Reply{Text: "ready"}
	})
}

// sessionJobs runs pm's heartbeat, and then returns the ids of the jobs that Claude Code itself lists.
func (w *world) sessionJobs() []string {
	w.t.Helper()
	w.ok("heartbeat", "pm")
	var ids []string
	for _, match := range listedJob.FindAllStringSubmatch(w.ask("pm", "TOOL CronList {}"), -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func (w *world) countJobs(runsIn string) int {
	count := 0
	for _, job := range w.jobs() {
		if job.RunsIn == runsIn {
			count++
		}
	}
	return count
}

func TestAHarnessWithSixJobsEndsWithSix(t *testing.T) {
	t.Parallel()
	for mode, inSession := range map[string]int{"renew": 6, "adopt": 0} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			var count atomic.Int32
			count.Store(6)
			w.obeyHeartbeat()
			w.harnessWithJobs(&count)
			w.configure(w.persona("pm", fmt.Sprintf("session_jobs = %q", mode)))
			check := func() []string {
				t.Helper()
				ids := w.sessionJobs()
				assert.Len(t, ids, inSession)
				assert.Equal(t, inSession, w.countJobs("session"))
				assert.Equal(t, 6-inSession, w.countJobs("watchdog"))
				return ids
			}
			w.ok("up")
			first := check()
			assert.Contains(t, w.ask("pm", "TOOL CronCreate "+cronCreate(farOff(2), "routine 2")), "already scheduled")
			w.remembered("pm", "six")
			w.ok("restart", "pm")
			assert.ElementsMatch(t, first, check())
			w.ok("restart", "pm", "--fresh")
			check()
			assert.NotContains(t, w.ok("logs"), "mending", "nothing was missing, so the heartbeat cost nothing")

			count.Store(2)
			w.ok("heartbeat", "--reset", "pm")
			assert.Len(t, w.jobs(), 2)
			assert.Len(t, w.sessionJobs(), inSession/3)
		})
	}
}

// backdateSessionJob has a new watchdog believe that the session's job at this index was made, and last checked, so long ago.
func (w *world) backdateSessionJob(job int, age time.Duration) {
	w.kill(w.watchdogPID())
	w.editDatabase("UPDATE personas SET state = json_set(state, ?1, ?2, '$.jobs.checked_at', ?2)",
		fmt.Sprintf("$.jobs.jobs[%d].copies[#-1].made_at", job), time.Now().Add(-age).Format(time.RFC3339))
	w.ok("up")
}

func TestTheHeartbeatRestoresAndRenews(t *testing.T) {
	w := newWorld(t)
	w.obeyHeartbeat()
	w.configure(w.persona("pm"), jobTable("pm", "declared", farOff(9), `prompt = "from the\n\"configuration\""`, `runs_in = "session"`))
	w.ok("up")
	require.Len(t, w.sessionJobs(), 1)
	var calls []string
	for n := range 6 {
		calls = append(calls, "TOOL CronCreate "+cronCreate(farOff(n), fmt.Sprint("asked for ", n)))
	}
	w.ask("pm", calls...)
	ids := w.sessionJobs()
	require.Len(t, ids, 7)
	w.ask("pm", fmt.Sprintf(`TOOL CronDelete {"id":%q}`, ids[6]))

	w.ok("restart", "pm", "--fresh")
	ids = w.sessionJobs()
	assert.Len(t, ids, 6)
	prompts := w.turns(heartbeatPrompt)
	require.Len(t, prompts, 2)
	assert.NotContains(t, prompts[1].Turn().Prompt, "asked for 5", "it was deleted on purpose")

	// The daily check finds this by itself.
	w.backdateSessionJob(2, 6*24*time.Hour)
	w.await("the heartbeat has come", func() bool { return len(w.turns(heartbeatPrompt)) == 3 })
	assert.Len(t, askedCall.FindAllString(w.turns(heartbeatPrompt)[2].Turn().Prompt, -1), 2)
	renewed := w.sessionJobs()
	assert.Len(t, renewed, 6)
	assert.NotContains(t, renewed, ids[2])
	assert.Subset(t, renewed, slices.Concat(ids[:2], ids[3:]))

	for _, job := range w.jobs() {
		if job.Prompt == "asked for 0" {
			w.ok("jobs", "rm", "pm", job.Name)
		}
	}
	assert.Len(t, w.sessionJobs(), 5)

	w.ask("pm", calls[2], fmt.Sprintf(`TOOL CronDelete {"id":%q}`, ids[3]))
	renewed = w.sessionJobs()
	assert.Len(t, renewed, 5, "the model meant to replace it")
	assert.NotContains(t, renewed, ids[3])

	durable := fmt.Sprintf(`TOOL CronCreate {"cron":%q,"prompt":"for the workspace","durable":true}`, farOff(30))
	assert.Contains(t, w.ask("pm", durable, durable), "already scheduled")
	assert.Len(t, w.jobs(), 6)
	assert.Contains(t, w.awaitWarning("pm", "durable_jobs"), "they expire")
	assert.Regexp(t, `session +durable .*\n.*\n +for the workspace`, w.ok("jobs"))
}

func TestAnIgnoredHeartbeatLeadsToAWarningAndTheWatchdogsOwnRun(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm"), jobTable("pm", "minutely", "* * * * *", `prompt = "SAY on time"`, `runs_in = "session"`))
	w.ok("up")
	assert.Contains(t, w.awaitWarning("pm", "heartbeat_failed"), "asked twice")
	run := w.awaitRun("minutely", message.Answered)
	assert.Equal(t, "on time", run.Reply)
	assert.NotEqual(t, "session", string(run.Kind))
	assert.Len(t, w.turns(heartbeatPrompt), 2)

	w.obeyHeartbeat()
	assert.Len(t, w.sessionJobs(), 1)
	assert.Empty(t, w.status("pm").Warnings)
	assert.Equal(t, 0, w.countJobs("watchdog"))
}

func TestASessionsOwnRunIsReportedAndAOneShotStaysGone(t *testing.T) {
	w := newWorld(t)
	w.obeyHeartbeat()
	w.configure(w.persona("pm"), w.persona("ops", `session_jobs = "adopt"`))
	w.ok("up")
	once := `TOOL CronCreate {"cron":"* * * * *","prompt":"SAY reminded","recurring":false}`
	if second := time.Now().Second(); second >= 50 {
		time.Sleep(time.Duration(60-second) * time.Second) // the two jobs must be made within one minute
	}
	asker := w.send("pm", strings.Replace(once, "SAY reminded", "due as well", 1), once, "SAY will do")
	assert.Contains(t, w.ask("ops", once), "Pantheon has taken it over")
	w.awaitEnd(asker)

	run := w.awaitRun("", message.Answered)
	assert.Equal(t, "reminded", run.Reply)
	assert.Equal(t, "session", string(run.Kind))
	runs := w.jobRuns("")
	require.Len(t, runs, 2)
	assert.Equal(t, message.Answered, runs[1].Outcome)
	assert.Contains(t, runs[1].Reason, "shared a turn with message "+string(run.Message))
	assert.Empty(t, w.message(asker).FollowUps)
	w.awaitTurn("(job) | scheduled run")

	w.ok("restart", "pm", "--fresh")
	assert.Empty(t, w.sessionJobs())
	assert.Empty(t, w.jobs())
	assert.Len(t, w.turns("(job)"), 1)
	assert.Empty(t, w.turns(heartbeatPrompt))
}
