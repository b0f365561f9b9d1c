package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/proc"
	"pantheon/internal/testkit/fakechat"
)

// longCall is a tool call that lasts until endLongCall, and the key that allows it.
const (
	longCall       = "RUN bash call.sh"
	allowsLongCall = `tools.allow = ["Bash(bash call.sh)"]`
)

// beginLongCall calls send, which must send a message with longCall, and waits until the tool call runs.
func (w *world) beginLongCall(send func()) {
	w.write(filepath.Join(w.Project, "call.sh"), "echo $$ > began; until [ -e ended ]; do sleep 0.1; done; echo the-call-has-ended\n")
	send()
	w.await("the call runs", func() bool { return w.read(filepath.Join(w.Project, "began")) != "" })
}

func (w *world) endLongCall() { w.write(filepath.Join(w.Project, "ended"), "") }

func TestACorrectionReachesTheTurnAtItsNextRequest(t *testing.T) {
	onBothChats(t, func(t *testing.T, w *world, r *room) {
		r.upWith(allowsLongCall, `conversation = "per-thread"`)
		w.beginLongCall(func() { r.dm("pm", "open it on main", longCall, "SAY opened on main") })
		r.command(r.guest, "pm", "meanwhile\nSAY for the guest")
		w.awaitQueued(1)
		r.dm("pm", "wait, the dev branch", "SAY opened on dev")
		w.awaitQueued(2)
		before := len(w.Model.Requests())
		w.endLongCall()
		r.awaitPost("for the guest")

		next := w.Model.Requests()[before]
		var userWords string
		for _, entry := range next.Messages {
			if entry.Role == "user" {
				userWords += entry.Content.String()
			}
		}
		assert.Regexp(t, "(?s)open it on main.*the-call-has-ended.*wait, the dev branch", userWords)
		assert.Equal(t, 1, strings.Count(userWords, "open it on main"))
		assert.NotContains(t, userWords, "meanwhile")
		assert.Equal(t, []string{"answered", "answered", "answered"}, w.awaitStates())
		assert.Len(t, r.posts("opened on dev"), 1)
		assert.Empty(t, r.posts("opened on main"))
		assert.Empty(t, r.posts("No answer"))
	})
}

func TestFragmentsGetOneAnswerFromARequestThatHadThemAll(t *testing.T) {
	onBothChats(t, func(t *testing.T, w *world, r *room) {
		r.upWith()
		for i := range 3 {
			r.dm("pm", fmt.Sprint("fragment ", i), "AWAIT never")
			w.awaitTurn(fmt.Sprint("fragment ", i))
		}
		r.dm("pm", "fragment 3", "SAY one answer")
		r.awaitPost("one answer")
		assert.Regexp(t, "(?s)fragment 0.*fragment 1.*fragment 2.*fragment 3", w.awaitTurn("fragment 3").Text())
		assert.Equal(t, []string{"answered", "answered", "answered", "answered"}, w.awaitStates())
		assert.Len(t, r.posts("one answer"), 1)
		assert.Empty(t, r.posts("No answer"))
		assert.Contains(t, w.ok("memory", "search", "pm", "fragment"), "fragment 0")
	})
}

// The model may begin to write in the moment between the mod's decision to end a turn and the turn's end.
func TestOutputThatComesAsATurnYieldsIsNeitherPostedNorRun(t *testing.T) {
	for name, lateOutput := range map[string]scripted.Reply{"text": {Text: "too late"}, "tool call": scripted.Run("touch too-late")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r, _ := w.telegram("pm")
			r.upWith(`tools.allow = ["Bash(touch too-late)"]`)
			decided := filepath.Join(w.Root, "decided")
			w.replaceMod("pm", func(source string) string {
				const abort = "$.turn.abort({ turnId: running.turnId })"
				slowAbort := fmt.Sprintf("$.process.run(['touch', %q]).then(() => $.clock.sleep(2000)).then(() => %s)", decided, abort)
				return strings.Replace(source, abort, slowAbort, 1)
			})
			w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
				return lateOutput, !strings.Contains(request.Text(), "the second half")
			})
			r.dm("pm", "the first half", "AWAIT decision")
			w.awaitTurn("the first half")
			r.dm("pm", "the second half", "SAY one answer")
			w.await("the mod has decided to yield", func() bool { return exists(decided) })
			w.open("decision")

			r.awaitPost("one answer")
			assert.Equal(t, []string{"answered", "answered"}, w.awaitStates())
			assert.Empty(t, r.posts("too late"))
			assert.NoFileExists(t, filepath.Join(w.Project, "too-late"))
			for _, entry := range w.awaitTurn("the second half").Messages {
				if entry.Role == "assistant" {
					assert.NotContains(t, entry.Content.String(), "late", "the model must not believe that it has answered")
				}
			}
		})
	}
}

func TestACommentAndTheForwardThatFollowsItGetOneAnswer(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.upWith()
	w.when("the moon is cheese", say("It is not."))
	telegram.dm("pm", "Is this true?", "AWAIT never")
	w.awaitTurn("Is this true?")
	direct := telegram.Direct(telegram.owner, telegram.bots["pm"])
	telegram.Say(fakechat.Saying{User: telegram.owner, Channel: direct, Forward: &fakechat.Saying{User: telegram.stranger, Text: "the moon is cheese"}})
	telegram.awaitPost("It is not.")
	assert.Contains(t, w.awaitTurn("the moon is cheese").Text(), "Is this true?")
	assert.Equal(t, []string{"answered", "answered"}, w.awaitStates())
}

