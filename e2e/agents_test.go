package e2e

import (
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

// withEachAgent runs a part of the contract that every agent must keep.
func withEachAgent(t *testing.T, test func(t *testing.T, w *world, kind string)) {
	t.Helper()
	t.Parallel()
	for kind := range agentBinaries {
		t.Run(kind, func(t *testing.T) { test(t, newWorld(t), kind) })
	}
}

// personaOf is persona for an agent of the given kind, such as "codex".
func (w *world) personaOf(kind, name string, keys ...string) string {
	own, err := w.AgentKeys(name, kind, agentBinaries[kind])
	require.NoError(w.t, err)
	return w.persona(name, append(keys, own)...)
}

var (
	messagesFile = flag.String("messages", "testdata/messages.jsonl", "the messages that must arrive exactly")
	namedFile    = regexp.MustCompile(`in this file: (.*\.txt)`)
)

// received returns all that the model was given in a turn, with the content of the file that the prompt names.
func (w *world) received(turn scripted.Turn) string {
	all := turn.Prompt + turn.Context
	if match := namedFile.FindStringSubmatch(all); match != nil {
		all += w.read(match[1])
	}
	return all
}

func TestAwkwardMessagesArriveExactlyOnce(t *testing.T) { withEachAgent(t, awkwardMessages) }

func awkwardMessages(t *testing.T, w *world, kind string) {
	w.configure(w.personaOf(kind, "pm"))
	w.ok("up")
	w.writePicture("shot.png")
	w.write(filepath.Join(w.Project, "README.md"), "words from the readme")
	before := w.status("pm")

	count := 0
	for line := range strings.Lines(w.read(*messagesFile)) {
		sample := decode[struct {
			Name, Text string
			Repeat     int
		}](w, line)
		text := strings.Repeat(strings.ReplaceAll(sample.Text, "{CWD}", w.Project), max(sample.Repeat, 1))
		args := []string{"send", "pm", text, "--wait", "--json"}
		if sample.Repeat > 0 {
			args[2] = "-" // a repeated text may be too long for an argument
		}
		r := w.runWith(text, args...)
		require.Zero(t, r.status, "%s: %s", sample.Name, r.stderr)
		turns := w.turns("[pantheon " + string(decode[control.Receipt](w, r.stdout).ID))
		require.Len(t, turns, 1, sample.Name)
		turn := turns[0].Turn()
		assert.True(t, strings.Contains(w.received(turn), text), "%s arrived as %.500q", sample.Name, turn.Prompt+turn.Context) //nolint:testifylint // the texts are huge
		assert.Zero(t, turn.Images, sample.Name)
		count++
	}

	assert.GreaterOrEqual(t, count, 45)
	assert.Len(t, w.Model.Requests(), count+1, "one request for each message, and the init prompt")
	for _, sign := range []string{"words from the readme", "<bash-input>", "<command-name>", "<user_shell_command>", "<skill>\n<name>"} {
		assert.False(t, strings.Contains(w.lastRequest().Text(), sign), sign) //nolint:testifylint // as above
	}
	assert.NoFileExists(t, filepath.Join(w.Project, "ran-in-a-shell"))
	after := w.status("pm")
	assert.Equal(t, before.PID, after.PID)
	assert.Equal(t, before.Conversation, after.Conversation)
}

func TestNoAgentIsActedForAndEachComesBack(t *testing.T) {
	withEachAgent(t, func(t *testing.T, w *world, kind string) {
		w.configure(w.personaOf(kind, "pm", asksFirst, "dirs = ['"+filepath.Join(w.Root, "tmp")+"']"))
		w.ok("up")
		assert.Equal(t, "only the last words", w.ask("pm", "WRITE Let me see.", use("personas"), "SAY only the last words"))

		asking := w.send("pm", "RUN touch approved")
		w.awaitState("pm", persona.StatusBlocked)
		behind := w.send("pm", "y", "SAY behind the dialog")
		w.awaitQueued(1)
		assert.Equal(t, "queued", w.message(behind).State)
		w.ok("interrupt", "pm")
		assert.Equal(t, "interrupted", w.awaitEnd(asking).State)
		assert.Equal(t, "behind the dialog", w.awaitEnd(behind).Reply)
		assert.NoFileExists(t, filepath.Join(w.Project, "approved"))

		failed := w.awaitEnd(w.send("pm", use("personas"), "FAIL 400"))
		assert.Equal(t, "failed", failed.State)
		assert.Contains(t, failed.Reason, "scripted failure")

		before := w.status("pm")
		for _, round := range []string{"first", "second"} {
			cutOff := w.send("pm", "AWAIT "+round, "SAY after the "+round+" kill")
			w.awaitTurn("AWAIT " + round)
			w.kill(w.status("pm").PID)
			w.await("it is tried again", func() bool { return len(w.turns("AWAIT "+round)) == 2 })
			w.open(round)
			assert.Equal(t, "after the "+round+" kill", w.awaitEnd(cutOff).Reply)
			retry := w.turns("AWAIT " + round)[1]
			assert.Contains(t, retry.Turn().Prompt, "retry: ")
			assert.Contains(t, retry.Text(), "SAY only the last words")
		}
		after := w.awaitState("pm", persona.StatusIdle) // the init prompt comes after the message
		assert.Equal(t, before.Conversation, after.Conversation)
		assert.Positive(t, after.Usage.Tokens)

		w.leaveDraft("pm", "half a 생각")
		waiting := w.send("pm", "SAY past the draft")
		w.await("the draft has been put aside, or is warned of", func() bool {
			return w.message(waiting).State == "answered" || warningOf(w.status("pm"), "draft") != ""
		})
		w.awaitScreen("pm", "half a 생각")
		assert.Empty(t, w.turns("half a"))
		w.keys("pm", "Enter")
		assert.Equal(t, "half a 생각", w.awaitTurn("half a").Turn().Prompt)
		assert.Equal(t, "past the draft", w.awaitEnd(waiting).Reply)
	})
}

func TestAnAnswerReachesTheChatThroughAllThreeAgents(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"), w.personaOf("codex", "cto"), w.personaOf("gemini", "scout"))
	settings := filepath.Join(w.User, ".codex", "config.toml")
	w.ok("up")
	slack.awaitConnected("pm", "cto")
	thread := slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "!pm please\n" +
		use("delegate", "persona", "cto", "task", "Pick one", "context", "None.\n"+use("ask", "persona", "scout", "text", "SAY found by the scout")) + "\nSAY NO_RESPONSE"})
	answer := slack.awaitPost("found by the scout")
	assert.Equal(t, "cto", answer.Bot)
	assert.Equal(t, thread, answer.Thread)
	toScout := w.turns("from cto (persona)")[0]
	assert.Contains(t, toScout.System.String()+toScout.Text(), `You are the persona "scout"`)

	slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Thread: thread, Text: "now\nRUN touch approved\nSAY made it"})
	slack.awaitButtons("touch approved")
	w.ok("approve", w.awaitRequest().ID)
	slack.awaitPost("made it")
	assert.FileExists(t, filepath.Join(w.Project, "approved"))
	assert.NotRegexp(t, "hooks|pantheon\\b|trust", w.read(settings))

	for _, name := range []string{"cto", "scout"} {
		w.ok("jobs", "add", name, "SAY the job of "+name, "--in", "1s")
		w.awaitTurn("SAY the job of " + name)
	}
}

func TestAPassingFaultOfAnyAgentIsWaitedOut(t *testing.T) {
	w := newWorld(t)
	w.configure(w.personaOf("codex", "cto"), w.personaOf("gemini", "scout"))
	w.ok("up")
	for _, name := range []string{"cto", "scout"} {
		w.when("for "+name, func(scripted.Turn) scripted.Reply { return scripted.Reply{Status: 401, Text: "who are you"} })
		id := w.send(name, "work for "+name)
		assert.Contains(t, w.awaitWarning(name, "login"), "who are you")
		w.when("for "+name, say("done"))
		w.ok("up", name)
		assert.Equal(t, "done", w.awaitEnd(id).Reply)
	}
}

func TestAPersonaChangesItsAgentWhileItRuns(t *testing.T) {
	w := start(t, "pm")
	w.configure(w.personaOf("codex", "pm"))
	w.awaitScreen("pm", "OpenAI Codex")
	assert.Equal(t, "from the other", w.ask("pm", "SAY from the other"))
}
