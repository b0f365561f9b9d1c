package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

// stubbornChild leaves the agent's process tree and ignores SIGTERM and SIGHUP.
const stubbornChild = `(set -m; (trap '' TERM HUP; exec -a stubborn-child sleep 600) </dev/null >/dev/null 2>&1 &)`

func TestKillingALayerBringsThePersonaBack(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", w.wrapper("agent", stubbornChild)))
	w.ok("up")
	w.remembered("pm", "the code word is heron")
	conversation := w.status("pm").Conversation

	for n, victim := range []func() int{
		func() int { return w.status("pm").PID },
		func() int { return w.tmuxPID("pm", "#{pane_pid}") },
		func() int { return w.tmuxPID("pm", "#{pid}") },
	} {
		before := w.status("pm")
		w.kill(victim())
		w.await("a new agent is idle", func() bool {
			now := w.status("pm")
			return now.State == persona.StatusIdle && now.PID != before.PID
		})
		id := w.send("pm", "SAY back")
		assert.Equal(t, "back", w.awaitEnd(id).Reply)

		request := w.turns(id)[0]
		assert.Equal(t, conversation, request.Conversation)
		assert.Contains(t, request.Text(), "the code word is heron")
		assert.Len(t, w.turns(w.initPrompt("pm")), n+2)
		assert.Equal(t, before.Restarts+1, w.status("pm").Restarts)
		for _, program := range []string{"stubborn-child", w.Claude, "pantheon runner"} {
			assert.Equal(t, 1, w.countProcesses(program), program)
		}
	}
}

func TestTwentyRestartsLeaveNothing(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", w.wrapper("agent", stubbornChild)))
	w.ok("up")
	for range 20 {
		w.ok("restart", "pm")
		require.Equal(t, 1, w.countProcesses("stubborn-child"))
	}
	second := w.run("watchdog")
	assert.Equal(t, 1, second.status)
	assert.Contains(t, second.stderr, fmt.Sprintf("another watchdog (pid %d) is already running", w.watchdogPID()))
	assert.Equal(t, "still here", w.ask("pm", "SAY still here"))
	w.ok("down")
	assert.Empty(t, w.commandLines())
}

func TestACrashMidTurnGivesOneMarkedRetry(t *testing.T) {
	w := start(t, "pm")
	var ids []string
	for n := range 5 {
		text := fmt.Sprint("SAY number ", n)
		if n == 2 {
			text = "AWAIT crash\n" + text
		}
		ids = append(ids, w.send("pm", text))
	}
	w.awaitTurn(ids[2])
	w.kill(w.status("pm").PID)
	w.open("crash")
	for n, id := range ids {
		assert.Equal(t, fmt.Sprint("number ", n), w.awaitEnd(id).Reply)
		turns := w.turns(id)
		assert.NotContains(t, turns[0].Turn().Prompt, "retry")
		if n != 2 {
			assert.Len(t, turns, 1)
		} else if assert.Len(t, turns, 2) {
			assert.Contains(t, turns[1].Turn().Prompt, retryMark)
		}
	}
}

func TestDeletedSocketsComeBack(t *testing.T) {
	w := start(t, "pm")
	pid := w.status("pm").PID
	require.NoError(t, os.Remove(w.Home.TmuxSocket()))
	require.NoError(t, os.Remove(w.Home.ControlSocket()))
	w.await("the watchdog answers again", func() bool { return w.watchdogPID() != 0 })
	assert.Equal(t, "reachable", w.ask("pm", "SAY reachable"))
	assert.Equal(t, pid, w.status("pm").PID)
}

func TestAMessageThatAlwaysCrashesTheAgentIsSetAside(t *testing.T) {
	w := start(t, "pm")
	conversation := w.status("pm").Conversation
	poison := w.send("pm", "AWAIT never")
	next := w.send("pm", "SAY life goes on")
	for n := range 3 {
		w.await("the message has started again", func() bool { return len(w.turns(poison)) > n })
		w.kill(w.status("pm").PID)
	}
	assert.Contains(t, w.awaitEnd(poison).Reason, "ended 3 times")
	assert.Equal(t, "life goes on", w.awaitEnd(next).Reply)
	assert.Len(t, w.turns(poison), 3)
	assert.Equal(t, conversation, w.status("pm").Conversation)
}

