package supervisor_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/warning"
)

// startTurn returns a message whose turn goes on until the test ends it.
func (f *fixture) startTurn(name string) message.ID {
	pane := f.panes[name]
	pane.change(func() { pane.slow = true })
	id := f.send(name, "take your time")
	require.Equal(f.t, message.Started, f.message(id).State)
	pane.change(func() { pane.slow = false })
	return id
}

func (f *fixture) timesPrompted(name, text string) (count int) {
	pane := f.panes[name]
	pane.change(func() { count = strings.Count(strings.Join(pane.prompts, "\n"), text) })
	return count
}

func TestAMessageFollowsTheHarnessAndIsAnswered(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		assert.Equal(t, persona.StatusIdle, f.status("pm").State)
		assert.Equal(t, 1, f.timesPrompted("pm", "harness.md"))
		answered := f.message(f.send("pm", "안녕하세요"))
		assert.Equal(t, message.Answered, answered.State)
		assert.Equal(t, "the answer", answered.Reply)
		assert.Zero(t, f.timesPrompted("cto", "안녕하세요"))
	})
}

func TestALoopThatHasLongBeenIdleWakesAtOnce(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		time.Sleep(10 * time.Minute)
		f.queue("pm", "wake up")
		time.Sleep(time.Second)
		assert.Equal(t, 1, f.timesPrompted("pm", "wake up"))
	})
}

func TestANewSupervisorAdoptsARunningTurn(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		id := f.startTurn("pm")
		f.stop()
		pane := f.panes["pm"]
		pane.change(func() { require.NoError(t, pane.endTurn()) })
		f.start(f.Options)
		f.settle()
		assert.Equal(t, message.Answered, f.message(id).State)
		assert.Equal(t, 1, f.timesPrompted("pm", "take your time"))
	})
}

func TestACrashRepeatsTheMessageAndARestartDoesNot(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		crashed := f.startTurn("pm")
		f.panes["pm"].StopRunner()
		f.settle()
		assert.Equal(t, message.Answered, f.message(crashed).State)
		assert.Equal(t, 2, f.timesPrompted("pm", "take your time"))

		restarted := f.startTurn("cto")
		require.NoError(t, f.command("cto", control.Restart))
		f.settle()
		assert.Equal(t, message.Interrupted, f.message(restarted).State)
		assert.Equal(t, 1, f.timesPrompted("cto", "take your time"))
	})
}

func TestABadEditLeavesTheLastConfigurationInForce(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		require.NoError(t, os.WriteFile(f.Home.Config(), []byte("[personas"), 0o600))
		require.Error(t, f.Reload())
		assert.True(t, f.status("pm").Warnings.Has(warning.Config))
		assert.Equal(t, message.Answered, f.message(f.send("pm", "still there?")).State)
	})
}

func TestAMistypedNameKeepsItsQueueForAWhile(t *testing.T) {
	for absence, want := range map[time.Duration]message.State{9 * time.Minute: message.Answered, 11 * time.Minute: message.Cancelled} {
		withSupervisor(t, func(t *testing.T, f *fixture) {
			f.startTurn("pm")
			id := f.send("pm", "next")
			good, err := os.ReadFile(f.Home.Config())
			require.NoError(t, err)
			mistyped := strings.Replace(string(good), "personas.pm", "personas.mp", 1)
			f.panes["mp"] = &fakePane{folder: f.Home.Persona("mp")}
			require.NoError(t, os.WriteFile(f.Home.Config(), []byte(mistyped), 0o600))
			require.NoError(t, f.Reload())
			f.settle()
			f.panes["pm"].change(func() { require.NoError(t, f.panes["pm"].endTurn()) })
			time.Sleep(absence)
			assert.False(t, f.panes["pm"].isRunning())

			require.NoError(t, os.WriteFile(f.Home.Config(), good, 0o600))
			require.NoError(t, f.Reload())
			f.settle()
			assert.Equal(t, want, f.message(id).State, absence)
		})
	}
}

func TestAPanicInALoopIsReportedAndTriedLessAndLessOften(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		pane := f.panes["pm"]
		pane.change(func() { pane.buggy = true })
		id := f.send("pm", "are you there?")
		time.Sleep(time.Hour)
		assert.True(t, f.status("pm").Warnings.Has(warning.Watchdog))
		assert.Equal(t, message.Answered, f.message(f.send("cto", "and you?")).State)
		pane.change(func() { assert.Less(t, pane.panics, 15) })

		pane.change(func() { pane.buggy = false })
		require.NoError(t, f.command("pm", control.Restart))
		f.settle()
		assert.Equal(t, message.Answered, f.message(id).State)
		assert.Empty(t, f.status("pm").Warnings)
	})
}

