package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

// tenLines is an answer whose every line has the given word.
func tenLines(word string) string {
	var lines []string
	for n := range 10 {
		lines = append(lines, fmt.Sprintf("%s 줄 %d", word, n))
	}
	return strings.Join(lines, "\n")
}

// answerThenCall has the model write ten lines and call a tool in one response. The last reply follows the tool's result.
func (w *world) answerThenCall(word string, last func() scripted.Reply) {
	w.when("about "+word, func(turn scripted.Turn) scripted.Reply {
		if len(turn.Results) > 0 || strings.Contains(turn.Prompt, "retry: ") {
			return last()
		}
		return scripted.Reply{Text: tenLines(word), Tool: "mcp__pantheon__personas", Input: json.RawMessage("{}")}
	})
}

func always(reply scripted.Reply) func() scripted.Reply {
	return func() scripted.Reply { return reply }
}

func TestTheWholeAnswerArrivesHoweverItWasSplitOrEnded(t *testing.T) {
	withEachAgent(t, func(t *testing.T, w *world, kind string) {
		telegram, _ := w.telegram("pm")
		telegram.storeTokens()
		w.configure(telegram.table(), w.personaOf(kind, "pm"))
		w.ok("up")
		post := func(word string) string {
			text := telegram.awaitPost(word + " 줄 0").Text
			assert.Contains(t, text, tenLines(word))
			return text
		}

		w.answerThenCall("apples", always(scripted.Reply{Text: "Noted that too."}))
		telegram.dm("pm", "about apples")
		assert.Equal(t, tenLines("apples")+"\n\nNoted that too.", post("apples"))
		receipt := decode[control.Receipt](w, w.ok("send", "pm", "about apples", "--wait", "--json"))
		assert.Equal(t, "Noted that too.", receipt.Reply)
		assert.Equal(t, tenLines("apples")+"\n\nNoted that too.", receipt.Said)
		assert.Contains(t, w.ok("messages", string(receipt.ID)), tenLines("apples"))

		w.answerThenCall("pears", always(scripted.Reply{Text: "NO_RESPONSE"}))
		telegram.dm("pm", "about pears")
		assert.Equal(t, tenLines("pears"), post("pears"))

		assert.Regexp(t, `^first block\s*second block$`, w.ask("pm", "WRITE first block", "SAY second block"))
		telegram.dm("pm", "WRITE Let me see.", use("personas"), "SAY It is on Thursday.")
		assert.Equal(t, "It is on Thursday.", telegram.awaitPost("Thursday").Text)

		w.answerThenCall("plums", always(scripted.Reply{}))
		telegram.dm("pm", "about plums")
		assert.Equal(t, tenLines("plums"), post("plums"))

		w.answerThenCall("figs", always(scripted.Reply{Status: http.StatusBadRequest, Text: "no more"}))
		telegram.dm("pm", "about figs")
		assert.Contains(t, post("figs"), "The turn ended early (failed)")

		var called atomic.Bool
		w.answerThenCall("limes", func() scripted.Reply {
			called.Store(true)
			return scripted.Reply{Delay: patience}
		})
		telegram.dm("pm", "about limes")
		w.await("the tool has run", called.Load)
		w.ok("interrupt", "pm")
		assert.Contains(t, post("limes"), "The turn ended early (interrupted)")
	})
}

func TestAnAnswerOutlastsARetryAndTheLimitOnOutput(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	w.configure(telegram.table(), w.persona("pm", noRetries))
	w.ok("up")

	var requests atomic.Int32
	w.answerThenCall("apples", func() scripted.Reply {
		if requests.Add(1) == 1 {
			return scripted.Reply{Status: 529, Text: "overloaded"}
		}
		return scripted.Reply{Text: "As I said."}
	})
	telegram.dm("pm", "about apples")
	w.awaitState("pm", persona.StatusLimited)
	w.ok("up")
	assert.Equal(t, tenLines("apples")+"\n\nAs I said.", telegram.awaitPost("apples 줄").Text)

	var killed atomic.Bool
	w.answerThenCall("pears", func() scripted.Reply {
		if killed.Load() {
			return scripted.Reply{Text: "As I said."}
		}
		return scripted.Reply{Delay: patience}
	})
	telegram.dm("pm", "about pears")
	w.await("the answer is in the transcript", func() bool { return strings.Contains(w.read(w.transcript("pm")), "pears 줄 9") })
	pid := w.status("pm").PID
	w.await("the model is asked for more", func() bool {
		return strings.Contains(w.lastRequest().Text(), "pears 줄 9")
	})
	w.kill(pid)
	killed.Store(true)
	assert.Equal(t, tenLines("pears")+"\n\nAs I said.", telegram.awaitPost("pears 줄").Text)

	w.when("a long story", func(scripted.Turn) scripted.Reply { return scripted.Reply{Text: "Once upon a ti", Truncated: true} })
	w.whenAdded("Output token limit hit", scripted.Reply{Text: "me, it ended."})
	assert.Equal(t, "Once upon a time, it ended.", w.ask("pm", "a long story"))
}

func TestATurnThatFailsKeepsAllOfItsText(t *testing.T) {
	w := start(t, "pm")
	var pieces atomic.Int32
	w.intercept(func(scripted.Request) (scripted.Reply, bool) {
		return scripted.Reply{Text: tenLines(fmt.Sprint("piece", pieces.Add(1))), Truncated: true}, true
	})
	ended := w.awaitEnd(w.send("pm", "an endless story"))
	assert.Equal(t, "failed", ended.State)
	assert.Contains(t, ended.Said, "piece1 줄 0")
	assert.Contains(t, ended.Said, fmt.Sprintf("piece%d 줄 9", pieces.Load()))
}

func TestSilenceCoversATurnOnlyWhereNobodyWaits(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("cto"), w.persona("pm"),
		jobTable("pm", "quiet", "0 0 1 1 *", `prompt = "about apples"`), jobTable("pm", "report", "0 0 1 1 *", `prompt = "about pears"`))
	w.ok("up")
	w.answerThenCall("apples", always(scripted.Reply{Text: "NO_RESPONSE"}))
	w.answerThenCall("pears", always(scripted.Reply{Text: "Saved."}))

	assert.Contains(t, w.awaitEnd(w.ok("jobs", "run", "pm", "quiet")).Reason, "chose not to reply")
	w.ok("jobs", "run", "pm", "report")
	assert.Contains(t, slack.awaitPost("Saved.").Text, tenLines("pears"))
	assert.Empty(t, slack.posts("apples"))

	w.when("ask the pm", relay(scripted.Reply{Tool: "mcp__pantheon__ask", Input: json.RawMessage(`{"persona":"pm","text":"about pears"}`)}))
	assert.Contains(t, w.ask("cto", "ask the pm"), tenLines("pears")+"\n\nSaved.")

	w.when("say nothing", say(""))
	slack.dm("pm", "say nothing")
	slack.awaitPost("No answer: the turn ended without any text")
}
