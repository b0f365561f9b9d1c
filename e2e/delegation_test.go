package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/testkit/fakechat"
)

func TestADelegateAnswersThePersonAndKeepsTheThread(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	telegram, _ := w.telegram("pm", "cto")
	slack.storeTokens()
	telegram.storeTokens()
	w.configure(slack.table(), telegram.table(), w.persona("pm"), w.persona("cto", `tools = { policy = "own", native = false }`))
	w.ok("up")
	w.ask("pm", "SAY PRIVATE to pm")

	for _, r := range []*room{slack, telegram} {
		r.awaitConnected("pm", "cto")
		on := " on " + string(r.service)
		thread := r.Say(fakechat.Saying{User: r.owner, Channel: r.channel, Text: "!pm ORIGINAL words\n" +
			use("delegate", "persona", "cto", "task", "Pick the database"+on, "context", "We chose Go, as it is small.\nSAY Postgres"+on) + "\nSAY NO_RESPONSE"})
		if r.service != "slack" {
			thread = ""
		}
		answer := r.awaitPost("Postgres" + on)
		handOver := r.awaitPost("pm hands this to cto: Pick the database")
		assert.Equal(t, "cto", answer.Bot)
		assert.Equal(t, thread, answer.Thread)
		assert.Equal(t, "pm", handOver.Bot)
		assert.Equal(t, thread, handOver.Thread)
		assert.Contains(t, w.awaitTurn("SAY Postgres"+on+"\n").Turn().Prompt, "from pm (persona) | delegated")

		r.Say(fakechat.Saying{User: r.owner, Channel: r.channel, Thread: thread, Text: "SAY follow-up" + on})
		assert.Equal(t, "cto", r.awaitPost("follow-up"+on).Bot)
		request := w.awaitTurn("SAY follow-up" + on).Text()
		assert.Contains(t, request, "We chose Go")
		assert.Contains(t, request, "ORIGINAL words")
		assert.NotContains(t, request, "PRIVATE")
	}

	assert.Contains(t, w.ask("pm", use("delegate", "persona", "cto", "task", "x", "context", " ")), "give the context too")
	id := w.send("pm", use("delegate", "persona", "cto", "task", "SAY to the terminal", "context", "none"))
	assert.Equal(t, "to the terminal", w.awaitFollowUp(id).FollowUps[0].Reply)
}

func TestThePersonasToolsAreThinAndKeepItsIdentity(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm", asksFirst), w.persona("cto", `description = "Knows the servers"`))
	w.ok("up")
	slack.awaitConnected("pm", "cto")
	assert.Contains(t, w.ask("pm", use("personas")), "cto (idle): Knows the servers")
	assert.Equal(t, "only for pm", w.ask("pm", use("ask", "persona", "cto", "text", "SAY only for pm")))
	assert.Contains(t, w.ask("pm", use("ask", "persona", "cto", "text", use("ask", "persona", "pm", "text", "hi"))), "waiting would never end")
	assert.Contains(t, w.ask("pm", use("schedule", "prompt", "water", "in", "3w", "name", "plants")), "The job plants runs next")
	assert.Contains(t, w.ask("pm", use("cancel_job")), "plants (once)")
	assert.Equal(t, "The job has ended.", w.ask("pm", use("cancel_job", "name", "plants")))
	assert.Equal(t, "by the tool", w.ask("pm", use("reply", "text", "by the tool"), "SAY and in text"))
	w.typeLine("pm", "RUN pantheon reply to nobody")
	w.awaitScreen("pm", "not sent")
	assert.Empty(t, slack.Posts())

	w.write(filepath.Join(w.Project, "plan.md"), "the plan")
	thread := slack.Say(fakechat.Saying{User: slack.guest, Channel: slack.channel, Text: "!pm hello\n" +
		use("reply", "text", "answered once", "chat_id", "1") + "\n" + use("post", "file", "plan.md") + "\nSAY answered twice"})
	w.await("the message is done", func() bool { return strings.Join(slack.Signs(slack.channel, thread), "") == "white_check_mark" })
	require.Len(t, slack.Posts(), 2)
	assert.Equal(t, "answered once", slack.Posts()[0].Text)
	assert.Equal(t, thread, slack.Posts()[1].Thread)
	assert.Equal(t, "plan.md", slack.Posts()[1].File.Name)
	assert.Contains(t, w.ask("cto", use("read_thread", "place", "slack:"+slack.channel+"/"+thread)), "pm (persona): answered once")

	direct := "slack:" + slack.Direct(slack.owner, slack.bots["pm"]) + "/" + slack.dm("pm", "SAY in private")
	slack.awaitPost("in private")
	assert.Contains(t, w.ask("pm", use("read_thread", "place", direct)), "is private")
	assert.Contains(t, w.ok("thread", direct, "--as", "pm"), "in private")
}

