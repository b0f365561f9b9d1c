package job_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/cron"
	"pantheon/internal/job"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// fixture is a watchdog's scheduler, with a clock that the test sets.
type fixture struct {
	t     *testing.T
	dir   string
	now   time.Time
	down  bool // the persona is stopped
	db    *store.Store
	clock *job.Scheduler
}

func newFixture(t *testing.T, now time.Time, jobs ...cron.Job) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: t.TempDir(), now: now}
	f.restart()
	t.Cleanup(func() { _ = f.db.Close() })
	f.configure(jobs...)
	return f
}

// restart replaces the scheduler and opens the database again, so that only what is on the disk is kept.
func (f *fixture) restart() {
	if f.db != nil {
		require.NoError(f.t, f.db.Close())
	}
	var err error
	f.db, err = store.Open(f.t.Context(), filepath.Join(f.dir, "db"))
	require.NoError(f.t, err)
	f.clock = &job.Scheduler{
		Store: f.db, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return f.now },
		Shell: func(string) (job.Shell, bool) {
			return job.Shell{Dir: f.dir, Env: []string{"PATH=" + os.Getenv("PATH"), "WHO=pm"}}, !f.down
		},
	}
}

func (f *fixture) configure(jobs ...cron.Job) {
	require.NoError(f.t, f.db.SetJobs(f.t.Context(), f.now, "pm", cron.FromConfig, jobs))
}

func (f *fixture) tickAfter(d time.Duration) {
	f.now = f.now.Add(d)
	require.NoError(f.t, f.clock.Tick(f.t.Context()))
	f.clock.Wait()
}

// answer ends the queued messages, and returns them.
func (f *fixture) answer() []persona.QueuedMessage {
	queued, err := f.db.QueuedMessages(f.t.Context(), "pm", 0)
	require.NoError(f.t, err)
	var effects []persona.Effect
	for _, m := range queued {
		effects = append(effects, persona.Finished{ID: m.ID, Outcome: message.Answer("done")})
	}
	if len(effects) > 0 {
		require.NoError(f.t, f.db.Commit(f.t.Context(), f.now, "pm", &store.Checkpoint{}, effects, nil))
	}
	return queued
}

func (f *fixture) runs(name string) []store.Run {
	runs, err := f.db.Runs(f.t.Context(), "pm", name, 0)
	require.NoError(f.t, err)
	return runs
}

func (f *fixture) history(name string) []string {
	var lines []string
	for _, run := range f.runs(name) {
		lines = append(lines, run.Due.UTC().Format("Jan 2 15:04 ")+string(run.Kind)+" "+string(run.Outcome))
	}
	return lines
}

// text returns the text of the message of a job's first run.
func (f *fixture) text(name string) string {
	queued, err := f.db.Message(f.t.Context(), f.runs(name)[0].Message)
	require.NoError(f.t, err)
	return queued.Text
}

var newYear = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func daily(name string) cron.Job {
	return cron.Job{Name: name, Schedule: "0 7 * * *", Timezone: "UTC", Prompt: "go"}
}

// pauseLog is the test's own record of the pauses, against which each new entry in the history is checked.
type pauseLog struct {
	until   map[string]time.Time
	checked map[string]bool
}

func (p *pauseLog) add(entry cron.Entry, now time.Time) {
	if entry.Pause.By != "" {
		p.until[entry.Name] = cmp.Or(entry.Pause.Until, now.AddDate(9, 0, 0))
	}
}

func (p *pauseLog) check(f *fixture) {
	const moreThanATickAdds = 60
	runs, err := f.db.Runs(f.t.Context(), "pm", "", moreThanATickAdds)
	require.NoError(f.t, err)
	for _, run := range runs {
		key := fmt.Sprint(run.Name, run.Due.Unix())
		if !p.checked[key] {
			require.Equal(f.t, run.Due.Before(p.until[run.Name]), strings.HasPrefix(run.Reason, "the job was paused"), run)
		}
		p.checked[key] = true
	}
}

