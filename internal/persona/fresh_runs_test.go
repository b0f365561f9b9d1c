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

func TestACrashBeforeAFreshRunsFirstPromptKeepsTheMainConversation(t *testing.T) {
	f := newFixtureBy(t, agent.ByMod)
	f.run(5 * time.Second)
	main := f.agent.conversation
	run := f.runJob(true)
	f.quietRound()
	f.drain()
	require.NotEqual(t, main, f.agent.conversation)

	f.agent.conversation = "" // an empty conversation cannot be resumed
	f.crash()
	f.agent.conversation = "new"
	f.agent.spool[len(f.agent.spool)-1].Conversation = "new"
	f.run(time.Minute)
	assert.Equal(t, message.Answered, run.state)
	assert.Equal(t, main, f.agent.conversation)
}

func TestAFreshRunDoesNotWaitForEverForABackgroundTask(t *testing.T) {
	f := newFixtureBy(t, agent.ByMod)
	f.run(5 * time.Second)
	f.agent.hook(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Tasks: []string{"server"}})
	run := f.runJob(true)
	for range 4 * 60 / 10 {
		f.now = f.now.Add(10 * time.Second)
		f.quietRound()
	}
	require.Equal(t, message.Queued, run.state)
	require.Contains(t, f.state.Report().Holds, persona.HoldTask)

	f.now = f.now.Add(2 * time.Minute)
	f.quietRound()
	f.run(time.Second)
	assert.Contains(t, f.effects, persona.Moved{ID: run.queued.ID})
	assert.Equal(t, message.Answered, run.state)
}

func TestAPersonDoesNotWaitForEverForAFreshRunsBackgroundTask(t *testing.T) {
	f := newFixtureBy(t, agent.ByMod)
	f.run(5 * time.Second)
	main := f.agent.conversation
	f.runJob(true)
	for f.agent.turn == "" {
		f.quietRound()
	}
	f.agent.stop(agent.Stopped)
	f.agent.hook(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Tasks: []string{"server"}})
	question := f.send(message.Owner)
	f.run(4 * time.Minute)
	require.Equal(t, message.Queued, question.state)

	f.run(2 * time.Minute)
	assert.Equal(t, message.Answered, question.state)
	assert.Equal(t, main, f.agent.conversation)
}
