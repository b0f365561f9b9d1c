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
	r := newFixtureBy(t, agent.ByMod)
	r.run(5 * time.Second)
	main := r.agent.conversation
	run := r.runJob(true)
	r.round(nothing, nothing)
	r.drain()
	require.NotEqual(t, main, r.agent.conversation)

	r.agent.conversation = "" // an empty conversation cannot be resumed
	r.crash()
	r.agent.conversation = "new"
	r.agent.spool[len(r.agent.spool)-1].Conversation = "new"
	r.run(time.Minute)
	assert.Equal(t, message.Answered, run.state)
	assert.Equal(t, main, r.agent.conversation)
}

func TestAFreshRunDoesNotWaitForEverForABackgroundTask(t *testing.T) {
	r := newFixtureBy(t, agent.ByMod)
	r.run(5 * time.Second)
	r.agent.hook(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Tasks: []string{"server"}})
	run := r.runJob(true)
	for range 4 * 60 / 10 {
		r.now = r.now.Add(10 * time.Second)
		r.round(nothing, nothing)
	}
	require.Equal(t, message.Queued, run.state)
	require.Contains(t, r.state.Report().Holds, persona.HoldTask)

	r.now = r.now.Add(2 * time.Minute)
	r.round(nothing, nothing)
	r.run(time.Second)
	assert.Contains(t, r.effects, persona.Moved{ID: run.queued.ID})
	assert.Equal(t, message.Answered, run.state)
}

func TestAPersonDoesNotWaitForEverForAFreshRunsBackgroundTask(t *testing.T) {
	r := newFixtureBy(t, agent.ByMod)
	r.run(5 * time.Second)
	main := r.agent.conversation
	r.runJob(true)
	for r.agent.turn == "" {
		r.round(nothing, nothing)
	}
	r.agent.stop(agent.Stopped)
	r.agent.hook(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Tasks: []string{"server"}})
	question := r.send(message.Owner)
	r.run(4 * time.Minute)
	require.Equal(t, message.Queued, question.state)

	r.run(2 * time.Minute)
	assert.Equal(t, message.Answered, question.state)
	assert.Equal(t, main, r.agent.conversation)
}