func TestARingStopsAtTheLimitWhicheverWayItGoes(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("a", "b", "c")
	slack.storeTokens()
	next := map[string]string{"a": "b", "b": "c", "c": "a"}
	w.configure("[defaults.tools]\nallow = ['Bash(tmux:*)', 'Bash(sleep:*)']\n", slack.table(), w.persona("a"), w.persona("b"), w.persona("c"))
	way := regexp.MustCompile(`(?m)^(?:\\?@\w )?ring (\w+) to (\w)$`)
	w.when("ring ", func(turn scripted.Turn) scripted.Reply {
		match := way.FindStringSubmatch(turn.Prompt)
		if match == nil || len(turn.Results) > 0 {
			return scripted.Reply{Text: "NO_RESPONSE"}
		}
		to := next[match[2]]
		text := fmt.Sprintf("ring %s to %s", match[1], to)
		call := func(tool, input string) scripted.Reply {
			return scripted.Reply{Tool: "mcp__pantheon__" + tool, Input: json.RawMessage(input)}
		}
		switch match[1] {
		case "mention":
			return scripted.Reply{Text: "@" + to + " " + text}
		case "delegate":
			return call("delegate", fmt.Sprintf(`{"persona":%q,"task":%q,"context":"none"}`, to, text))
		}
		return scripted.Run(fmt.Sprintf("tmux send-keys -t %s: -l '%s'; sleep 1; tmux send-keys -t %[1]s: Enter", to, text))
	})
	w.ok("up")
	slack.awaitConnected("a", "b", "c")
	for i, how := range []string{"mention", "delegate"} {
		thread := slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "!a ring " + how + " to a"})
		w.await("the ring has stopped", func() bool { return len(slack.posts("limit of 8 hops")) > i })
		assert.Equal(t, thread, slack.posts("limit of 8 hops")[i].Thread)
		assert.Len(t, w.turns("ring "+how), 9)
	}
	w.typeLine("a", "ring keys to a")
	assert.Contains(t, slack.awaitPost("came as tmux keys").Text, "a has passed on 8 prompts")
}

func TestWhatIsSaidInPrivateStaysThere(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	telegram, _ := w.telegram("pm", "cto")
	slack.storeTokens()
	telegram.storeTokens()
	w.configure(slack.table(), telegram.table(), w.persona("pm"), w.persona("cto"))
	w.ok("up")
	slack.awaitConnected("pm", "cto")
	telegram.awaitConnected("pm", "cto")

	telegram.dm("pm", "SAY about the SALARY")
	telegram.awaitPost("about the SALARY")
	telegram.dm("cto", use("read_thread"))
	assert.NotContains(t, telegram.awaitPost("(owner): hello").Text, "SALARY")

	slack.dm("pm", `TOOL mcp__pantheon__post {"text":"do not tell \u0040cto"}`, use("schedule", "prompt", "SAY the BIOPSY is today", "in", "3w", "name", "visit"), "SAY it is set")
	slack.awaitPost("it is set")
	slack.awaitPost("do not tell @cto")
	w.ok("jobs", "run", "pm", "visit", "--wait")
	assert.Equal(t, slack.Direct(slack.owner, slack.bots["pm"]), slack.awaitPost("BIOPSY is today").Channel)
	assert.Empty(t, w.turns("do not tell @cto\n[end"))
	assert.NotContains(t, w.ask("cto", "RUN pantheon jobs --json")+w.ask("cto", "RUN pantheon jobs history"), "BIOPSY")

	w.ask("pm", "a biopsy, at the TERMINAL")
	w.ok("restart", "pm", "--no-note")
	slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "!pm which biopsy?\n" + use("cancel_job")})
	assert.NotContains(t, slack.awaitPost("visit (once)").Text, "BIOPSY")
	assert.NotRegexp(t, "BIOPSY|TERMINAL", w.awaitTurn("which biopsy?").Turn().Prompt)
	slack.dm("pm", use("recall", "query", "terminal"))
	slack.awaitPost("at the TERMINAL")

	thread := slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "!pm please\n" +
		use("delegate", "persona", "cto", "task", "Decide", "context", "none\nSAY NO_RESPONSE") + "\nSAY NO_RESPONSE"})
	assert.Equal(t, thread, slack.awaitPost("No answer: the persona chose not to reply").Thread)

	w.ok("down", "cto")
	asker := w.send("pm", use("ask", "persona", "cto", "text", "SAY late"))
	assert.Contains(t, w.awaitEnd(asker).Reply, "cto is stopped")
	w.ok("up")
	w.awaitFollowUp(asker)
}
