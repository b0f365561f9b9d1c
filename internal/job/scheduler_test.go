package job_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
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
	down  bool
	db    *store.Store
	clock *job.Scheduler
}

func newFixture(t *testing.T, now time.Time, jobs ...cron.Job) *fixture {
	t.Helper()
	m := &fixture{t: t, dir: t.TempDir(), now: now}
	m.restart()
	t.Cleanup(func() { _ = m.db.Close() })
	m.configure(jobs...)
	return m
}

// restart keeps only what is on the disk.
func (m *fixture) restart() {
	if m.db != nil {
		require.NoError(m.t, m.db.Close())
	}
	var err error
	m.db, err = store.Open(m.t.Context(), filepath.Join(m.dir, "db"))
	require.NoError(m.t, err)
	m.clock = &job.Scheduler{
		Store: m.db, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return m.now },
		Shell: func(string) (job.Shell, bool) {
			return job.Shell{Dir: m.dir, Env: []string{"PATH=" + os.Getenv("PATH"), "WHO=pm"}}, !m.down
		},
	}
}

func (m *fixture) configure(jobs ...cron.Job) {
	require.NoError(m.t, m.db.SetJobs(m.t.Context(), m.now, "pm", cron.FromConfig, jobs))
}

func (m *fixture) tickAfter(d time.Duration) {
	m.now = m.now.Add(d)
	require.NoError(m.t, m.clock.Tick(m.t.Context()))
	m.clock.Wait()
}

// answer ends the queued messages, and returns them.
func (m *fixture) answer() []persona.QueuedMessage {
	tickets, err := m.db.QueuedMessages(m.t.Context(), "pm", 0)
	require.NoError(m.t, err)
	var effects []persona.Effect
	for _, ticket := range tickets {
		effects = append(effects, persona.Finished{ID: ticket.ID, Outcome: message.Answer("done")})
	}
	if len(effects) > 0 {
		require.NoError(m.t, m.db.Commit(m.t.Context(), m.now, "pm", &store.Checkpoint{}, effects, nil))
	}
	return tickets
}

func (m *fixture) runs(name string) []store.Run {
	runs, err := m.db.Runs(m.t.Context(), "pm", name, 0)
	require.NoError(m.t, err)
	return runs
}

func (m *fixture) history(name string) []string {
	var lines []string
	for _, run := range m.runs(name) {
		lines = append(lines, run.Due.UTC().Format("Jan 2 15:04 ")+string(run.Kind)+" "+string(run.Outcome))
	}
	return lines
}