func TestAYearGivesOneRunOrSkipForEachDay(t *testing.T) {
	times := []string{"0 0 * * *", "30 1 * * *", "45 1 * * *", "15 2 * * *", "30 2 * * *", "0 7 * * *", "30 23 * * *"}
	for seed, zone := range []string{"Asia/Seoul", "America/New_York", "America/Santiago", "Australia/Lord_Howe"} {
		t.Run(zone, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			location, err := time.LoadLocation(zone)
			require.NoError(t, err)
			start := time.Date(2030, 1, 1, 0, 0, 0, 0, location)
			// The first three jobs keep times at which the clock of one of the zones skips or repeats.
			jobs := []cron.Job{
				{Name: "gap", Schedule: "15 2 * * *"}, {Name: "repeat", Schedule: "45 1 * * *", SkipMissed: true},
				{Name: "midnight", Schedule: "0 0 * * *"}, {Name: "edited", Schedule: "0 7 * * *"},
			}
			for i := range jobs {
				jobs[i].Timezone = zone
				jobs[i].Prompt = "go"
			}
			f := newFixture(t, start.Add(-time.Second), jobs...)
			messages := 0
			pauses := pauseLog{until: map[string]time.Time{}, checked: map[string]bool{}}
			var reservedUntil time.Time
			for f.now.Before(start.AddDate(1, 0, 2)) {
				wait := time.Duration(random.IntN(12*60)) * time.Minute
				switch random.IntN(26) {
				case 0:
					f.restart()
					f.configure(jobs...)
				case 1: // the machine sleeps
					wait *= 10
				case 2, 3: // the configuration is edited
					f.now = f.now.Add(wait)
					jobs[3].Schedule = times[random.IntN(len(times))]
					jobs[0].Prompt = f.now.String()
					f.configure(jobs...)
				case 4: // the clock is set back
					f.tickAfter(-time.Hour)
				case 5, 6, 7, 8, 9: // a tick comes exactly at a due time
					all, err := f.db.Jobs(t.Context())
					require.NoError(t, err)
					wait = max(all[0].Due.Sub(f.now), 0)
				case 10:
					until := []string{"", "90m", "3d", "2w"}[random.IntN(4)]
					pauses.add(f.change(jobs[random.IntN(len(jobs))].Name, job.Pause{Until: until}), f.now)
				case 11, 12:
					f.now = f.now.Add(wait) // the scheduler has not seen this time pass
					pauses.add(f.change(jobs[random.IntN(len(jobs))].Name, job.Resume{}), f.now)
				case 13:
					f.change("edited", job.Edit{Schedule: times[random.IntN(len(times))]})
				case 14:
					// The reserve leaves every run in the queue for hours or days.
					reservedUntil = f.now.Add(time.Duration(random.IntN(96)) * time.Hour)
				}
				f.tickAfter(wait)
				pauses.check(f)
				if random.IntN(4) > 0 && !f.now.Before(reservedUntil) {
					messages += len(f.answer())
				}
			}
			messages += len(f.answer())

			var reasons strings.Builder
			for _, job := range jobs {
				days := map[string]int{}
				for _, run := range f.runs(job.Name) {
					days[run.Due.In(location).Format(time.DateOnly)]++
					if run.Outcome == message.Answered {
						messages--
					} else {
						require.Contains(t, []message.State{store.Skipped, message.Cancelled}, run.Outcome)
						reasons.WriteString(run.Reason + "\n")
						require.NotEmpty(t, run.Reason)
					}
				}
				for day := start.Add(12 * time.Hour); day.Year() == 2030; day = day.AddDate(0, 0, 1) {
					require.Equal(t, 1, days[day.Format(time.DateOnly)], "%s on %s", job.Name, day)
				}
			}
			assert.Zero(t, messages, "each run has one message")
			for _, reason := range []string{"the job was paused", "its job was paused", "still waiting", "missed in sleep"} {
				assert.Contains(t, reasons.String(), reason, "the year must have every kind of due time")
			}
		})
	}
}

