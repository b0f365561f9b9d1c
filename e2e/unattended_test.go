package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/harness"
	"pantheon/internal/cron"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/testkit/fakechat"
)

func TestALimitHoldsMessagesWithOneNoticeAndWorkResumes(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	reset := time.Now().UTC()
	limited := w.failWhile(http.StatusTooManyRequests, "You've hit your limit · resets "+reset.Format("3:04pm")+" (UTC)")
	tables := []string{slack.table(), w.persona("pm", noRetries)}
	w.configureWith(`timezone = "UTC"`, tables...)
	w.ok("up")
	slack.awaitConnected("pm")
	limited.Store(true)
	slack.dm("pm", "SAY first")
	pid := w.awaitState("pm", persona.StatusLimited).PID
	assert.Contains(t, slack.awaitPost("waiting because").Text, "usage limit until "+reset.Format("Mon 15:04"))
	second := w.run("send", "pm", "SAY second")
	assert.Contains(t, second.stderr, "usage limit until")
	w.configureWith(`timezone = "UTC"`, append(tables, jobTable("pm", "tick", "@every 1s", `prompt = "SAY tick"`))...)
	w.await("five runs have been skipped", func() bool { return strings.Count(w.ok("jobs", "history", "--json"), `"skipped"`) >= 5 })
	w.configureWith(`timezone = "UTC"`, append(tables, jobTable("pm", "tick", farOff(0), `prompt = "SAY tick"`))...)
	w.ok("jobs") // this has the watchdog load the new schedule
	limited.Store(false)

	slack.awaitPost("tick")
	assert.Equal(t, "second", w.awaitEnd(strings.TrimSpace(second.stdout)).Reply)
	assert.Len(t, slack.Posts(), 3, "one notice, the answer and one run")
	assert.Len(t, slack.posts("first"), 1)
	assert.Contains(t, w.turns("SAY first")[1].Turn().Prompt, "retry")
	assert.Equal(t, pid, w.status("pm").PID)
	assert.Empty(t, w.status("pm").Warnings)
}

func TestALostLoginIsOneAlertAndStopsThePings(t *testing.T) {
	w := newWorld(t)
	names := []string{"pm", "cto", "ops"}
	slack, _ := w.slack("pm")
	slack.storeTokens()
	var pings atomic.Int64
	monitor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pings.Add(1) }))
	defer monitor.Close()
	loggedOut := w.failWhile(http.StatusUnauthorized, "invalid token")
	tables := []string{slack.table()}
	for _, name := range names {
		tables = append(tables, w.persona(name, noRetries))
	}
	w.configureWith(fmt.Sprintf("alert_delay = '2s'\nping_url = %q", monitor.URL), tables...)
	w.ok("up")
	w.await("the monitor is called", func() bool { return pings.Load() > 0 })
	assert.Equal(t, "Not logged in · Please run /login", w.ask("pm", "SAY Not logged in · Please run /login"), "an answer may quote the error")

	loggedOut.Store(true)
	var ids []string
	for _, name := range names {
		ids = append(ids, w.send(name, "SAY held"))
		w.awaitWarning(name, "login")
	}
	assert.Regexp(t, "Since .* is not logged in, so its messages wait. Type /login", slack.awaitPost("not logged in").Text)
	before := pings.Load()
	w.kill(w.watchdogPID())
	w.run("up")
	w.awaitWarning("ops", "login")

	loggedOut.Store(false)
	for i, name := range names {
		assert.Equal(t, "held", w.awaitEnd(ids[i]).Reply)
		assert.Zero(t, w.status(name).Restarts)
	}
	slack.awaitPost("This has cleared")
	w.await("the monitor is called again", func() bool { return pings.Load() > before+1 })
	assert.Len(t, slack.Posts(), 2)
}

