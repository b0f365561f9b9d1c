package persona_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// endTurnWhileExiting has an agent that `down` is ending report the end of a message's turn, and returns the message's outcome.
func endTurnWhileExiting(t *testing.T, ending agent.Event) message.Outcome {
	t.Helper()
	f := ready(t)
	m := f.send(message.Owner)
	f.runUntil(func() bool { return m.state == message.Started })
	f.apply(persona.Halting{Reason: persona.ReasonDown})
	ending.Kind = agent.Ended
	ending.Launch = f.agent.launch
	ending.Turn = f.agent.turn
	for _, effect := range f.state.Apply(f.now, persona.HookFired{Event: ending}) {
		if finished, isEnd := effect.(persona.Finished); isEnd {
			return finished.Outcome
		}
	}
	require.FailNow(t, "the message has not ended")
	return message.Outcome{}
}

func TestATurnThatAnExitingAgentAbortsIsNotBlamedOnEscape(t *testing.T) {
	outcome := endTurnWhileExiting(t, agent.Event{})
	assert.Equal(t, message.Interrupted, outcome.State)
	assert.Equal(t, persona.ReasonDown, outcome.Reason)
}

func TestATurnThatAnExitingAgentFinishesIsAnswered(t *testing.T) {
	outcome := endTurnWhileExiting(t, agent.Event{ModelEnded: true, Written: message.Final("just in time")})
	assert.Equal(t, message.Answered, outcome.State)
	assert.Equal(t, "just in time", outcome.Reply)
}

func TestAPromptWhoseHookEndsWithItsAgentIsRepeatedAsARetry(t *testing.T) {
	f := ready(t)
	m := f.send(message.Owner)
	f.quietRound()
	f.quietRound()
	require.Equal(t, persona.Entered, f.state.Delivery.Phase)
	f.agent.spool = nil
	f.crash()
	f.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.True(t, m.queued.Retry)
}