func TestSleepGivesOneLateRunOrASkip(t *testing.T) {
	skipping := daily("skipping")
	skipping.SkipMissed = true
	f := newFixture(t, newYear.Add(3*time.Hour), daily("running"), skipping)
	f.tickAfter(3 * time.Hour)
	assert.Empty(t, f.answer())
	f.tickAfter(time.Hour)
	assert.Len(t, f.answer(), 2)

	f.tickAfter(3*24*time.Hour + 5*time.Hour)
	queued := f.answer()
	require.Len(t, queued, 1)
	late, err := f.db.Message(t.Context(), queued[0].ID)
	require.NoError(t, err)
	assert.Contains(t, message.Envelope(late, f.now, ""), "from running (job) | late run | sent Fri 2030-01-04 07:00 UTC, now Fri 2030-01-04 12:00 UTC]")
	common := []string{"Jan 1 07:00 scheduled answered", "Jan 2 07:00 scheduled skipped", "Jan 3 07:00 scheduled skipped"}
	assert.Equal(t, append(slices.Clone(common), "Jan 4 07:00 late answered"), f.history("running"))
	assert.Equal(t, append(slices.Clone(common), "Jan 4 07:00 scheduled skipped"), f.history("skipping"))
}

func TestRunsDoNotPileUp(t *testing.T) {
	f := newFixture(t, newYear, cron.Job{Name: "often", Schedule: "@every 90m", Prompt: "go"})
	for range 6 {
		f.tickAfter(90 * time.Minute)
		f.restart()
	}
	assert.Len(t, f.answer(), 1)
	assert.Len(t, f.runs("often"), 6)

	f.down = true
	f.tickAfter(90 * time.Minute)
	assert.Empty(t, f.answer())
}

func TestAnEditTakesEffectAndKeepsOneRunADay(t *testing.T) {
	job := daily("briefing")
	f := newFixture(t, newYear, job)
	f.tickAfter(7 * time.Hour)
	f.answer()
	job.Schedule = "0 9 * * *"
	f.configure(job)
	for _, wait := range []time.Duration{2 * time.Hour, 22 * time.Hour, 2 * time.Hour} {
		f.tickAfter(wait)
	}
	assert.Equal(t, []string{"Jan 1 07:00 scheduled answered", "Jan 2 09:00 scheduled queued"}, f.history("briefing"))
}

func TestAJobFollowsAClockThatWasFarAhead(t *testing.T) {
	f := newFixture(t, newYear.AddDate(5, 0, 0), daily("briefing"))
	f.tickAfter(7 * time.Hour)
	f.answer()
	f.now = newYear
	f.tickAfter(0)
	f.tickAfter(7 * time.Hour)
	assert.Len(t, f.answer(), 1)
}

func TestWhenAndPromptFile(t *testing.T) {
	f := newFixture(t, newYear)
	file := filepath.Join(f.dir, "prompt.md")
	when := func(name string, limit time.Duration, argv ...string) cron.Job {
		job := daily(name)
		job.When = argv
		job.WhenTimeout = limit
		return job
	}
	f.configure(
		when("yes", time.Minute, "sh", "-c", `test "$WHO $0" = 'pm a;b' && test -e db`, "a;b"), when("no", time.Minute, "false"),
		when("broken", time.Minute, "sh", "-c", "exit 7"), when("absent", time.Minute, "./no-such-program"), when("slow", time.Millisecond, "sleep", "600"),
		cron.Job{Name: "file", At: newYear.Add(time.Hour), PromptFile: file}, cron.Job{Name: "lost", At: newYear.Add(time.Hour), PromptFile: file + "x"},
	)
	require.NoError(t, os.WriteFile(file, []byte("\ufeffwritten later\r\n"), 0o600))
	f.tickAfter(7 * time.Hour)
	for name, want := range map[string]string{
		"yes": "queued: $", "no": "skipped: .* said no", "broken": "failed: .* status 7", "absent": "failed: .*no-such-program",
		"slow": "failed: .* within 1ms", "lost": "failed: .*prompt.mdx",
	} {
		run := f.runs(name)[0]
		assert.Regexp(t, want, string(run.Outcome)+": "+run.Reason)
	}
	assert.Equal(t, "written later\n", f.text("file"))
}