func TestAModelInArgsIsRefusedAndFailsNoLoop(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		settings, err := os.ReadFile(f.Home.Config())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(f.Home.Config(), append(settings, "args = ['--model', 'haiku']\n"...), 0o600))
		require.NoError(t, f.Reload())
		_, err = f.Model(t.Context(), "cto")
		assert.True(t, control.IsUsageError(err), err)
	})
}

func TestAFailingLoopAnswersEveryRequestWithTheCause(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		repair := f.breakSpool("pm")
		assert.True(t, f.status("pm").Warnings.Has(warning.Watchdog))
		began := time.Now()
		for _, verb := range []control.Verb{control.Interrupt, control.Restart, control.Up, control.Compact, control.Heartbeat} {
			require.ErrorContains(t, f.command("pm", verb), "not a directory", verb)
		}
		_, err := f.Jobs(t.Context(), "pm")
		require.ErrorContains(t, err, "not a directory")
		assert.Zero(t, time.Since(began))

		repair()
		assert.Empty(t, f.status("pm").Warnings)
		assert.Equal(t, message.Answered, f.message(f.send("pm", "better now?")).State)
	})
}

func TestAStuckLoopHoldsUpNoOtherPersonasApproval(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		f.startTurn("cto")
		pm, cto := f.panes["pm"], f.panes["cto"]
		pm.change(func() { pm.frozen = make(chan struct{}) })
		cto.change(func() {
			hook := agent.Process(proc.Identify(os.Getpid()))
			require.NoError(t, cto.hook(agent.Event{Kind: agent.Asking, Turn: cto.turn, Hook: hook, Request: &approval.Request{ID: "r1", Tool: "Bash"}}))
		})
		time.Sleep(2 * time.Minute)
		require.ErrorContains(t, f.command("pm", control.Restart), "has been stuck for 30s")

		began := time.Now()
		_, err := f.Decide(t.Context(), "owner", approval.Reply{Request: "r1", Verdict: approval.Allow})
		require.NoError(t, err)
		_, err = f.Decide(t.Context(), "owner", approval.Reply{Request: "r1", Verdict: approval.Deny})
		require.ErrorContains(t, err, `no request "r1" is open`)
		assert.Zero(t, time.Since(began))
		decisions, err := cto.folder.Approvals().Read()
		require.NoError(t, err)
		assert.Equal(t, approval.Allow, decisions.Decisions["r1"].Verdict)
	})
}

func TestDownEndsTheProcessesOfAFailingLoopAndIsRecordedLater(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		id := f.startTurn("pm")
		repair := f.breakSpool("pm")
		require.ErrorContains(t, f.command("pm", control.Down), "pm's processes have ended")
		assert.False(t, f.panes["pm"].isRunning())

		repair()
		assert.False(t, f.panes["pm"].isRunning())
		assert.Equal(t, persona.StatusStopped, f.status("pm").State)
		assert.Equal(t, message.Interrupted, f.message(id).State, "a stop on purpose is no crash, so the message is not sent again")

		require.NoError(t, f.command("pm", control.Up))
		f.settle()
		assert.Equal(t, persona.StatusIdle, f.status("pm").State)
	})
}

func TestShutdownEndsTheProcessesOfAStuckLoopToo(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		pm := f.panes["pm"]
		pm.change(func() { pm.frozen = make(chan struct{}) })
		time.Sleep(2 * time.Minute)
		require.ErrorContains(t, f.Shutdown(), "pm has been stuck")
		assert.False(t, pm.isRunning())
		assert.False(t, f.panes["cto"].isRunning())
	})
}

func TestALoopThatWasStuckDoesNotUndoDown(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		id := f.startTurn("pm")
		pm := f.panes["pm"]
		frozen := make(chan struct{})
		pm.change(func() { pm.frozen = frozen })
		f.settle()
		require.ErrorContains(t, f.command("pm", control.Down), "pm's processes have ended")

		close(frozen)
		f.settle()
		assert.Equal(t, message.Interrupted, f.message(id).State)
		assert.Equal(t, persona.StatusStopped, f.status("pm").State)
		pm.change(func() { assert.Equal(t, 1, pm.launches) })
	})
}
