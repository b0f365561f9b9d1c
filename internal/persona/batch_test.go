package persona_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
)

// fireJobs has the session fire one job for each place, gap apart and with no stop between them.
func fireJobs(t *testing.T, gap time.Duration, places ...string) *fixture {
	t.Helper()
	f := ready(t)
	for i, place := range places {
		name := fmt.Sprint("job", i)
		f.state.Jobs.Jobs = append(f.state.Jobs.Jobs, heartbeat.Job{
			Name: name, Declared: true, ReportTo: place, Cron: agent.Cron{Schedule: "* * * * *", Prompt: name, Recurring: true},
			Copies: []heartbeat.Copy{{ID: name, Present: true}},
		})
		f.now = f.now.Add(gap)
		f.report(agent.Event{Kind: agent.Prompted, Turn: name, Digest: agent.Digest(name)})
	}
	return f
}

// report applies a hook's event without the fixture's checks, which know only the messages that the fixture has sent.
func (f *fixture) report(event agent.Event) {
	event.Launch = f.agent.launch
	event.At = f.now
	f.effects = append(f.effects, f.state.Apply(f.now, persona.HookFired{Event: event})...)
}

// answerJobs stops a turn, and returns the outcomes of the messages that have ended.
func (f *fixture) answerJobs(turn string) (outcomes []message.Outcome) {
	f.report(agent.Event{Kind: agent.Stopped, Turn: turn, Text: "all done"})
	for range 2 {
		f.now = f.now.Add(time.Second)
		f.effects = append(f.effects, f.state.Apply(f.now, persona.Captured{At: f.now, View: f.agent.view("")})...)
	}
	for _, effect := range f.effects {
		if finished, ok := effect.(persona.Finished); ok {
			outcomes = append(outcomes, finished.Outcome)
		}
	}
	return outcomes
}

func TestJobsInOneRequestShareOneAnswer(t *testing.T) {
	outcomes := fireJobs(t, time.Second, "slack:C1", "slack:C1").answerJobs("job1")
	require.Len(t, outcomes, 2)
	assert.Equal(t, message.Answer("all done"), outcomes[0])
	assert.True(t, outcomes[1].Silent())
	assert.Contains(t, outcomes[1].Reason, "shared a turn")
}

func TestJobsForDifferentPlacesRunAgainSingly(t *testing.T) {
	for _, places := range [][]string{{"slack:C1", "slack:C1", "telegram:2"}, {"slack:C1", "telegram:2", "slack:C1"}} {
		f := fireJobs(t, time.Second, places...)
		assert.Empty(t, f.answerJobs("job2"))
		assert.Zero(t, count[persona.FollowedUp](f.effects))
		assert.Equal(t, 3, count[persona.Requeued](f.effects))
	}
}

func TestAJobLongBeforeTheNextWasStopped(t *testing.T) {
	outcomes := fireJobs(t, time.Minute, "", "").answerJobs("job1")
	require.Len(t, outcomes, 2)
	assert.Equal(t, message.Interrupted, outcomes[0].State)
	assert.Equal(t, "all done", outcomes[1].Reply)
}

func TestACrashRetriesEveryJobOfTheTurn(t *testing.T) {
	f := fireJobs(t, time.Second, "", "")
	assert.Equal(t, 2, count[persona.Requeued](f.state.Apply(f.now, persona.RunnerChanged{})))
}