func TestWaitingMessagesJoinWithEveryAgentUnlessTheyAreToQueue(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		kind, key string
		turns     int
	}{
		"keys": {"claude", `delivery = "keys"`, 1}, "codex": {"codex", "", 1}, "gemini": {"gemini", "", 1}, "queue": {"claude", `while_busy = "queue"`, 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			telegram, _ := w.telegram("pm")
			telegram.storeTokens()
			w.configure(telegram.table(), w.personaOf(test.kind, "pm")+"\n"+test.key+"\n")
			w.ok("up")
			telegram.dm("pm", "AWAIT busy")
			w.awaitTurn("AWAIT busy")
			for i := range 3 {
				telegram.dm("pm", fmt.Sprint("fragment ", i))
			}
			w.awaitQueued(3)
			w.open("busy")
			assert.Equal(t, []string{"answered", "answered", "answered", "answered"}, w.awaitStates())
			assert.Len(t, w.turns("fragment"), test.turns)
			assert.Regexp(t, "(?s)fragment 0.*fragment 1.*fragment 2", w.awaitTurn("fragment 2").Text())
		})
	}
}

func TestAKillDuringAJoinLosesNoMessage(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"agent", "watchdog"} {
		for _, step := range []string{"before the turn yields", "after the turn has yielded"} {
			t.Run(victim+" "+step, func(t *testing.T) {
				w := newWorld(t)
				slack, _ := w.slack("pm")
				slack.upWith(allowsLongCall)
				w.when("the correction", say("the one answer"))
				w.beginLongCall(func() { slack.dm("pm", "the request", longCall) })
				slack.dm("pm", "the correction", "AWAIT joined")
				w.awaitQueued(1)
				if step == "after the turn has yielded" {
					w.endLongCall()
					w.awaitTurn("the correction")
				}
				if victim == "agent" {
					w.kill(w.status("pm").PID)
				} else {
					w.kill(w.watchdogPID())
				}
				w.endLongCall()
				w.open("joined")
				w.run("up")

				slack.awaitPost("the one answer")
				assert.Equal(t, []string{"answered", "answered"}, w.awaitStates())
				assert.Len(t, slack.posts("the one answer"), 1)
				assert.Empty(t, slack.posts("No answer"))
			})
		}
	}
}

func TestABackgroundSubagentOutlastsAnAdditionToItsTurn(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.upWith(allowsLongCall)
	w.when("<task-notification>", func(turn scripted.Turn) scripted.Reply {
		return scripted.Reply{Text: fmt.Sprint("the helper has found it: ", strings.Contains(turn.Prompt, "found in the attic"))}
	})
	const helper = `TOOL Agent {"description":"search","prompt":"look\nAWAIT helper\nSAY found in the attic","run_in_background":true}`
	w.beginLongCall(func() { telegram.dm("pm", helper, longCall) })
	telegram.dm("pm", "SAY noted")
	w.awaitQueued(1)
	w.endLongCall()
	telegram.awaitPost("noted")
	w.open("helper")
	assert.Contains(t, telegram.awaitPost("the helper has found it").Text, "true")
}

func TestCancelEndsWaitingMessagesAndTellsEachSenderOnce(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.upWith()
	running := w.send("pm", "AWAIT busy")
	w.awaitTurn("AWAIT busy")
	unwanted := w.send("pm", "never run")
	w.ok("cancel", unwanted)
	assert.Equal(t, "cancelled", w.message(unwanted).State)
	assert.Contains(t, w.run("cancel", running).stderr, "had started or ended already")
	assert.Contains(t, w.run("cancel", "nonsense").stderr, `there is no message "nonsense"`)

	for range 5 {
		telegram.dm("pm", "never run")
	}
	w.awaitQueued(5)
	require.Len(t, decode[control.Cancelled](w, w.json("cancel --all pm")).IDs, 5)
	w.open("busy")
	telegram.dm("pm", "SAY afterwards")
	telegram.awaitPost("afterwards")
	assert.Len(t, telegram.posts("cancelled it while it waited"), 1)
	assert.Empty(t, w.turns("never run"))
}

func TestStopEndsTheRunningCommandAndWhatWasAboutToJoin(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.upWith(allowsLongCall)
	w.beginLongCall(func() { telegram.dm("pm", longCall) })
	pid, err := strconv.Atoi(strings.TrimSpace(w.read(filepath.Join(w.Project, "began"))))
	require.NoError(t, err)
	call := proc.Identify(pid)
	telegram.dm("pm", "no, the dev branch")
	w.awaitQueued(1)

	telegram.command(telegram.owner, "pm", "!stop")
	telegram.awaitPost("together with what was being added")
	w.await("the command has ended", func() bool { return !call.Alive() })
	telegram.dm("pm", "SAY afterwards")
	telegram.awaitPost("afterwards")
	assert.Equal(t, []string{"interrupted", "cancelled", "answered"}, w.awaitStates())
	assert.Empty(t, w.turns("the dev branch"))
}