func TestAFullContextIsCompactedOrElseReplaced(t *testing.T) {
	w := start(t, "pm")
	w.ask("pm", "SAY BALLAST")
	w.await("the transcript has both answers", func() bool { return w.status("pm").Usage.Tokens > 2000 })
	before := w.status("pm")
	assert.Equal(t, 2, before.Usage.Turns)
	assert.InDelta(t, 2010, before.Usage.Tokens, 10, "the transcript may not have an answer's final count yet")
	assert.InDelta(t, 1000, before.Usage.ContextTokens, 5, "the agent's own figure leaves the last answer out")
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		return scripted.Reply{Status: http.StatusBadRequest, Text: contextIsFull}, request.Conversation == before.Conversation
	})
	assert.Equal(t, "at last", w.ask("pm", "SAY at last"))
	after := w.status("pm")
	assert.Equal(t, before.PID, after.PID)
	assert.NotEqual(t, before.Conversation, after.Conversation)
	assert.Regexp(t, "(?s)command=compact.*command=clear", w.ok("logs"))
}

func TestAHangIsInterruptedOrReplacedAndWorkIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	const quick = `hang_timeout = "12s"`
	w.configure(w.persona("frozen", quick), w.persona("stalled", quick), w.persona("working", quick, `tools.allow = ["Bash(sleep:*)"]`))
	var stalls atomic.Int64
	w.when("stall once", func(scripted.Turn) scripted.Reply {
		if stalls.Add(1) == 1 {
			return scripted.Reply{Delay: time.Hour}
		}
		return scripted.Reply{Text: "got through"}
	})
	w.ok("up")
	long := w.send("working", "RUN sleep 24", "SAY slept")
	stalled := w.send("stalled", "stall once")
	frozen := w.send("frozen", "AWAIT frozen", "SAY thawed")
	w.awaitTurn("AWAIT frozen")
	before := w.status("frozen")
	proc.Identify(before.PID).Signal(syscall.SIGSTOP)
	w.open("frozen")

	assert.Equal(t, "got through", w.awaitEnd(stalled).Reply)
	assert.Equal(t, "thawed", w.awaitEnd(frozen).Reply)
	assert.Equal(t, "slept", w.awaitEnd(long).Reply)
	after := w.status("frozen")
	assert.NotEqual(t, before.PID, after.PID)
	assert.Equal(t, before.Conversation, after.Conversation)
	assert.Zero(t, w.status("stalled").Restarts+w.status("working").Restarts)
	assert.Len(t, w.turns("sleep 24"), 1)
}

