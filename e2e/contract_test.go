package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

// inBothWays runs a part of the contract that the mod and the keys must both keep.
// The persona pm must end the test on the way that it was configured for.
func inBothWays(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	t.Parallel()
	for _, way := range []agent.Way{agent.ByMod, agent.ByKeys} {
		t.Run(string(way), func(t *testing.T) {
			w := newWorld(t)
			w.way = way
			test(t, w)
			assert.Equal(t, way, w.status("pm").Delivery)
		})
	}
}

func TestAwkwardMessagesArriveExactlyOnceByKeys(t *testing.T) {
	awkwardMessages(t, newKeysWorld(t), "claude")
}

func TestAnOpenDialogIsNeverAnswered(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		marker := filepath.Join(w.Root, "approved")
		asking := w.send("pm", "RUN touch "+marker)
		assert.Contains(t, w.awaitWarning("pm", "approval"), "pantheon attach pm")
		w.awaitHold("pm", persona.HoldDialog)
		var waiting []string
		for _, text := range []string{"1", "yes", "2"} {
			waiting = append(waiting, w.send("pm", text))
		}
		assert.Equal(t, 3, w.awaitState("pm", persona.StatusBlocked).Queued)

		w.keys("pm", "Escape")
		assert.Equal(t, "interrupted", w.awaitEnd(asking).State)
		for _, id := range waiting {
			assert.Equal(t, "answered", w.awaitEnd(id).State)
			assert.Len(t, w.turns(id), 1)
		}
		assert.NoFileExists(t, marker)

		asking = w.send("pm", "RUN touch "+marker, "SAY done")
		w.awaitScreen("pm", "Do you want to proceed?")
		w.await("a person's own yes is taken", func() bool {
			w.keys("pm", "Enter")
			return exists(marker)
		})
		assert.Equal(t, "done", w.awaitEnd(asking).Reply)
	})
}

func TestAnOpeningDialogIsNeverAnswered(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		// With channels the hook leaves a subagent's request to a dialog.
		w.configure(w.persona("pm", `channels = ["plugin:telegram@claude-plugins-official"]`))
		w.ok("up")
		marker := filepath.Join(w.Root, "approved")
		for round := range 10 {
			gate := fmt.Sprint("race", round)
			w.ask("pm", subagent("AWAIT "+gate, "RUN touch "+marker), "SAY started")
			w.awaitTurn("AWAIT " + gate + "\nRUN")

			// The offsets sweep the dialog's opening across the paste and the Enter.
			offset := time.Duration(round-5) * 15 * time.Millisecond
			time.AfterFunc(max(offset, 0), func() { w.open(gate) })
			time.Sleep(max(-offset, 0))
			id := w.send("pm", "SAY through "+gate)

			w.awaitScreen("pm", "Do you want to proceed?")
			require.NoFileExists(t, marker)
			w.keys("pm", "Escape")
			assert.Equal(t, "through "+gate, w.awaitEnd(id).Reply)
			assert.Len(t, w.turns("through "+gate), 1)
			w.awaitState("pm", persona.StatusIdle)
		}
		assert.NoFileExists(t, marker)
	})
}

func TestADraftIsNeitherSentNorLost(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		w.leaveDraft("pm", "half a thought 반쯤")
		var ids []string
		for n := range 5 {
			ids = append(ids, w.send("pm", fmt.Sprint("SAY number ", n)))
		}
		for n, id := range ids {
			assert.Equal(t, fmt.Sprint("number ", n), w.awaitEnd(id).Reply)
			assert.Len(t, w.turns(id), 1)
		}
		w.awaitScreen("pm", "❯\u00a0half a thought 반쯤")
		assert.Empty(t, w.turns("half a thought"))
	})
}

