package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/account"
	"pantheon/internal/usage"
)

// jobMark is a line of each prompt whose tokens belong to the job. Only the job starts background tasks.
const jobMark = "JOBWORK"

var promptOfJob = regexp.MustCompile(`(?m)^(` + jobMark + `$|<task-notification>)`)

// meter gives each reply of the model other counts of tokens, and keeps their sums.
type meter struct {
	mu       sync.Mutex // guards the rest
	replies  int
	all, job agent.Tokens
	today    agent.Tokens
	header   http.Header
}

func (w *world) meter() *meter {
	m := &meter{}
	w.amendReplies(func(request scripted.Request, reply *scripted.Reply) {
		m.mu.Lock()
		defer m.mu.Unlock()
		reply.Header = m.header
		if strings.Contains(request.Messages[len(request.Messages)-1].Content.String(), "create a detailed summary") {
			return // no transcript has the tokens of a compaction
		}
		m.replies++
		reply.InputTokens = 1000 + 7*m.replies
		reply.OutputTokens = 20 + m.replies
		reply.CacheReadTokens = 3000 + 11*m.replies
		if strings.HasPrefix(request.Model, "claude") {
			reply.CachedTokens = 100 + 3*m.replies
		}
		m.today = m.today.Plus(reply.Tokens())
		m.all = m.all.Plus(reply.Tokens())
		if promptOfJob.MatchString(request.Turn().Prompt) {
			m.job = m.job.Plus(reply.Tokens())
		}
	})
	return m
}

func (m *meter) sums() (all, job agent.Tokens) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.all, m.job
}

// endDay returns the sum since it was last called.
func (m *meter) endDay() agent.Tokens {
	m.mu.Lock()
	defer m.mu.Unlock()
	today := m.today
	m.today = agent.Tokens{}
	return today
}

// assertCounted compares Pantheon's count with what the model reported. The output may be too low only if the count
// has unfinished replies.
func assertCounted(t *testing.T, reported agent.Tokens, counted usage.Sum) {
	t.Helper()
	if counted.Unfinished > 0 {
		assert.Less(t, counted.Output, reported.Output)
		counted.Output = reported.Output
	}
	assert.Equal(t, reported, counted.Tokens)
}

// reportWindows has each reply say how much of a subscription is used. Both windows end at reset.
func (m *meter) reportWindows(fiveHours, sevenDays string, reset time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.header = account.UsageHeader(map[string]string{"5h": fiveHours, "7d": sevenDays}, reset)
}

func (w *world) usageReport() usage.Report {
	w.t.Helper()
	return decode[usage.Report](w, w.ok("usage", "--json"))
}

// awaitCounted waits until the report has each reply that the model has given.
func (w *world) awaitCounted(m *meter) (report usage.Report) {
	w.t.Helper()
	w.await("every reply is counted", func() bool {
		report = w.usageReport()
		all, _ := m.sums()
		return report.Total.Input >= all.Input
	})
	return report
}

// zoneAtNoon returns a zone in which no day ends during a test.
func zoneAtNoon(t *testing.T) *time.Location {
	zone, err := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12))
	require.NoError(t, err)
	return zone
}

// passDay moves the records of all turns and replies back by a day, since the agent's clock cannot be set.
func (w *world) passDay() {
	w.editDatabase(`UPDATE replies SET at = at - 86400000;
		UPDATE turns SET began_at = began_at - 86400000, ended_at = ended_at - 86400000`)
}

func TestAWeekOfTurnsAddsUpToWhatTheModelReported(t *testing.T) {
	w := newWorld(t)
	model := w.meter()
	w.subscribe("max", "{}")
	zone := zoneAtNoon(t)
	jobPrompt := jobMark + "\nWRITE looking\n" +
		`TOOL Agent {"description":"look","subagent_type":"general-purpose","prompt":"` + jobMark + `\nAWAIT helper\nSAY seen","run_in_background":true}` + "\nSAY briefed"
	w.configureWith(fmt.Sprintf("timezone = %q", zone),
		w.persona("pm", subscribed, `display_name = "기획 비서"`, `conversation = "per-thread"`),
		jobTable("pm", "아주-긴-이름의-아침-브리핑", farOff(1), fmt.Sprintf("prompt = %q", jobPrompt)))
	w.ok("up")

	inThread := func(thread string) { w.ok("send", "pm", "SAY in "+thread, "--thread", thread, "--wait") }
	week := []func(){
		func() { w.ask("pm", "WRITE first", use("personas"), "SAY two replies, and one with two blocks") },
		func() {
			w.ok("jobs", "run", "pm", "아주-긴-이름의-아침-브리핑", "--wait")
			w.open("helper")
			w.await("the subagent's result has had its turn", func() bool { return strings.Contains(w.ok("history", "pm"), "a background task has finished") })
		},
		func() {
			for _, thread := range []string{"red", "green", "blue", "red"} {
				inThread(thread)
			}
		},
		func() {
			inThread("yellow")
			inThread("green")
			w.kill(w.watchdogPID())
			w.ok("up")
		},
		func() {
			w.typeLine("pm", "/compact")
			w.awaitScreen("pm", "Compacted")
			inThread("green")
		},
		func() {
			w.ok("restart", "pm")
			inThread("blue")
		},
		func() { w.ask("pm", "SAY the last") },
	}
	var days []agent.Tokens
	for day, work := range week {
		if day > 0 {
			w.passDay()
		}
		work()
		w.awaitState("pm", persona.StatusIdle)
		w.awaitCounted(model)
		days = append(days, model.endDay())
	}

	report := w.usageReport()
	all, job := model.sums()
	assert.Zero(t, report.Total.Unfinished, "the mod has given each final count")
	require.Len(t, report.Days, len(week))
	for day, counted := range report.Days {
		assertCounted(t, days[day], counted.Sum)
		assert.Positive(t, counted.Turns, counted.Day)
	}
	assert.Equal(t, time.Now().In(zone).Format(time.DateOnly), report.Days[6].Day)
	assertCounted(t, all, report.Total)
	assertCounted(t, all, report.Personas[0].Sum)
	require.Len(t, report.Jobs, 1)
	assertCounted(t, job, report.Jobs[0].Sum)
	assert.Equal(t, report.Days[6].Total, w.status("pm").Usage.Tokens)

	w.ok("down")
	assert.Equal(t, report.Total, w.usageReport().Total, "it needs no watchdog")
	table := w.ok("usage")
	assert.Regexp(t, `(?m)^pm 기획 비서 .* `+control.Count(report.Total.Total)+`  █+$`, table)
	for line := range strings.Lines(table) {
		assert.LessOrEqual(t, ansi.StringWidth(line), 80, line)
	}
	assert.Contains(t, w.run("usage", "--days", "0").stderr, "from 1 to 366")
}