func TestAConversationIsGivenUpOnlyWhenItAloneFails(t *testing.T) {
	w := newWorld(t)
	launches := filepath.Join(w.User, "launches")
	command := w.wrapper("agent", `echo "$1" >> ~/launches; [ "$1" = --resume ] && [ -e ~/poisoned ] && exit 0`)
	w.configure(w.persona("pm", command))
	w.ok("up")
	w.remembered("pm", "keep this")
	conversation := w.status("pm").Conversation

	w.configure(w.persona("pm", command, `args = ["--no-such-flag"]`))
	w.await("a fresh start has failed too", func() bool { return strings.Count(w.read(launches), "\n") >= 5 })
	assert.Contains(t, w.awaitWarning("pm", "agent_exits"), "--no-such-flag")
	w.configure(w.persona("pm", command))
	assert.Equal(t, conversation, w.awaitTurn(w.send("pm", "hello")).Conversation)

	w.write(launches, "")
	w.write(filepath.Join(w.User, "poisoned"), "")
	w.ok("restart", "pm")
	assert.Equal(t, "--resume\n--resume\n--plugin-dir\n", w.read(launches))
	assert.Contains(t, warningOf(w.status("pm"), "conversation_lost"), conversation)
	assert.NotEqual(t, conversation, w.awaitTurn(w.send("pm", "hello again")).Conversation)
}

func TestTheHarnessAppliesAgainBeforeTheNextMessage(t *testing.T) {
	w := start(t, "pm")
	w.when(w.initPrompt("pm"), say("a greeting for nobody"))
	pid := w.status("pm").PID
	first := w.status("pm").Conversation
	w.remembered("pm", "some history")
	for _, change := range []func(){
		func() { w.typeLine("pm", "/compact") },
		func() { w.typeLine("pm", "/clear") },
		func() { w.typeLine("pm", "/resume "+first) },
		func() { w.write(filepath.Join(w.Project, "pm.md"), "You are pm, and brief.\n") },
	} {
		inits := func() []scripted.Request { return w.turns(w.initPrompt("pm") + ".\n[end") }
		before := len(inits())
		change()
		w.await("the init prompt has come again", func() bool { return len(inits()) > before })
		id := w.send("pm", "SAY as before")
		assert.Equal(t, "as before", w.awaitEnd(id).Reply)
		assert.Contains(t, w.turns(id)[0].Text(), "a greeting for nobody")
		assert.Contains(t, w.turns(id)[0].System.String(), `You are the persona "pm"`)
	}
	assert.Equal(t, pid, w.status("pm").PID)
	assert.NotContains(t, w.ok("messages", "--json"), "a greeting for nobody")
}

func TestAStalledAgentGetsAMessageOnce(t *testing.T) {
	w := start(t, "pm")
	agent := proc.Identify(w.status("pm").PID)
	agent.Signal(syscall.SIGSTOP)
	id := w.send("pm", "SAY thawed")
	w.awaitWarning("pm", "not_responding")
	agent.Signal(syscall.SIGCONT)
	assert.Equal(t, "thawed", w.awaitEnd(id).Reply)
	assert.Len(t, w.message(id).Steps, 4, "queued, handed over, started and answered")
}

func TestNothingIsDeliveredWhileHooksCannotRun(t *testing.T) {
	w := start(t, "pm")
	require.NoError(t, os.Remove(w.Home.Binary()))
	w.awaitWarning("pm", "no_hooks")
	id := w.send("pm", "SAY confirmed")
	require.NoError(t, os.Symlink(w.Pantheon, w.Home.Binary()))
	assert.Equal(t, "confirmed", w.awaitEnd(id).Reply)
	assert.Len(t, w.turns(id), 1)
}

func TestAFrozenWatchdogHangsNoCommand(t *testing.T) {
	w := start(t, "pm")
	agent := proc.Identify(w.status("pm").PID)
	watchdog := proc.Identify(w.watchdogPID())
	watchdog.Signal(syscall.SIGSTOP)
	assert.Contains(t, w.run("up", "--timeout", "1s").stderr, "the watchdog does not answer")
	assert.Contains(t, w.run("send", "pm", "hello", "--timeout", "1s").stderr, "may still be queued")
	w.ok("down")
	assert.False(t, agent.Alive())
	assert.False(t, watchdog.Alive())
}

func TestALockedDatabaseIsNamedAndNeedsNoRestart(t *testing.T) {
	w := start(t, "pm")
	watchdog := w.watchdogPID()
	db := w.openDatabase()
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)

	// Each of these writes holds the watchdog's one connection for 5 s, so the last sender waits past its own limit.
	var senders sync.WaitGroup
	complaints := make([]string, 4)
	for i := range complaints {
		senders.Go(func() { complaints[i] = w.run("send", "pm", "SAY late", "--timeout", "1s").stderr })
	}
	senders.Wait()
	for _, complaint := range complaints {
		assert.Contains(t, complaint, "another program")
		assert.NotContains(t, complaint, "--restart")
	}
	assert.Contains(t, strings.Join(complaints, ""), "goes on by itself")

	require.NoError(t, lock.Rollback())
	assert.Equal(t, "unlocked", w.ask("pm", "SAY unlocked"))
	assert.Equal(t, watchdog, w.watchdogPID())
}
