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

func ready(t *testing.T) *fixture {
	t.Helper()
	r := newFixture(t)
	r.run(5 * time.Second)
	require.Equal(t, persona.StatusIdle, r.state.Report().Status)
	r.effects = nil
	r.agent.submitted = nil
	return r
}

func count[E persona.Effect](effects []persona.Effect) int {
	n := 0
	for _, effect := range effects {
		if _, ok := effect.(E); ok {
			n++
		}
	}
	return n
}

func TestPeopleGoFirstWithoutStarvingPersonas(t *testing.T) {
	r := ready(t)
	r.send(message.Persona)
	for range 5 {
		r.send(message.Owner)
	}
	r.run(time.Minute)
	assert.Equal(t, []string{"envelope:m2.", "envelope:m3.", "envelope:m4.", "envelope:m1.", "envelope:m5.", "envelope:m6."}, r.agent.submitted)
}

func TestAPasteThatNeverArrivesIsTriedThreeTimes(t *testing.T) {
	r := ready(t)
	m := r.send(message.Owner)
	var pastedAt []time.Time
	for range 200 {
		r.lossy = true
		r.run(500 * time.Millisecond)
		if count[persona.Paste](r.effects) > len(pastedAt) {
			pastedAt = append(pastedAt, r.now)
		}
	}
	require.Len(t, pastedAt, 3)
	assert.GreaterOrEqual(t, pastedAt[1].Sub(pastedAt[0]), 10*time.Second)
	assert.Equal(t, message.Failed, m.state)
}

func TestEnterIsNotRepeatedIntoAFrozenAgent(t *testing.T) {
	r := ready(t)
	r.send(message.Owner)
	r.round(nothing, nothing)
	for range 100 {
		r.lossy = true
		r.run(500 * time.Millisecond)
	}
	assert.Equal(t, 1, r.state.Delivery.Enters)
	assert.Equal(t, persona.HoldUnread, r.state.Report().Stuck)
}

func TestHooksWaitFromEnterToTheReceiptForTwoSecondsAtMost(t *testing.T) {
	r := ready(t)
	r.send(message.Owner)
	r.round(nothing, nothing)
	r.round(nothing, nothing)
	assert.True(t, r.state.Interlocked(r.now))
	assert.False(t, r.state.Interlocked(r.now.Add(2*time.Second)))
	r.drain()
	assert.False(t, r.state.Interlocked(r.now))
}

func TestAMergedMessageIsRetriedAndAQueuedOneIsNot(t *testing.T) {
	for merged, starts := range map[bool]int{true: 2, false: 1} {
		r := ready(t)
		m := r.send(message.Owner)
		r.round(nothing, nothing)
		r.round(nothing, func() { r.agent.prompt("cron") })
		if merged {
			r.agent.useTool()
		}
		r.run(time.Minute)
		assert.Equal(t, message.Answered, m.state)
		assert.Equal(t, starts, m.starts)
	}
}

func TestNothingIsTypedWhileAPersonIsAtTheKeys(t *testing.T) {
	r := ready(t)
	r.send(message.Owner)
	for _, box := range []string{"", "a draft"} {
		r.agent.box = box
		for range 60 {
			r.now = r.now.Add(time.Second)
			r.apply(persona.Captured{At: r.now, View: r.agent.view(""), KeyAt: r.now.Add(-2 * time.Second)})
		}
	}
	assert.Empty(t, r.effects)
}

func TestAHarnessThatEditsItselfDoesNotLoop(t *testing.T) {
	r := ready(t)
	r.settings.Harness = "edited"
	m := r.send(message.Owner)
	for range 40 {
		r.round(nothing, nothing)
		if r.state.Turn.Message.IsInit() && r.agent.turn != "" {
			r.settings.Harness += "!"
			r.agent.stop(agent.Stopped)
		}
	}
	assert.Equal(t, message.Started, m.state)
	assert.Len(t, r.agent.submitted, 4)
}

