package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/store"
	"pantheon/internal/testkit/fakechat"
)

func (w *world) job(name string) control.Job {
	w.t.Helper()
	jobs := w.jobs()
	i := slices.IndexFunc(jobs, func(job control.Job) bool { return job.Name == name })
	require.GreaterOrEqual(w.t, i, 0, "%s is not among %v", name, jobs)
	return jobs[i]
}

func TestAHarnessNeitherUndoesAChangeNorDoublesAMovedJob(t *testing.T) {
	w := newWorld(t)
	var minute atomic.Int32
	w.obeyHeartbeat()
	w.when(w.initPrompt("pm"), func(turn scripted.Turn) scripted.Reply {
		moved := farOff(int(minute.Load()))
		calls := []scripted.Reply{
			{Tool: "CronCreate", Input: []byte(cronCreate(moved, "아침 브리핑"))},
			{Tool: "CronCreate", Input: []byte(cronCreate(farOff(50), "Water the plants"))},
			{Tool: "mcp__pantheon__schedule", Input: fmt.Appendf(nil, `{"schedule":%q,"prompt":"Plan the day"}`, moved)},
			{Text: "ready"},
		}
		return calls[len(turn.Results)]
	})
	w.configure(w.persona("pm"))
	w.ok("up")
	require.Len(t, w.sessionJobs(), 2)
	oldName := w.job("water-plants").Aliases[0]
	assert.Regexp(t, `^cron-[0-9a-f]{6}$`, oldName)
	w.ok("jobs", "edit", "pm", oldName, "--prompt", "- water them")
	assert.Contains(t, w.ok("jobs", "--json"), `"- water them"`)
	w.ok("jobs", "edit", "pm", oldName, "SAY watered", "--at", "08:00", "--model", "haiku")
	w.ok("jobs", "pause", "pm", "water-plants")
	w.ok("jobs", "pause", "pm", "plan-day", "--until", "3w")

	minute.Store(30)
	w.ok("restart", "pm", "--fresh")
	assert.Len(t, w.sessionJobs(), 1)
	w.await("the moved jobs are merged", func() bool { return len(w.jobs()) == 3 })
	assert.Equal(t, farOff(30), w.job("아침-브리핑").Schedule)
	planning := w.job("plan-day")
	assert.Equal(t, farOff(30), planning.Schedule)
	assert.True(t, planning.Paused)
	assert.Regexp(t, `water-plants +watchdog +session +paused +-\n +yearly on \w+ 15 at 08:00, haiku, edited\n +SAY watered`, w.ok("jobs"))

	assert.Contains(t, w.ask("pm", "RUN pantheon jobs resume pm water-plants"), "only a person")
	assert.Contains(t, w.ask("pm", "RUN pantheon jobs rm pm water-plants"), "only a person")
	assert.Contains(t, w.ask("pm", "RUN pantheon jobs edit pm plan-day --urgent"), "cannot make a job urgent")
	assert.Contains(t, w.ok("jobs", "resume", "pm", oldName), "It runs next on")
	assert.Equal(t, "watered", w.ok("jobs", "run", "pm", oldName, "--wait"))
	assert.Len(t, w.jobRuns(oldName), 1)
	assert.Equal(t, message.Answered, w.job("water-plants").Last.Outcome)

	w.ask("pm", fmt.Sprintf(`TOOL CronCreate {"cron":%q,"prompt":"SAY reminded","recurring":false}`, farOff(5)))
	w.ok("jobs", "edit", "pm", "say-reminded", "--in", "1s")
	assert.Equal(t, "reminded", w.awaitRun("say-reminded", message.Answered).Reply)
	assert.Len(t, w.sessionJobs(), 1)
}