func TestADeclaredJobDoesNotOverwriteAnAddedOne(t *testing.T) {
	f := newFixture(t, newYear)
	at := newYear.Add(time.Hour)
	for _, name := range []string{"domain", "domain-added"} {
		job := cron.Job{Name: name, At: at, Prompt: "renew " + name}
		require.NoError(t, f.db.PutJob(t.Context(), cron.Entry{Job: job, Persona: "pm", Source: cron.Added, Due: at}))
	}
	f.configure(daily("domain"))
	f.configure(daily("domain"))
	f.tickAfter(7 * time.Hour)
	assert.Len(t, f.runs(""), 3)
	for name, want := range map[string]string{"domain": "go", "domain-added": "renew domain-added", "domain-added2": "renew domain"} {
		assert.Equal(t, want, f.text(name))
	}
}

func TestTheModelIsToldToCarryOutASlashCommand(t *testing.T) {
	command, path := daily("command"), daily("path")
	command.Prompt = "/plan:today briefly"
	path.Prompt = "/var/log needs a look"
	f := newFixture(t, newYear, command, path)
	f.tickAfter(7 * time.Hour)
	assert.Regexp(t, "^Carry out this command or skill.*\n/plan:today briefly$", f.text("command"))
	assert.Equal(t, path.Prompt, f.text("path"))
}

func TestAWhenCommandThatSaysNoClearsOnlyItsOwnFailures(t *testing.T) {
	job := daily("guarded")
	job.WhenTimeout = time.Minute
	job.PromptFile = "/no/such/file"
	f := newFixture(t, newYear)
	failuresAfter := func(statuses ...string) int {
		for _, status := range statuses {
			job.When = []string{"sh", "-c", "exit " + status}
			f.configure(job)
			f.tickAfter(24 * time.Hour)
		}
		results, err := f.db.Results(t.Context(), "pm", job.Name, 9)
		require.NoError(t, err)
		return len(results)
	}
	assert.Equal(t, 2, failuresAfter("7", "7"))
	assert.Zero(t, failuresAfter("1"))
	assert.Equal(t, 2, failuresAfter("0", "1", "0", "1"), "the prompt file is still missing")
}

func TestAFailedOneShotIsKeptUntilItIsAnsweredOrRemoved(t *testing.T) {
	f := newFixture(t, newYear)
	file := filepath.Join(f.dir, "prompt.md")
	at := newYear.Add(time.Hour)
	f.configure(cron.Job{Name: "fine", At: at, Prompt: "go"},
		cron.Job{Name: "mended", At: at, PromptFile: file}, cron.Job{Name: "removed", At: at, PromptFile: file})
	failed := func() []cron.Entry {
		jobs, err := f.db.FailedJobs(t.Context(), "pm")
		require.NoError(t, err)
		return jobs
	}
	f.tickAfter(time.Hour)
	f.answer()
	f.restart()
	f.configure()
	f.tickAfter(time.Hour)
	assert.Len(t, f.runs(""), 3)
	require.Len(t, failed(), 2)

	require.NoError(t, f.db.RemoveJob(t.Context(), "pm", "removed"))
	require.NoError(t, os.WriteFile(file, []byte("go"), 0o600))
	_, err := f.clock.RunNow(t.Context(), "pm", failed()[0].Job)
	require.NoError(t, err)
	assert.Len(t, failed(), 1)
	f.answer()
	assert.Empty(t, failed())
}

func TestAMissedRunOutlastsItsJobsReturnToTheSession(t *testing.T) {
	f := newFixture(t, newYear.Add(7*time.Hour+10*time.Minute))
	setSessionJobs := func(jobs ...cron.Job) {
		require.NoError(t, f.db.SetJobs(t.Context(), f.now, "pm", cron.FromSession, jobs))
	}
	missed := cron.Job{Name: "briefing", At: newYear.Add(7 * time.Hour), Prompt: "go", Missed: true}
	setSessionJobs(daily("briefing"), missed)
	setSessionJobs(daily("briefing"))
	setSessionJobs()
	f.tickAfter(0)
	f.answer()
	setSessionJobs(missed)
	f.tickAfter(48 * time.Hour)
	assert.Equal(t, []string{"Jan 1 07:00 late answered"}, f.history("briefing"))
	left, err := f.db.Jobs(t.Context())
	require.NoError(t, err)
	assert.Empty(t, left)
}