func TestASendIsAttributedToOneOriginOrNone(t *testing.T) {
	r := ready(t)
	begin := func() message.ID {
		m := r.send(message.Owner)
		for m.state != message.Started {
			r.round(nothing, nothing)
		}
		return m.queued.ID
	}
	report := func(event agent.Event) message.ID {
		event.Turn = r.agent.turn
		r.agent.hook(event)
		r.drain()
		asker, isAmbiguous := r.state.Asker()
		assert.Equal(t, asker.Serves == "", isAmbiguous)
		return asker.Serves
	}
	first := begin()
	report(agent.Event{Kind: agent.CallEnded, Call: "start", Tasks: []string{"helper"}})
	assert.Equal(t, first, report(agent.Event{Kind: agent.Stopped, Text: envelope + string(first), Tasks: []string{"helper"}}))
	r.agent.turn = ""

	second := begin()
	asker, isAmbiguous := r.state.Asker()
	assert.Empty(t, asker.Serves)
	assert.True(t, isAmbiguous, "a script of either could be sending")
	assert.Equal(t, first, report(agent.Event{Kind: agent.CallBegan, Subagent: "helper", Call: "a", Sends: true}))
	assert.Empty(t, report(agent.Event{Kind: agent.CallBegan, Call: "b", Sends: true}))
	assert.Equal(t, second, report(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Call: "a"}))
}

func TestAnUnconfirmedPromptIsRepeatedOnlyAsARetry(t *testing.T) {
	r := ready(t)
	m := r.send(message.Owner)
	r.round(nothing, nothing)
	r.round(nothing, nothing)
	r.agent.turn = ""
	r.agent.spool = nil
	r.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.True(t, m.queued.Retry)
}

func TestAnInitPromptThatKeepsBeingStoppedBacksOff(t *testing.T) {
	r := newFixture(t)
	r.send(message.Owner)
	for range 120 {
		r.round(nothing, nothing)
		r.agent.turn = ""
		r.now = r.now.Add(500 * time.Millisecond)
	}
	assert.Equal(t, persona.HoldInitFailed, r.state.Report().Stuck)
	assert.LessOrEqual(t, len(r.agent.submitted), 4)
}

func TestATaskThatNoCallStartedServesNobody(t *testing.T) {
	r := ready(t)
	m := r.send(message.Owner)
	r.round(nothing, nothing)
	r.round(nothing, nothing)
	r.agent.hook(agent.Event{Kind: agent.Stopped, Turn: r.agent.turn, Text: envelope + string(m.queued.ID), Tasks: []string{"by hand"}})
	r.agent.hook(agent.Event{Kind: agent.Prompted, Turn: "later", Tasks: []string{"by hand"}})
	r.agent.turn = "later"
	r.agent.opener = "the person's own command"
	r.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.Zero(t, count[persona.FollowedUp](r.effects))
}

func TestALostServerIsTriedFurtherApartAndAtOnceForAMessage(t *testing.T) {
	r := ready(t)
	r.agent.loseServer()
	r.run(time.Hour)
	assert.InDelta(t, 25, count[persona.Paste](r.effects), 10)
	assert.Equal(t, persona.HoldRequired, r.state.Report().Stuck)
	r.agent.serverDown = false
	m := r.send(message.Owner)
	r.run(10 * time.Second)
	assert.Equal(t, message.Answered, m.state)
}

func TestAServerWithoutASignInIsTriedWhenOneHasBeenMade(t *testing.T) {
	r := ready(t)
	r.agent.server.State = agent.NeedsAuth
	m := r.send(message.Owner)
	r.run(10 * time.Minute)
	assert.Zero(t, count[persona.Paste](r.effects))
	r.agent.server.SignedIn = true
	r.run(5 * time.Second)
	assert.Equal(t, message.Answered, m.state)
}

func TestATrustQuestionThatWasJustAnsweredDoesNotBlock(t *testing.T) {
	var state persona.State
	now := time.Unix(1e9, 0)
	question := agent.View{Screen: agent.Dialog, StartupDialog: agent.TrustWorkspace, Content: "Trust this folder?", Key: "Enter"}
	state.Apply(now, persona.Configured{Harness: "v1", Trust: true})
	state.Apply(now, persona.RunnerChanged{Launch: "first", Process: persona.Starting})
	state.Apply(now, persona.Captured{At: now, View: question})
	now = now.Add(time.Second)
	require.Equal(t, 1, count[persona.Press](state.Apply(now, persona.Captured{At: now, View: question})))

	state.Apply(now, persona.HookFired{Event: agent.Event{Kind: agent.Opened, Launch: "first", Conversation: "c"}})
	assert.Equal(t, persona.StatusStarting, state.Report().Status)

	now = now.Add(time.Minute)
	state.Apply(now, persona.Captured{At: now, View: question})
	assert.Equal(t, persona.StatusBlocked, state.Report().Status, "a question that stays is one for a person")
}