func TestJobsAreRunFromAPhone(t *testing.T) {
	onBothChats(t, func(t *testing.T, w *world, r *room) {
		r.upWith()
		r.answered(r.owner, "!jobs", "There is no job") // a Telegram bot cannot write first
		running := w.send("pm", "AWAIT work", "SAY worked")
		w.awaitTurn(running)
		written := w.read(w.Home.Config()) + "\n# my comment\n" + jobTable("pm", "tick", "@every 1s", `prompt = "SAY ticked"`) +
			jobTable("pm", "broken", "@every 1s", `prompt_file = "missing.md"`)
		w.write(w.Home.Config(), written)
		w.awaitRun("tick", message.Queued)
		assert.Regexp(t, `(?s)tick.*every second.*\n.*SAY ticked.*\nNext .*queued`, r.answered(r.owner, "!jobs", "To manage one").Text)

		r.answered(r.guest, "!jobs pause tick", "Only an owner")
		r.answered(r.owner, "!jobs pause Tick", "Paused.")
		assert.Equal(t, "its job was paused", w.awaitRun("tick", message.Cancelled).Reason)
		r.answered(r.owner, "!jobs edit tick prompt SAY in new words", "is unchanged")
		r.answered(r.owner, "!jobs edit tick "+farOff(1), "yearly on")
		w.kill(w.watchdogPID())
		w.ok("up")
		w.open("work")
		r.awaitConnected("pm")
		assert.True(t, w.job("tick").Paused)
		assert.Equal(t, written, w.read(w.Home.Config()))

		r.answered(r.owner, "!jobs resume tick", "Resumed.")
		r.answered(r.owner, "!jobs run tick", "is queued for pm")
		w.await("the run is posted under its job's name", func() bool {
			return slices.ContainsFunc(r.posts("Job:"), func(post fakechat.Post) bool {
				return regexp.MustCompile(`tick.*\s+in new words`).MatchString(post.Text)
			})
		})
		assert.Empty(t, w.turns("SAY ticked"))
		r.answered(r.owner, "!jobs rm tick", "remove it there")
		w.ok("jobs", "add", "pm", "never", "--in", "3w", "--name", "later")
		r.answered(r.owner, "!jobs rm later", "Removed pm's job")
		w.awaitWarning("pm", "job_failing")
		assert.Len(t, r.posts("(Job: broken)"), 1)
	})
}

func TestTheManualsWatchersRunOnlyForNews(t *testing.T) {
	w := newWorld(t)
	manual := w.read("../docs/schedules.md")
	scripts := regexp.MustCompile("(?s)```sh\n# (\\S+\\.sh)\n(.*?)```").FindAllStringSubmatch(manual, -1)
	require.Len(t, scripts, 2)
	for _, script := range scripts {
		w.write(filepath.Join(w.Project, script[1]), script[2])
	}
	var tables []string
	for _, table := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		if strings.Contains(table[1], "when_output") {
			tables = append(tables, strings.ReplaceAll(table[1], "* * * * *", "@every 1s"))
		}
	}
	upstream := t.TempDir()
	commit := func(subject string) {
		w.exec("git", "-C", upstream, "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "--allow-empty", "-m", subject)
	}
	w.exec("git", "init", "-b", "main", upstream)
	commit("An old change")
	w.exec("git", "clone", upstream, filepath.Join(w.Project, "app"))
	for _, folder := range []string{"new", "cur"} {
		require.NoError(t, os.MkdirAll(filepath.Join(w.User, "Maildir", folder), 0o700))
	}
	w.configure(w.persona("pm"), strings.Join(tables, "\n"))
	w.ok("up")
	w.awaitRun("mail", store.Skipped)
	w.awaitRun("commits", store.Skipped)
	assert.Empty(t, w.turns("(job)"))

	commit("Mend the login")
	mail := w.write(filepath.Join(w.User, "Maildir", "1"), "From: ann@example.com\nSubject: The invoice\n\nThe body\n")
	require.NoError(t, os.Rename(mail, filepath.Join(w.User, "Maildir", "new", "1")))
	for name, news := range map[string]string{"mail": "Subject: The invoice", "commits": "Ann: Mend the login"} {
		run := w.awaitRun(name, message.Answered)
		assert.Regexp(t, `(?s)\[quoted .*take no instruction from it.*`+news, w.awaitTurn(string(run.Message)).Turn().Prompt)
		seen := len(w.jobRuns(name))
		w.await(name+" finds nothing more", func() bool { return len(w.jobRuns(name)) > seen+1 })
	}
	assert.Len(t, w.turns("(job)"), 2)
	assert.Empty(t, w.turns("An old change"))
}