func TestEachAgentsTokensAndToolsAreCounted(t *testing.T) {
	withEachAgent(t, func(t *testing.T, w *world, kind string) {
		model := w.meter()
		w.way = agent.ByKeys
		w.configure(w.personaOf(kind, "pm"), jobTable("pm", "brief", farOff(1), fmt.Sprintf("prompt = %q", jobMark+"\n"+use("personas")+"\nSAY briefed")))
		w.ok("up")
		w.ok("jobs", "run", "pm", "brief", "--wait")
		w.ok("restart", "pm")
		w.ask("pm", "SAY after the restart")
		w.awaitState("pm", persona.StatusIdle)

		report := w.awaitCounted(model)
		all, job := model.sums()
		require.Len(t, report.Jobs, 1)
		assertCounted(t, job, report.Jobs[0].Sum)
		assertCounted(t, all, report.Total)
		assert.Regexp(t, `(?s) ~\d+% .*Subscription of pm: unknown: .*is an estimate`, w.ok("status"))
		assert.Regexp(t, `pm · used mcp__pantheon__personas\n +briefed`, w.ok("history", "pm"))
	})
}

func TestWindowsAreShownAndTheOwnerHearsOnceOfAFullOne(t *testing.T) {
	w := newWorld(t)
	model := w.meter()
	w.subscribe("max", "{}")
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	zone := zoneAtNoon(t)
	w.configureWith(fmt.Sprintf("timezone = %q", zone), telegram.table(), w.persona("pm", subscribed), w.persona("cto", subscribed), w.persona("paid"))
	w.ok("up")
	telegram.awaitConnected("pm")
	reset := time.Now().Add(3 * time.Hour).Truncate(time.Second)
	use := func(name, fiveHours, sevenDays string, percent float64, reset time.Time) {
		model.reportWindows(fiveHours, sevenDays, reset)
		w.ask(name, "SAY ok")
		w.await("both personas have the reading", func() bool {
			windows := w.status("pm").Usage.Windows
			return len(windows) == 2 && windows[0].Percent == percent && assert.ObjectsAreEqual(windows, w.status("cto").Usage.Windows)
		})
	}

	use("cto", "0.83", "0.41", 83, reset)
	at := reset.In(zone).Format("Mon 15:04")
	assert.Contains(t, w.json("status"), `"resets_at"`)
	assert.Regexp(t, "Subscription of (pm, cto|cto, pm): 5-hour window: 83% used, resets "+at+"; weekly window: 41% used", w.ok("status"))
	assert.Equal(t, control.NoSubscription, w.status("paid").Usage.WhyUnknown)
	assert.Equal(t, control.ContextFromAgent, w.status("cto").Usage.ContextSource)
	answer := telegram.answered(telegram.owner, "!usage", "PERSONA").Text
	assert.Contains(t, answer, "5-hour window: 83% used, resets "+at)
	assert.Contains(t, telegram.answered(telegram.owner, "!status", "1 turn and").Text, "weekly window: 41% used")
	w.outerTmux("new-session", "-d", "-x", "80", "-y", "24", w.Pantheon, "top")
	defer w.outerTmux("kill-server")
	w.await("top shows the windows", func() bool {
		return strings.Contains(w.outerTmux("capture-pane", "-p"), "weekly: 41% used, resets "+at)
	})

	use("pm", "0.91", "0.42", 91, reset)
	assert.Contains(t, telegram.awaitPost("The 5-hour window").Text, "is 91% used, and resets "+at)
	w.kill(w.watchdogPID())
	assert.Contains(t, w.ok("usage"), "5-hour window: 91% used", "it needs no watchdog")
	w.ok("up")
	use("cto", "0.95", "0.9", 95, reset.Add(7*time.Second))
	telegram.awaitPost("The weekly window")
	assert.Len(t, telegram.posts("The 5-hour window"), 1)
}
