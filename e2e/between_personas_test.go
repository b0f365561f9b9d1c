package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

func TestOnePersonaAsksAnother(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", `permission_mode = "manual"`), w.persona("pm-2", `description = "Keeps the servers up"`))
	w.ok("up")

	assert.Equal(t, "all green", w.ask("pm", "RUN pantheon send pm-2 'SAY all green' --wait"))
	asked := w.turns("from pm (persona)")
	require.Len(t, asked, 1)
	assert.Contains(t, asked[0].System.String(), `You are the persona "pm-2"`)
	assert.Contains(t, w.turns("RUN pantheon")[0].System.String(), "pm-2: Keeps the servers up")

	// Without a waiter the answer comes as a message, and that turn answers the person.
	w.when("later news\n[end", say("pm-2 told me the news"))
	w.when("from pm (persona)", say("later news"))
	for _, flags := range []string{"", " --timeout 1ms"} {
		id := w.send("pm", "RUN pantheon send pm-2 'any news?'"+flags, "SAY I have asked")
		m := w.awaitFollowUp(id)
		assert.Equal(t, "I have asked", m.Reply)
		require.Len(t, m.FollowUps, 1)
		assert.Equal(t, "pm-2 told me the news", m.FollowUps[0].Reply)
	}
	assert.Len(t, w.turns("answer to your message"), 2, "the answer that a waiter took does not come again")

	assert.Contains(t, w.ask("pm", "RUN pantheon send pm-2 hello --from boss"), "a persona cannot use --from")

	// Raw keys from inside a pane reach the persona of exactly that name.
	w.write(filepath.Join(w.Project, ".claude", "settings.json"), `{"permissions":{"allow":["Bash(tmux send-keys:*)"]}}`)
	w.ok("restart", "pm-2")
	w.ask("pm-2", "RUN tmux send-keys -t pm 'SAY raw' Enter")
	w.await("pm takes the keys as a typed turn", func() bool {
		return slices.ContainsFunc(w.turns("SAY raw"), func(r scripted.Request) bool {
			return r.Turn().Prompt == "SAY raw" && strings.Contains(r.System.String(), `persona "pm" `)
		})
	})
}

func TestWaitingInACycleFailsAtOnce(t *testing.T) {
	w := start(t, "a", "b", "c")
	assert.Contains(t, w.ask("a", "RUN pantheon send a hello --wait"), "a waits for a")
	w.when("from a (persona)", relay(scripted.Run("pantheon send c onward --wait")))
	w.when("from b (persona)", relay(scripted.Run("pantheon send a onward --wait")))
	assert.Contains(t, w.ask("a", "RUN pantheon send b onward --wait"), "c waits for a waits for b waits for c")
	assert.Empty(t, w.turns("from c (persona)"))
}

func TestAChainStopsAfterEightHops(t *testing.T) {
	w := start(t, "a", "b")
	for _, from := range []string{"a", "b"} {
		w.when("from "+from+" (persona)", func(turn scripted.Turn) scripted.Reply {
			wasRefusedOnce := len(turn.Results) == 1 && strings.Contains(turn.Results[0], "not sent")
			if len(turn.Results) == 0 || wasRefusedOnce {
				return scripted.Run("pantheon send " + from + " 'your turn'")
			}
			return scripted.Reply{Text: "NO_RESPONSE"}
		})
	}
	id := w.send("a", "RUN pantheon send b 'your turn'")
	w.awaitFollowUp(id)
	w.awaitState("a", persona.StatusIdle)
	w.awaitState("b", persona.StatusIdle)
	assert.Len(t, w.turns("(persona)"), 8)
	notices := w.message(id).FollowUps
	require.Len(t, notices, 1)
	assert.Contains(t, notices[0].Reason, "limit of 8 hops")

	w.send("a", "RUN pantheon send b 'your turn'")
	w.await("a person's message has begun a new chain", func() bool { return len(w.turns("(persona)")) == 16 })
}

func TestAPersonaWritesInItsFoldersWithoutAsking(t *testing.T) {
	w := newWorld(t)
	vault := filepath.Join(w.User, "내 Vault")
	require.NoError(t, os.Mkdir(vault, 0o700))
	outside := w.write(filepath.Join(w.User, "shared (1)", "ops*.md"), "the harness from elsewhere")
	w.configure(fmt.Sprintf("[personas.ops]\nharness = %q\ndirs = ['~/내 Vault']\n", outside))
	w.ok("up")
	w.ask("ops", fmt.Sprintf(`TOOL Write {"file_path":%q,"content":"noted"}`, filepath.Join(vault, "note.md")))
	assert.Equal(t, "noted", w.read(filepath.Join(vault, "note.md")))
	assert.Contains(t, w.ask("ops", fmt.Sprintf(`TOOL Read {"file_path":%q}`, outside)), "the harness from elsewhere")
}

func TestASubagentsLateResultReachesWhoeverAsked(t *testing.T) {
	w := start(t, "pm")
	w.when("<result>found it</result>", say("the search found it"))
	asking := w.run("send", "pm", "--wait", subagent("AWAIT search", "SAY found it")+"\nSAY searching")
	assert.Equal(t, "searching\n", asking.stdout)
	assert.Contains(t, asking.stderr, "still working on this in the background")
	asker := w.messages()[0].ID

	other := w.send("pm", "SAY not held up")
	assert.Equal(t, "not held up", w.awaitEnd(other).Reply)
	w.open("search")
	assert.Equal(t, "the search found it", w.awaitFollowUp(asker).FollowUps[0].Reply)
	assert.Empty(t, w.message(other).FollowUps)

	// A result that is swallowed by someone else's turn is asked for afterwards.
	w.when("its result has not been passed on", say("here is the second result"))
	asker = w.send("pm", subagent("AWAIT second", "SAY second result"), "SAY searching")
	w.awaitEnd(asker)
	other = w.send("pm", "AWAIT other", "RUN echo hi", "SAY for the other")
	w.awaitTurn(other)
	w.open("second")
	w.await("the subagent has finished", func() bool { return !strings.Contains(w.ok("peek", "pm"), "◯ general-purpose") })
	w.open("other")
	assert.Equal(t, "for the other", w.awaitEnd(other).Reply)
	assert.Equal(t, "here is the second result", w.awaitFollowUp(asker).FollowUps[0].Reply)
}

func TestALongCallInTheBackgroundDoesNotHoldMessagesForEver(t *testing.T) {
	w := newWorld(t)
	w.usersSettings(`{"permissions":{"allow":["Bash(tail:*)"]}}`)
	w.configure(w.persona("pm"))
	w.ok("up")
	asker := w.send("pm", subagent("RUN tail -f pm.md"), "SAY started")
	w.await("the call runs", func() bool { return w.countProcesses("tail -f pm.md") > 0 })
	assert.Equal(t, "meanwhile", w.ask("pm", "SAY meanwhile"))

	w.kill(w.status("pm").PID)
	assert.Contains(t, w.awaitFollowUp(asker).FollowUps[0].Reason, "background task was cut off")
	w.await("the call is ended with its agent", func() bool { return w.countProcesses("tail -f pm.md") == 0 })
}