func TestEscapeEndsTheMessageAndTheNextGoesThrough(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		// A short prompt returns to the box as text, and a long one as a count of lines.
		for n, text := range []string{"AWAIT never", "AWAIT never\nmore\nlines"} {
			waiter := w.later("send", "pm", text, "--wait")
			w.await("the turn runs", func() bool { return len(w.turns("AWAIT never")) > n })
			next := w.send("pm", "SAY next")
			w.keys("pm", "Escape")
			stopped := <-waiter
			assert.Equal(t, 1, stopped.status)
			assert.Contains(t, stopped.stderr, "interrupted")
			assert.Equal(t, "next", w.awaitEnd(next).Reply)
			assert.NotContains(t, w.turns(next)[0].Turn().Prompt, "AWAIT")
		}

		id := w.send("pm", "AWAIT again")
		w.awaitTurn(id)
		w.ok("interrupt", "pm")
		assert.Contains(t, w.message(id).Reason, "pantheon interrupt")
		assert.Equal(t, "after", w.ask("pm", "SAY after"))

		// The history brings an ended message back, and the hook refuses it.
		w.keys("pm", "Up")
		w.awaitScreen("pm", "❯\u00a0[pantheon")
		w.keys("pm", "Enter")
		w.awaitScreen("pm", "has already run or ended")
		assert.Equal(t, "last", w.ask("pm", "SAY last"))
		assert.Len(t, w.turns("SAY after"), 1)
	})
}

func TestEveryTurnEndsInAnAnswerOrAReason(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		failed := w.run("send", "pm", "FAIL 400", "--wait")
		assert.Equal(t, 1, failed.status)
		assert.Empty(t, failed.stdout)
		assert.Contains(t, failed.stderr, "scripted failure")

		silent := w.run("send", "pm", "SAY NO_RESPONSE", "--wait")
		assert.Equal(t, result{stderr: "the persona chose not to reply (NO_RESPONSE).\n"}, silent)

		late := w.run("send", "pm", "AWAIT slow\nSAY in the end", "--timeout", "100ms", "--json")
		assert.Equal(t, 1, late.status)
		assert.Contains(t, late.stderr, "no answer within 100ms")
		w.open("slow")
		assert.Equal(t, "in the end", w.awaitEnd(string(decode[control.Receipt](w, late.stdout).ID)).Reply)
	})
}

func TestAnAnswerOutlivesAMoveOfTheProgram(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		running := w.send("pm", "AWAIT moved", "SAY still here")
		w.awaitTurn(running)
		require.NoError(t, os.Remove(w.Home.Binary()))
		require.NoError(t, os.Symlink(filepath.Join(w.Root, "moved away", "pantheon"), w.Home.Binary()))
		w.open("moved")
		assert.Equal(t, "still here", w.awaitEnd(running).Reply)
		w.awaitWarning("pm", "no_hooks")
	})
}

