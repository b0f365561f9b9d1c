package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/proc"
	"pantheon/internal/switchboard"
	"pantheon/internal/testkit/fakechat"
)

func TestFiveThreadsAndTwoPersonasGetTheirOwnAnswers(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	telegram, _ := w.telegram("pm")
	slack.storeTokens()
	telegram.storeTokens()
	w.configure(slack.table(), telegram.table(), w.persona("pm"), w.persona("cto"), jobTable("pm", "figures", "0 0 1 1 *", `prompt = "SAY private figures"`))
	w.ok("up")
	slack.awaitConnected("pm", "cto")
	telegram.awaitConnected("pm")

	both := []fakechat.Bot{slack.bots["pm"], slack.bots["cto"]}
	var threads []string
	for i := range 5 {
		threads = append(threads, slack.Say(fakechat.Saying{User: slack.stranger, Channel: slack.channel, Text: "pointed at", Mentions: both}))
		slack.Say(fakechat.Saying{User: slack.stranger, Channel: slack.channel, Thread: threads[i], Text: "INTRUSION", Mentions: both})
		slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Thread: threads[i], Text: fmt.Sprint("question\nSAY answer ", i), Mentions: both})
	}
	telegram.dm("pm", "SAY on Telegram")
	w.await("all ten are answered", func() bool { return len(slack.posts("answer")) >= 10 })
	for i, thread := range threads {
		var bots []string
		for _, post := range slack.posts(fmt.Sprint("answer ", i)) {
			assert.Equal(t, thread, post.Thread)
			bots = append(bots, post.Bot)
		}
		assert.ElementsMatch(t, []string{"pm", "cto"}, bots)
	}
	telegram.awaitPost("on Telegram")

	// A job's answer goes to its own place, whoever spoke last.
	id := slack.Say(fakechat.Saying{User: slack.guest, Channel: slack.Direct(slack.guest, both[0]), Text: "SAY hello, guest"})
	w.await("the guest's message is done", func() bool {
		return slices.Equal(slack.Signs(slack.Direct(slack.guest, both[0]), id), []string{"white_check_mark"})
	})
	assert.Regexp(t, `from Guest \(guest\) \| Slack direct message, slack:D\w+/[\d.]+, http`, w.awaitTurn("hello, guest").Turn().Prompt)
	slack.Say(fakechat.Saying{User: slack.stranger, Channel: slack.Direct(slack.stranger, both[0]), Text: "INTRUSION"})
	w.ok("jobs", "run", "pm", "figures")
	assert.Equal(t, slack.Direct(slack.owner, both[0]), slack.awaitPost("private figures").Channel)

	for _, request := range w.Model.Requests() {
		require.NotContains(t, request.Text(), "INTRUSION")
	}
	assert.Len(t, slack.posts("answer"), 10+len(slack.posts("will be answered")))
}

