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
	r := ready(t)
	for i, place := range places {
		name := fmt.Sprint("job", i)
		r.state.Jobs.Jobs = append(r.state.Jobs.Jobs, heartbeat.Job{
			Name: name, Declared: true, ReportTo: place, Cron: agent.Cron{Schedule: "* * * * *", Prompt: name, Recurring: true},
			Copies: []heartbeat.Copy{{ID: name, Present: true}},
		})
		r.now = r.now.Add(gap)
		r.report(agent.Event{Kind: agent.Prompted, Turn: name, Digest: agent.Digest(name)})
	}
	return r
}

// report and the rest of this file bypass the fixture's checks, which know only the messages that it sent.
func (r *fixture) report(event agent.Event) {
	event.Launch = r.agent.launch
	event.At = r.now
	r.effects = append(r.effects, r.state.Apply(r.now, persona.HookFired{Event: event})...)
}

func (r *fixture) answerJobs(turn string) (outcomes []message.Outcome) {
	r.report(agent.Event{Kind: agent.Stopped, Turn: turn, Text: "all done"})
	for range 2 {
		r.now = r.now.Add(time.Second)
		r.effects = append(r.effects, r.state.Apply(r.now, persona.Captured{At: r.now, View: r.agent.view("")})...)
	}
	for _, effect := range r.effects {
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
		r := fireJobs(t, time.Second, places...)
		assert.Empty(t, r.answerJobs("job2"))
		assert.Zero(t, count[persona.FollowedUp](r.effects))
		assert.Equal(t, 3, count[persona.Requeued](r.effects))
	}
}

func TestAJobLongBeforeTheNextWasStopped(t *testing.T) {
	outcomes := fireJobs(t, time.Minute, "", "").answerJobs("job1")
	require.Len(t, outcomes, 2)
	assert.Equal(t, message.Interrupted, outcomes[0].State)
	assert.Equal(t, "all done", outcomes[1].Reply)
}

func TestACrashRetriesEveryJobOfTheTurn(t *testing.T) {
	r := fireJobs(t, time.Second, "", "")
	assert.Equal(t, 2, count[persona.Requeued](r.state.Apply(r.now, persona.RunnerChanged{})))
}