func TestAStopHookOfTheUsersCanContinueTheTurn(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		hook := w.write(filepath.Join(w.Root, "stop.sh"), "#!/bin/sh\ngrep -q '\"draft answer\"' && echo '{\"decision\":\"block\",\"reason\":\"polish it\"}'\nexit 0\n")
		w.usersSettings(fmt.Sprintf(`{"hooks":{"Stop":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook))
		w.configure(w.persona("pm"))
		w.ok("up")
		w.whenAdded("polish it", scripted.Reply{Text: "final answer"})
		assert.Equal(t, "draft answer\n\nfinal answer", w.ask("pm", "SAY draft answer"))
	})
}

func TestAPromptTypedDuringATurnDoesNotTakeItsAnswer(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		first := w.send("pm", "AWAIT first", "SAY one")
		w.awaitTurn("SAY one")
		w.typeLine("pm", "SAY typed")
		w.awaitScreen("pm", "Queued")
		second := w.send("pm", "SAY two")
		w.open("first")
		assert.Equal(t, "one", w.awaitEnd(first).Reply)
		assert.Equal(t, "two", w.awaitEnd(second).Reply)
		assert.Len(t, w.turns("SAY typed"), 1)
		assert.Len(t, w.turns("SAY two"), 1)
		assert.Empty(t, w.message(first).FollowUps)
		assert.Contains(t, w.ok("messages", first), "another prompt was submitted")
	})
}

func TestTheWatchdogsDeathCostsNoAgentAndNoAnswer(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm", "ops")
		pids := []int{w.status("pm").PID, w.status("ops").PID}
		waiter := w.later("send", "pm", "AWAIT work\nSAY finished alone", "--wait")
		w.awaitTurn("AWAIT work")
		queued := w.send("pm", "SAY the next one")

		w.kill(w.watchdogPID())
		assert.Contains(t, warningOf(w.status("pm"), "no_watchdog"), "pantheon up")
		w.open("work")
		w.awaitScreen("pm", "● finished alone")
		w.ok("up")
		assert.Equal(t, result{stdout: "finished alone\n"}, <-waiter)
		assert.Equal(t, "the next one", w.awaitEnd(queued).Reply)
		assert.Equal(t, pids[0], w.status("pm").PID)
		assert.Equal(t, pids[1], w.status("ops").PID)
		assert.Len(t, w.turns("AWAIT work"), 1)
		assert.Len(t, w.turns(w.initPrompt("pm")), 1)

		// Killed at any step of a delivery, it neither loses nor repeats the message.
		for n := range 8 {
			pid := w.watchdogPID()
			id := w.send("ops", fmt.Sprint("SAY step ", n))
			time.Sleep(time.Duration(n) * 15 * time.Millisecond)
			w.kill(pid)
			w.ok("up")
			assert.Equal(t, fmt.Sprint("step ", n), w.awaitEnd(id).Reply)
			assert.Len(t, w.turns(id), 1)
		}

		// The runner needs no watchdog to bring its agent back.
		w.kill(w.watchdogPID())
		w.kill(pids[0])
		w.await("the runner has started a new agent", func() bool { return w.status("pm").PID != 0 })
		revived := w.status("pm").PID
		w.ok("up")
		assert.Equal(t, "adopted", w.ask("pm", "SAY adopted"))
		assert.Equal(t, revived, w.status("pm").PID)

		running := w.send("pm", "AWAIT never")
		w.awaitTurn(running)
		w.kill(w.watchdogPID())
		w.ok("down")
		assert.Empty(t, w.commandLines())
		assert.Equal(t, "interrupted", w.message(running).State)
	})
}

// Whatever is killed, and whenever, the message is answered. It runs again only with the mark of a retry.
func TestKillingAnyLayerAtAnyStepLosesNothing(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		layers := map[string]func() int{
			"agent":  func() int { return w.status("pm").PID },
			"runner": func() int { return w.tmuxPID("pm", "#{pane_pid}") },
			"tmux":   func() int { return w.tmuxPID("pm", "#{pid}") },
		}
		// The delays aim at the hand-over, the receipt and the model's request. The watchdog's death has its own test.
		for layer, findPID := range layers {
			for _, delay := range []time.Duration{0, 30 * time.Millisecond, 120 * time.Millisecond} {
				w.ok("restart", "pm") // this ends the runner's pause between crashes
				pid := findPID()
				m := w.sendFor("pm", fmt.Sprint(layer, " after ", delay), "SLEEP 100ms")
				time.Sleep(delay)
				w.kill(pid)
				assert.Equal(t, m.Answer, w.awaitEnd(m.ID).Reply)
				for _, again := range w.tries(m.ID)[1:] {
					assert.Contains(t, again.Turn().Prompt, retryMark, m.Answer)
				}
				w.awaitState("pm", persona.StatusIdle)
			}
		}
	})
}

func TestAWaitingMessageGoesAheadOfTheInitPromptIfTheHarnessIsUnchanged(t *testing.T) {
	inBothWays(t, func(t *testing.T, w *world) {
		w.start("pm")
		prompts := func() (first, second string) {
			w.ok("down", "pm")
			before := len(w.Model.Requests())
			id := w.send("pm", "SAY waited")
			w.ok("up", "pm")
			w.awaitEnd(id)
			requests := w.Model.Requests()[before:]
			require.Len(t, requests, 2)
			return requests[0].Turn().Prompt, requests[1].Turn().Prompt
		}
		first, second := prompts()
		assert.Contains(t, first, "SAY waited")
		assert.Contains(t, second, w.initPrompt("pm"))

		w.ok("down", "pm")
		w.write(filepath.Join(w.Project, "pm.md"), "You are pm, and brief.\n")
		first, second = prompts()
		assert.Contains(t, first, w.initPrompt("pm"))
		assert.Contains(t, second, "SAY waited")
	})
}
