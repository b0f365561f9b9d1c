package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// farOff returns a schedule that is half a year away, and so does not come due during a test. Each minute gives a different one.
func farOff(minute int) string {
	month := (int(time.Now().Month())+5)%12 + 1
	return fmt.Sprintf("%d 7 15 %d *", minute, month)
}

func jobTable(persona, name, schedule string, keys ...string) string {
	return fmt.Sprintf("[[personas.%s.jobs]]\nname = %q\nschedule = %q\n%s\n", persona, name, schedule, strings.Join(keys, "\n"))
}

func (w *world) jobs() []control.Job {
	w.t.Helper()
	return decode[[]control.Job](w, w.ok("jobs", "--json"))
}

// jobRuns returns the runs of one of pm's jobs, or of all of them if name is empty.
func (w *world) jobRuns(name string) []store.Run {
	w.t.Helper()
	return decode[[]store.Run](w, w.ok("jobs", "history", "pm", name, "--json"))
}

func (w *world) awaitRun(name string, outcome message.State) store.Run {
	w.t.Helper()
	var runs []store.Run
	w.await(name+" has a run that is "+string(outcome), func() bool {
		runs = slices.DeleteFunc(w.jobRuns(name), func(run store.Run) bool { return run.Outcome != outcome })
		return len(runs) > 0
	})
	return runs[0]
}

func TestAJobRunsWithoutPilingUpAndReportsToItsOwnPlace(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm"))
	w.ok("up")
	person := w.send("pm", "AWAIT busy", "SAY for the person")
	w.awaitTurn(person)
	w.write(filepath.Join(w.Project, "tick.md"), "SAY private figures")
	w.configure(w.persona("pm", `report_to = "slack:C0123"`),
		jobTable("pm", "tick", "@every 1s", `prompt_file = "tick.md"`),
		jobTable("pm", "guarded", "@every 1s", `prompt = "never sent"`, `when = ["test", "-e", "news"]`))
	assert.Contains(t, w.awaitRun("tick", store.Skipped).Reason, "still waiting")
	assert.Contains(t, w.awaitRun("guarded", store.Skipped).Reason, "said no")
	assert.Equal(t, 1, w.status("pm").Queued)
	assert.Equal(t, "slack:C0123", w.jobs()[0].ReportTo)
	assert.Contains(t, w.run("jobs", "rm", "pm", "tick").stderr, "remove it there")

	w.kill(w.watchdogPID())
	w.ok("up")
	w.open("busy")
	run := w.awaitRun("tick", message.Answered)
	w.configure(w.persona("pm"))
	assert.Equal(t, "private figures", run.Reply)
	assert.False(t, run.Started.Before(run.Due) || run.Ended.Before(run.Started), run)
	require.Len(t, w.turns(string(run.Message)), 1)
	assert.Contains(t, w.turns(string(run.Message))[0].Turn().Prompt, "from tick (job) | scheduled run")
	assert.Equal(t, "for the person", w.message(person).Reply)
	assert.Empty(t, w.message(person).FollowUps)
	assert.Empty(t, w.turns("never sent"))
	assert.Empty(t, w.jobs())
}

func TestAFailingJobWarnsOnceAndRecovers(t *testing.T) {
	w := newWorld(t)
	prompt := w.write(filepath.Join(w.Project, "job.md"), "FAIL 400")
	w.configure(w.persona("pm"), jobTable("pm", "briefing", farOff(0), `prompt_file = "job.md"`))
	w.ok("up")
	for range 3 {
		assert.Equal(t, 1, w.run("jobs", "run", "pm", "briefing", "--wait").status)
	}
	assert.Contains(t, w.awaitWarning("pm", "job_failing"), "briefing keeps failing")
	assert.Contains(t, w.awaitRun("briefing", message.Failed).Reason, "scripted failure")

	w.write(prompt, "SAY NO_RESPONSE")
	assert.Empty(t, w.ok("jobs", "run", "pm", "briefing", "--wait"))
	w.awaitNoWarning("pm")
	assert.Equal(t, 2, strings.Count(w.ok("logs"), "code=job_failing"), "one line when it starts, and one when it clears")
	assert.Regexp(t, `(?s)failed.*failed.*failed.*answered`, w.ok("jobs", "history"))

	w.write(prompt, "FAIL 400")
	w.ok("jobs", "add", "pm", "--prompt-file", "job.md", "--in", "1s", "--name", "reminder")
	assert.Contains(t, w.awaitWarning("pm", "job_failing"), "`pantheon jobs rm pm reminder`")
	assert.Regexp(t, `reminder +watchdog +failed +- +failed\n +once`, w.ok("jobs"))
	w.write(prompt, "SAY reminded")
	assert.Equal(t, "reminded", w.ok("jobs", "run", "pm", "reminder", "--wait"))
	w.awaitNoWarning("pm")
	assert.Len(t, w.jobs(), 1)
}

func TestAPersonasReminderOutlivesRestarts(t *testing.T) {
	w := start(t, "pm", "ops")
	assert.Contains(t, w.ask("pm", "RUN pantheon jobs add pm 'renew the domain' --in 3w --name domain"), "domain")
	assert.Contains(t, w.ask("ops", "RUN pantheon jobs rm pm domain"), "only its own jobs")
	assert.Contains(t, w.ask("pm", "RUN pantheon jobs add pm --prompt-file pm.md --in 1h"), "cannot use --prompt-file")
	for cause, args := range map[string][]string{
		"can never fire": {"--schedule", "0 0 31 2 *"}, "has passed": {"--at", "2020-01-01 09:00"}, "one of": {},
		"already": {"--in", "1h", "--name", "domain"}, "is unknown": {"--in", "1h", "--timezone", "KST"},
	} {
		r := w.run(append([]string{"jobs", "add", "pm", "hello"}, args...)...)
		assert.Equal(t, 2, r.status)
		assert.Contains(t, r.stderr, cause)
	}
	assert.Contains(t, w.run("jobs", "add", "pm", "--prompt-file", ".", "--in", "1h").stderr, w.Project+": not a file")
	w.ok("down", "pm")
	soon := w.ok("jobs", "add", "pm", "SAY it is time", "--in", "1s")
	w.ok("down")
	w.ok("up")
	assert.Equal(t, "it is time", w.awaitRun(soon, message.Answered).Reply)
	assert.Len(t, w.turns("it is time"), 1)

	jobs := w.jobs()
	require.Len(t, jobs, 1)
	assert.WithinDuration(t, time.Now().Add(21*24*time.Hour), jobs[0].Next, time.Hour)
	w.ok("jobs", "rm", "pm", "domain")
	assert.Empty(t, w.jobs())
}

func TestIdlePersonasAskTheModelNothing(t *testing.T) {
	w := newWorld(t)
	names := []string{"a", "b", "c", "d", "e", "f"}
	var tables []string
	for _, name := range names {
		tables = append(tables, w.persona(name))
	}
	w.configureWith("heartbeat = '@every 1s'", tables...)
	w.ok("up")
	for range 3 {
		assert.Equal(t, len(names), strings.Count(w.ok("heartbeat"), "in order"))
		time.Sleep(time.Second) // a regular heartbeat falls in here, and leaves no trace to wait for
	}
	assert.Len(t, w.Model.Requests(), len(names), "only the init prompts")
	assert.Equal(t, persona.StatusIdle, w.status("a").State)
}