// text is the message of a job's first run.
func (m *fixture) text(name string) string {
	queued, err := m.db.Message(m.t.Context(), m.runs(name)[0].Message)
	require.NoError(m.t, err)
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

func (p *pauseLog) check(m *fixture) {
	const moreThanATickAdds = 60
	runs, err := m.db.Runs(m.t.Context(), "pm", "", moreThanATickAdds)
	require.NoError(m.t, err)
	for _, run := range runs {
		key := fmt.Sprint(run.Name, run.Due.Unix())
		if !p.checked[key] {
			require.Equal(m.t, run.Due.Before(p.until[run.Name]), strings.HasPrefix(run.Reason, "the job was paused"), run)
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
			// The first three stay where one of the zones has a gap or a repeat.
			jobs := []cron.Job{
				{Name: "gap", Schedule: "15 2 * * *"}, {Name: "repeat", Schedule: "45 1 * * *", SkipMissed: true},
				{Name: "midnight", Schedule: "0 0 * * *"}, {Name: "edited", Schedule: "0 7 * * *"},
			}
			for i := range jobs {
				jobs[i].Timezone = zone
				jobs[i].Prompt = "go"
			}
			m := newFixture(t, start.Add(-time.Second), jobs...)
			messages := 0
			pauses := pauseLog{until: map[string]time.Time{}, checked: map[string]bool{}}
			var reservedUntil time.Time
			for m.now.Before(start.AddDate(1, 0, 2)) {
				pause := time.Duration(random.IntN(12*60)) * time.Minute
				switch random.IntN(26) {
				case 0:
					m.restart()
					m.configure(jobs...)
				case 1:
					pause *= 10
				case 2, 3:
					m.now = m.now.Add(pause)
					jobs[3].Schedule = times[random.IntN(len(times))]
					jobs[0].Prompt = m.now.String()
					m.configure(jobs...)
				case 4:
					m.tickAfter(-time.Hour)
				case 5, 6, 7, 8, 9:
					all, err := m.db.Jobs(t.Context())
					require.NoError(t, err)
					pause = max(all[0].Due.Sub(m.now), 0)
				case 10:
					until := []string{"", "90m", "3d", "2w"}[random.IntN(4)]
					pauses.add(m.change(jobs[random.IntN(len(jobs))].Name, job.Pause{Until: until}), m.now)
				case 11, 12:
					m.now = m.now.Add(pause) // the scheduler has not seen this time pass
					pauses.add(m.change(jobs[random.IntN(len(jobs))].Name, job.Resume{}), m.now)
				case 13:
					m.change("edited", job.Edit{Schedule: times[random.IntN(len(times))]})
				case 14:
					// The reserve leaves every run in the queue for hours or days.
					reservedUntil = m.now.Add(time.Duration(random.IntN(96)) * time.Hour)
				}
				m.tickAfter(pause)
				pauses.check(m)
				if random.IntN(4) > 0 && !m.now.Before(reservedUntil) {
					messages += len(m.answer())
				}
			}
			messages += len(m.answer())

			var reasons strings.Builder
			for _, job := range jobs {
				days := map[string]int{}
				for _, run := range m.runs(job.Name) {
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
	m := newFixture(t, newYear.Add(3*time.Hour), daily("running"), skipping)
	m.tickAfter(3 * time.Hour)
	assert.Empty(t, m.answer())
	m.tickAfter(time.Hour)
	assert.Len(t, m.answer(), 2)

	m.tickAfter(3*24*time.Hour + 5*time.Hour)
	tickets := m.answer()
	require.Len(t, tickets, 1)
	late, err := m.db.Message(t.Context(), tickets[0].ID)
	require.NoError(t, err)
	assert.Contains(t, message.Envelope(late, m.now, ""), "from running (job) | late run | sent Fri 2030-01-04 07:00 UTC, now Fri 2030-01-04 12:00 UTC]")
	common := []string{"Jan 1 07:00 scheduled answered", "Jan 2 07:00 scheduled skipped", "Jan 3 07:00 scheduled skipped"}
	assert.Equal(t, append(common[:3:3], "Jan 4 07:00 late answered"), m.history("running"))
	assert.Equal(t, append(common[:3:3], "Jan 4 07:00 scheduled skipped"), m.history("skipping"))
}

func TestRunsDoNotPileUp(t *testing.T) {
	m := newFixture(t, newYear, cron.Job{Name: "often", Schedule: "@every 90m", Prompt: "go"})
	for range 6 {
		m.tickAfter(90 * time.Minute)
		m.restart()
	}
	assert.Len(t, m.answer(), 1)
	assert.Len(t, m.runs("often"), 6)

	m.down = true
	m.tickAfter(90 * time.Minute)
	assert.Empty(t, m.answer())
}

func TestAnEditTakesEffectAndKeepsOneRunADay(t *testing.T) {
	job := daily("briefing")
	m := newFixture(t, newYear, job)
	m.tickAfter(7 * time.Hour)
	m.answer()
	job.Schedule = "0 9 * * *"
	m.configure(job)
	for _, pause := range []time.Duration{2, 22, 2} {
		m.tickAfter(pause * time.Hour)
	}
	assert.Equal(t, []string{"Jan 1 07:00 scheduled answered", "Jan 2 09:00 scheduled queued"}, m.history("briefing"))
}

func TestAJobFollowsAClockThatWasFarAhead(t *testing.T) {
	m := newFixture(t, newYear.AddDate(5, 0, 0), daily("briefing"))
	m.tickAfter(7 * time.Hour)
	m.answer()
	m.now = newYear
	m.tickAfter(0)
	m.tickAfter(7 * time.Hour)
	assert.Len(t, m.answer(), 1)
}

func TestWhenAndPromptFile(t *testing.T) {
	m := newFixture(t, newYear)
	file := filepath.Join(m.dir, "prompt.md")
	when := func(name string, limit time.Duration, argv ...string) cron.Job {
		job := daily(name)
		job.When = argv
		job.WhenTimeout = limit
		return job
	}
	m.configure(
		when("yes", time.Minute, "sh", "-c", `test "$WHO $0" = 'pm a;b' && test -e db`, "a;b"), when("no", time.Minute, "false"),
		when("broken", time.Minute, "sh", "-c", "exit 7"), when("absent", time.Minute, "./no-such-program"), when("slow", time.Millisecond, "sleep", "600"),
		cron.Job{Name: "file", At: newYear.Add(time.Hour), PromptFile: file}, cron.Job{Name: "lost", At: newYear.Add(time.Hour), PromptFile: file + "x"},
	)
	require.NoError(t, os.WriteFile(file, []byte("\ufeffwritten later\r\n"), 0o600))
	m.tickAfter(7 * time.Hour)
	for name, want := range map[string]string{
		"yes": "queued: $", "no": "skipped: .* said no", "broken": "failed: .* status 7", "absent": "failed: .*no-such-program",
		"slow": "failed: .* within 1ms", "lost": "failed: .*prompt.mdx",
	} {
		run := m.runs(name)[0]
		assert.Regexp(t, want, string(run.Outcome)+": "+run.Reason)
	}
	assert.Equal(t, "written later\n", m.text("file"))
}

func TestADeclaredJobDoesNotOverwriteAnAddedOne(t *testing.T) {
	m := newFixture(t, newYear)
	at := newYear.Add(time.Hour)
	for _, name := range []string{"domain", "domain-added"} {
		job := cron.Job{Name: name, At: at, Prompt: "renew " + name}
		require.NoError(t, m.db.PutJob(t.Context(), cron.Entry{Job: job, Persona: "pm", Source: cron.Added, Due: at}))
	}
	m.configure(daily("domain"))
	m.configure(daily("domain"))
	m.tickAfter(7 * time.Hour)
	assert.Len(t, m.runs(""), 3)
	for name, want := range map[string]string{"domain": "go", "domain-added": "renew domain-added", "domain-added2": "renew domain"} {
		assert.Equal(t, want, m.text(name))
	}
}

func TestTheModelIsToldToCarryOutASlashCommand(t *testing.T) {
	command, path := daily("command"), daily("path")
	command.Prompt = "/plan:today briefly"
	path.Prompt = "/var/log needs a look"
	m := newFixture(t, newYear, command, path)
	m.tickAfter(7 * time.Hour)
	assert.Regexp(t, "^Carry out this command or skill.*\n/plan:today briefly$", m.text("command"))
	assert.Equal(t, path.Prompt, m.text("path"))
}

func TestAWhenCommandThatSaysNoClearsOnlyItsOwnFailures(t *testing.T) {
	job := daily("guarded")
	job.WhenTimeout = time.Minute
	job.PromptFile = "/no/such/file"
	m := newFixture(t, newYear)
	failuresAfter := func(statuses ...string) int {
		for _, status := range statuses {
			job.When = []string{"sh", "-c", "exit " + status}
			m.configure(job)
			m.tickAfter(24 * time.Hour)
		}
		results, err := m.db.Results(t.Context(), "pm", job.Name, 9)
		require.NoError(t, err)
		return len(results)
	}
	assert.Equal(t, 2, failuresAfter("7", "7"))
	assert.Zero(t, failuresAfter("1"))
	assert.Equal(t, 2, failuresAfter("0", "1", "0", "1"), "the prompt file is still missing")
}

func TestAFailedOneShotIsKeptUntilItIsAnsweredOrRemoved(t *testing.T) {
	m := newFixture(t, newYear)
	file := filepath.Join(m.dir, "prompt.md")
	at := newYear.Add(time.Hour)
	m.configure(cron.Job{Name: "fine", At: at, Prompt: "go"},
		cron.Job{Name: "mended", At: at, PromptFile: file}, cron.Job{Name: "removed", At: at, PromptFile: file})
	failed := func() []cron.Entry {
		jobs, err := m.db.FailedJobs(t.Context(), "pm")
		require.NoError(t, err)
		return jobs
	}
	m.tickAfter(time.Hour)
	m.answer()
	m.restart()
	m.configure()
	m.tickAfter(time.Hour)
	assert.Len(t, m.runs(""), 3)
	require.Len(t, failed(), 2)

	require.NoError(t, m.db.RemoveJob(t.Context(), "pm", "removed"))
	require.NoError(t, os.WriteFile(file, []byte("go"), 0o600))
	_, err := m.clock.RunNow(t.Context(), "pm", failed()[0].Job)
	require.NoError(t, err)
	assert.Len(t, failed(), 1)
	m.answer()
	assert.Empty(t, failed())
}

func TestAnOwedRunOutlastsItsJobsReturnToTheSession(t *testing.T) {
	m := newFixture(t, newYear.Add(7*time.Hour+10*time.Minute))
	delegate := func(jobs ...cron.Job) {
		require.NoError(t, m.db.SetJobs(t.Context(), m.now, "pm", cron.FromSession, jobs))
	}
	owed := cron.Job{Name: "briefing", At: newYear.Add(7 * time.Hour), Prompt: "go", Missed: true}
	delegate(daily("briefing"), owed)
	delegate(daily("briefing"))
	delegate()
	m.tickAfter(0)
	m.answer()
	delegate(owed)
	m.tickAfter(48 * time.Hour)
	assert.Equal(t, []string{"Jan 1 07:00 late answered"}, m.history("briefing"))
	left, err := m.db.Jobs(t.Context())
	require.NoError(t, err)
	assert.Empty(t, left)
}
