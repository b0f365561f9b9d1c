package supervisor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/home"
	"pantheon/internal/message"
)

func TestOnlyAnAbortBeforeTheAgentsExitIsTakenForEscape(t *testing.T) {
	beginsToEnd := func(run *home.Run) { run.EndingAt = time.Now() }
	isKilled := func(run *home.Run) { run.Runner.PID = 0 }
	for name, test := range map[string]struct {
		runner func(*home.Run)
		// abortAge is how long before the change of the runner the turn was aborted.
		abortAge time.Duration
		want     message.State
		prompts  int
	}{
		"after the runner began to end the agent":  {beginsToEnd, 0, message.Answered, 2},
		"before the runner began to end the agent": {beginsToEnd, time.Millisecond, message.Interrupted, 1},
		"as the runner was killed":                 {isKilled, 0, message.Answered, 2},
		"long before the runner was killed":        {isKilled, time.Minute, message.Interrupted, 1},
	} {
		t.Run(name, func(t *testing.T) {
			withSupervisor(t, func(t *testing.T, f *fixture) {
				id := f.startTurn("pm")
				pane := f.panes["pm"]
				// The loop is held in a capture, so that it finds the runner's change and the abort together.
				frozen := make(chan struct{})
				pane.change(func() { pane.frozen = frozen })
				time.Sleep(3 * time.Second)
				run, err := pane.folder.Run().Read()
				require.NoError(t, err)
				test.runner(&run)
				require.NoError(t, pane.folder.Run().Write(run))
				pane.change(func() {
					err = pane.hook(agent.Event{Kind: agent.Ended, Turn: pane.turn, At: time.Now().Add(-test.abortAge)})
					pane.turn = ""
				})
				require.NoError(t, err)
				close(frozen)
				if run.Runner.Alive() {
					f.settle()
					pane.StopRunner()
				}

				f.settle()
				assert.Equal(t, test.want, f.message(id).State)
				assert.Equal(t, test.prompts, f.timesPrompted("pm", "take your time"))
			})
		})
	}
}

// A request's hook ends when a person answers at the pane, but also when the runner ends the agent.
func TestAHookThatEndsWithItsAgentIsNotTakenForAnAnswerAtThePane(t *testing.T) {
	for name, test := range map[string]struct {
		runnerEndsAgent bool
		openRequests    int
	}{
		"the agent goes on":         {false, 0},
		"the runner ends the agent": {true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			withSupervisor(t, func(t *testing.T, f *fixture) {
				f.startTurn("pm")
				pane := f.panes["pm"]
				run, err := pane.folder.Run().Read()
				require.NoError(t, err)
				if test.runnerEndsAgent {
					run.EndingAt = time.Now()
					require.NoError(t, pane.folder.Run().Write(run))
					f.settle()
				}
				endedHook := agent.Process{PID: run.Agent.PID, Start: "another process's start"}
				request := &approval.Request{ID: "r1", Tool: "Bash"}
				pane.change(func() {
					err = pane.hook(agent.Event{Kind: agent.Asking, Turn: pane.turn, Hook: endedHook, Request: request})
				})
				require.NoError(t, err)

				f.settle()
				assert.Len(t, f.Approvals().Requests, test.openRequests)
			})
		})
	}
}