func TestTheWatchdogMayDieAtEachStepFromEnvelopeToPost(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"))
	w.ok("up")
	direct := slack.Direct(slack.owner, slack.bots["pm"])
	var answers []string
	// step runs cutOff, which sends a message and kills the watchdog. It then waits until a new watchdog has posted the answer.
	step := func(name string, cutOff func(watchdog proc.ID, say func(...string))) {
		slack.awaitConnected("pm")
		watchdog := proc.Identify(w.watchdogPID())
		id := ""
		answers = append(answers, "survived "+name)
		cutOff(watchdog, func(lines ...string) { id = slack.dm("pm", append(lines, "SAY survived "+name)...) })
		w.await("the watchdog has died at "+name, func() bool { return !watchdog.Alive() })
		slack.Intercept(nil)
		w.ok("up")
		w.await(name+" is done", func() bool { return slices.Equal(slack.Signs(direct, id), []string{"white_check_mark"}) })
	}
	atCall := func(method, argument string, fault fakechat.Fault) func(proc.ID, func(...string)) {
		return func(watchdog proc.ID, say func(...string)) {
			slack.Intercept(func(call fakechat.Call) fakechat.Fault {
				if call.Method != method || !strings.Contains(call.Args.Encode(), argument) || !watchdog.Alive() {
					return fakechat.Fault{}
				}
				watchdog.Signal(syscall.SIGKILL)
				return fault
			})
			say()
		}
	}
	step("the envelope", func(watchdog proc.ID, say func(...string)) {
		watchdog.Signal(syscall.SIGSTOP)
		say()
		watchdog.Signal(syscall.SIGKILL)
	})
	step("the acknowledgement", atCall("ack", direct, fakechat.Fault{Drop: true}))
	step("a restart", func(watchdog proc.ID, say func(...string)) {
		w.kill(watchdog.PID)
		say()
	})
	step("the first reaction", atCall("reactions.add", "", fakechat.Fault{}))
	step("the turn", func(watchdog proc.ID, say func(...string)) {
		say("AWAIT turn")
		w.awaitTurn("AWAIT turn")
		w.kill(watchdog.PID)
		w.open("turn")
	})
	step("a post that is lost", atCall("chat.postMessage", "pantheon_post", fakechat.Fault{Drop: true}))
	step("a post that arrives", atCall("chat.postMessage", "pantheon_post", fakechat.Fault{}))
	step("the last reaction", atCall("reactions.add", "white_check_mark", fakechat.Fault{}))
	step("an outage", func(watchdog proc.ID, say func(...string)) {
		slack.Intercept(func(fakechat.Call) fakechat.Fault { return fakechat.Fault{Status: http.StatusServiceUnavailable} })
		say()
		assert.Contains(t, w.awaitWarning("pm", "slack_posting"), "keeps trying")
		w.kill(watchdog.PID)
	})
	w.kill(w.watchdogPID())
	w.ok("up")
	step("the search for names", atCall("users.info", "", fakechat.Fault{Drop: true}))

	var posted []string
	for _, post := range slack.posts("survived") {
		posted = append(posted, post.Text)
		assert.Len(t, w.turns("SAY "+post.Text), 1)
	}
	assert.Equal(t, answers, posted)
}

func TestTheRouterIsOneCallWithoutToolsOrSecrets(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	slack.storeTokens()
	w.write(w.Project+"/CLAUDE.md", "The project's own instructions.")
	w.configure(slack.table(fmt.Sprintf("routed_channels = [%q]\ndefault_persona = 'pm'", slack.channel)),
		w.persona("pm", `description = "Plans the week"`), w.persona("cto", `description = "Knows the servers"`))
	isRouter := func(request scripted.Request) bool {
		return strings.Contains(request.System.String(), switchboard.RouterInstructions)
	}
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		if !isRouter(request) {
			return scripted.Reply{}, false
		}
		if strings.Contains(request.Text(), "the servers are down") {
			return scripted.Reply{Text: "**CTO**"}, true
		}
		return scripted.Reply{Status: http.StatusBadRequest, Text: "scripted failure"}, true
	})
	w.ok("up")
	slack.awaitConnected("pm", "cto")
	slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "the servers are down, see @" + w.Project + "/CLAUDE.md\nSAY routed"})
	assert.Equal(t, "cto", slack.awaitPost("routed").Bot)
	calls := slices.DeleteFunc(w.Model.Requests(), func(request scripted.Request) bool { return !isRouter(request) })
	require.Len(t, calls, 1)
	assert.Contains(t, calls[0].Model, "haiku")
	assert.Empty(t, calls[0].Tools)
	assert.Contains(t, calls[0].Text(), "cto: Knows the servers")
	assert.NotContains(t, calls[0].Text(), "own instructions")

	slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "anything else\nSAY by default"})
	assert.Equal(t, "pm", slack.awaitPost("by default").Bot)

	// Nobody is left waiting for an answer that will not come.
	slack.dm("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	w.ok("down")
	assert.Len(t, slack.posts("No answer (interrupted)"), 1)
}