func TestAnOwnerRestartsAFrozenPersonaFromAChat(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configureWith(`alert_delay = "1s"`, slack.table(), w.persona("pm"), w.persona("broken", w.wrapper("broken", "echo out of order; exit 3")))
	w.when(harness.NotePrompt, say("the venue is booked"))
	w.run("up")
	w.awaitState("pm", persona.StatusIdle)
	assert.Contains(t, slack.awaitPost("broken's agent").Text, "out of order")
	owner := func(text, answer string) fakechat.Post { return slack.answered(slack.owner, text, answer) }

	slack.dm("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	frozen := proc.Identify(w.status("pm").PID)
	frozen.Signal(syscall.SIGSTOP)
	assert.Contains(t, owner("!STATUS", "pm is busy").Text, "broken is")
	slack.command(slack.guest, "pm", "!restart")
	slack.awaitPost("Only an owner")
	assert.True(t, frozen.Alive())
	owner("!restart", "pm is idle")
	slack.awaitPost("No answer (interrupted)")
	owner("!help", "!compact")
	owner("!jobs", "There is no job")
	owner("!peek nobody", `no persona "nobody"`)
	owner("!hello\nSAY for the persona", "for the persona")
	slack.dm("pm", "AWAIT again")
	w.awaitTurn("AWAIT again")
	owner("!stop", "Owner stopped it")

	w.awaitState("pm", persona.StatusIdle)
	owner("!keys Enter", "shows no dialog")
	w.typeLine("pm", "/model")
	w.awaitWarning("pm", "dialog")
	owner("!status pm", "See it with !peek pm")
	assert.Contains(t, w.ok("status"), "pantheon attach pm")
	owner("!keys Esc", "not the dialog that you last saw")
	owner("!peek", "pm shows:")
	w.keys("pm", "Down")
	w.await("the dialog has changed", func() bool { return !strings.Contains(w.ok("peek", "pm"), "❯ 1.") })
	owner("!keys Esc", "not the dialog that you last saw")
	owner("!peek", "pm shows:")
	owner("!keys Enter Enter", "last perhaps Enter")
	owner("!keys pm up esc", "pm shows:")
	w.awaitState("pm", persona.StatusIdle)

	reads := len(w.turns(w.initPrompt("pm")))
	owner("!compact", "compacts")
	w.await("the harness is read again", func() bool { return len(w.turns(w.initPrompt("pm"))) > reads })
	owner("!fresh", "pm is idle, with a new conversation. Done.")
	assert.NotContains(t, w.awaitTurn("left this note. Keep it in mind, and do not act on it now:\nthe venue is booked").Text(), "for the persona")
}

func TestAWatchdogThatStartsWithoutANetworkAdoptsAndConnectsUnaided(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"))
	w.ok("up")
	slack.dm("pm", "AWAIT offline", "SAY begun before")
	w.awaitTurn("AWAIT offline")
	pid := w.status("pm").PID

	w.kill(w.watchdogPID())
	var tries atomic.Int32
	slack.Intercept(func(fakechat.Call) fakechat.Fault {
		tries.Add(1)
		return fakechat.Fault{Drop: true}
	})
	w.ok("up")
	w.open("offline")
	slack.dm("pm", "SAY said meanwhile")
	w.await("it has failed several times", func() bool { return tries.Load() >= 3 })
	slack.Intercept(nil)
	slack.awaitPost("said meanwhile")
	slack.awaitPost("begun before")
	assert.Len(t, slack.posts("begun before"), 1)
	assert.Equal(t, pid, w.status("pm").PID)

	slack.dm("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	slack.command(slack.owner, "pm", "!restart")
	slack.awaitPost("pm is idle")
	assert.NotEqual(t, pid, w.status("pm").PID)
}

func TestTooMuchMemoryRestartsOnlyThatPersonaAndACapEndsItsJobs(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("huge", `memory_limit = "20MiB"`), w.persona("pm", "daily_turns = 1"), jobTable("pm", "tick", "0 0 1 1 *", `prompt = "SAY tick"`))
	w.ok("up")
	id := w.send("huge", "AWAIT restart", "SAY resumed")
	w.await("huge is restarted", func() bool { return w.status("huge").Restarts > 0 })
	w.open("restart")
	assert.Equal(t, "resumed", w.awaitEnd(id).Reply)
	assert.Contains(t, w.awaitWarning("huge", "memory"), "over its memory_limit of 20 MiB")
	assert.Equal(t, 1, w.status("huge").Restarts)
	assert.Equal(t, 0, w.status("pm").Restarts)

	assert.Equal(t, "tick", w.awaitEnd(w.ok("jobs", "run", "pm", "tick")).Reply)
	assert.Contains(t, w.awaitEnd(w.ok("jobs", "run", "pm", "tick")).Reason, "cap of 1 turns")
	assert.Equal(t, "people go on", w.ask("pm", "SAY people go on"))
	w.awaitWarning("pm", "daily_cap")
}

func TestALongAbsenceReachesTheOwner(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	telegram.command(telegram.stranger, "pm", "hello")
	telegram.command(telegram.owner, "pm", "!help")
	w.configureWith(`alert_delay = "1s"`, telegram.table(), w.persona("pm"))
	w.ok("up")

	w.kill(w.watchdogPID())
	db, err := store.Open(t.Context(), w.Home.Database())
	require.NoError(t, err)
	left := time.Now().Add(-48 * time.Hour)
	require.NoError(t, db.SetValue(t.Context(), left, "alive_at", left.Format(time.RFC3339), ""))
	require.NoError(t, db.PutJob(t.Context(), cron.Entry{Persona: "pm", Source: cron.Added, Due: left.Add(time.Hour),
		Job: cron.Job{Name: "reminder", At: left.Add(time.Hour), Prompt: "SAY late"}}))
	require.NoError(t, db.Close())
	w.ok("up")
	assert.Regexp(t, "Nothing ran from .* pm reminder", telegram.awaitPost("Nothing ran").Text)
}
