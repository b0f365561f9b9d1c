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

func TestPeopleGoFirstWithoutStarvingPersonas(t *testing.T) {
	f := ready(t)
	f.send(message.Persona)
	for range 5 {
		f.send(message.Owner)
	}
	f.run(time.Minute)
	assert.Equal(t, []string{"envelope:m2.", "envelope:m3.", "envelope:m4.", "envelope:m1.", "envelope:m5.", "envelope:m6."}, f.agent.submitted)
}

func TestAPasteThatNeverArrivesIsTriedThreeTimes(t *testing.T) {
	f := ready(t)
	m := f.send(message.Owner)
	var pastedAt []time.Time
	for range 200 {
		f.losesNextInput = true
		f.run(500 * time.Millisecond)
		if count[persona.Paste](f.effects) > len(pastedAt) {
			pastedAt = append(pastedAt, f.now)
		}
	}
	require.Len(t, pastedAt, 3)
	assert.GreaterOrEqual(t, pastedAt[1].Sub(pastedAt[0]), 10*time.Second)
	assert.Equal(t, message.Failed, m.state)
}

func TestEnterIsNotRepeatedIntoAFrozenAgent(t *testing.T) {
	f := ready(t)
	f.send(message.Owner)
	f.quietRound()
	for range 100 {
		f.losesNextInput = true
		f.run(500 * time.Millisecond)
	}
	assert.Equal(t, 1, f.state.Delivery.Enters)
	assert.Equal(t, persona.HoldUnread, f.state.Report().Stuck)
}

func TestHooksWaitFromEnterToTheReceiptForTwoSecondsAtMost(t *testing.T) {
	f := ready(t)
	f.send(message.Owner)
	f.quietRound()
	f.quietRound()
	assert.True(t, f.state.Interlocked(f.now))
	assert.False(t, f.state.Interlocked(f.now.Add(2*time.Second)))
	f.drain()
	assert.False(t, f.state.Interlocked(f.now))
}

func TestAMergedMessageIsRetriedAndAQueuedOneIsNot(t *testing.T) {
	for merged, starts := range map[bool]int{true: 2, false: 1} {
		f := ready(t)
		m := f.send(message.Owner)
		f.quietRound()
		f.round(nothing, func() { f.agent.prompt("cron") })
		if merged {
			f.agent.useTool()
		}
		f.run(time.Minute)
		assert.Equal(t, message.Answered, m.state)
		assert.Equal(t, starts, m.starts)
	}
}

func TestNothingIsTypedWhileAPersonIsAtTheKeys(t *testing.T) {
	f := ready(t)
	f.send(message.Owner)
	for _, box := range []string{"", "a draft"} {
		f.agent.box = box
		for range 60 {
			f.now = f.now.Add(time.Second)
			f.apply(persona.Captured{At: f.now, View: f.agent.view(""), KeyAt: f.now.Add(-2 * time.Second)})
		}
	}
	assert.Empty(t, f.effects)
}

// Claude Code puts a stashed draft back as soon as it takes an Enter, and may look idle until its hook has run.
func TestADraftThatReturnsBeforeTheReceiptStaysInTheBox(t *testing.T) {
	f := ready(t)
	f.agent.box = "a draft"
	m := f.send(message.Owner)
	f.runUntil(func() bool { return f.agent.box == envelope+string(m.queued.ID) })
	f.quietRound()
	require.Equal(t, persona.Entered, f.state.Delivery.Phase)

	f.now = f.now.Add(100 * time.Millisecond)
	beforeHook := f.agent.view(f.pasted)
	beforeHook.Activity = agent.Idle
	assert.Empty(t, f.show(beforeHook, 5*time.Second))
	f.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.Equal(t, "a draft", f.agent.box)
}

func TestADraftThatReturnsDoesNotHoldAMessageWhoseReceiptIsLost(t *testing.T) {
	f := ready(t)
	f.agent.box = "a draft"
	m := f.send(message.Owner)
	f.runUntil(func() bool { return f.agent.box == envelope+string(m.queued.ID) })
	f.quietRound()
	f.agent.stop(agent.Stopped)
	f.agent.spool = nil

	f.run(2 * time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.Equal(t, "a draft", f.agent.box)
}

func TestAHarnessThatEditsItselfDoesNotLoop(t *testing.T) {
	f := ready(t)
	f.settings.Harness = "edited"
	m := f.send(message.Owner)
	for range 40 {
		f.quietRound()
		if f.state.Turn.Message.IsInit() && f.agent.turn != "" {
			f.settings.Harness += "!"
			f.agent.stop(agent.Stopped)
		}
	}
	assert.Equal(t, message.Started, m.state)
	assert.Len(t, f.agent.submitted, 4)
}

func TestASendIsAttributedToOneOriginOrNone(t *testing.T) {
	f := ready(t)
	begin := func() message.ID {
		m := f.send(message.Owner)
		for m.state != message.Started {
			f.quietRound()
		}
		return m.queued.ID
	}
	report := func(event agent.Event) message.ID {
		event.Turn = f.agent.turn
		f.agent.hook(event)
		f.drain()
		asker, isAmbiguous := f.state.Asker()
		assert.Equal(t, asker.Serves == "", isAmbiguous)
		return asker.Serves
	}
	first := begin()
	report(agent.Event{Kind: agent.CallEnded, Call: "start", Tasks: []string{"helper"}})
	assert.Equal(t, first, report(agent.Event{Kind: agent.Stopped, Text: envelope + string(first), Tasks: []string{"helper"}}))
	f.agent.turn = ""

	second := begin()
	asker, isAmbiguous := f.state.Asker()
	assert.Empty(t, asker.Serves)
	assert.True(t, isAmbiguous, "a script of either could be sending")
	assert.Equal(t, first, report(agent.Event{Kind: agent.CallBegan, Subagent: "helper", Call: "a", Sends: true}))
	assert.Empty(t, report(agent.Event{Kind: agent.CallBegan, Call: "b", Sends: true}))
	assert.Equal(t, second, report(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Call: "a"}))
}

func TestAnUnconfirmedPromptIsRepeatedOnlyAsARetry(t *testing.T) {
	f := ready(t)
	m := f.send(message.Owner)
	f.quietRound()
	f.quietRound()
	f.agent.turn = ""
	f.agent.spool = nil
	f.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.True(t, m.queued.Retry)
}

func TestAnInitPromptThatKeepsBeingStoppedBacksOff(t *testing.T) {
	f := newFixture(t)
	f.send(message.Owner)
	for range 120 {
		f.quietRound()
		f.agent.turn = ""
		f.now = f.now.Add(500 * time.Millisecond)
	}
	assert.Equal(t, persona.HoldInitFailed, f.state.Report().Stuck)
	assert.LessOrEqual(t, len(f.agent.submitted), 4)
}

func TestATaskThatNoCallStartedServesNobody(t *testing.T) {
	f := ready(t)
	m := f.send(message.Owner)
	f.quietRound()
	f.quietRound()
	f.agent.hook(agent.Event{Kind: agent.Stopped, Turn: f.agent.turn, Text: envelope + string(m.queued.ID), Tasks: []string{"by hand"}})
	f.agent.hook(agent.Event{Kind: agent.Prompted, Turn: "later", Tasks: []string{"by hand"}})
	f.agent.turn = "later"
	f.agent.opener = "the person's own command"
	f.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.Zero(t, count[persona.FollowedUp](f.effects))
}

func TestALostServerIsTriedFurtherApartAndAtOnceForAMessage(t *testing.T) {
	f := ready(t)
	f.agent.loseServer()
	f.run(time.Hour)
	assert.InDelta(t, 25, count[persona.Paste](f.effects), 10)
	assert.Equal(t, persona.HoldRequired, f.state.Report().Stuck)
	f.agent.serverDown = false
	m := f.send(message.Owner)
	f.run(10 * time.Second)
	assert.Equal(t, message.Answered, m.state)
}

func TestAServerWithoutASignInIsTriedWhenOneHasBeenMade(t *testing.T) {
	f := ready(t)
	f.agent.server.State = agent.NeedsAuth
	m := f.send(message.Owner)
	f.run(10 * time.Minute)
	assert.Zero(t, count[persona.Paste](f.effects))
	f.agent.server.SignedIn = true
	f.run(5 * time.Second)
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

func TestATurnThatMayBeAnybodysIsNotRememberedAsTheOwners(t *testing.T) {
	f := ready(t)
	f.settings.Memory = true
	f.agent.prompt("a task's result")
	f.drain()
	f.state.Turn.Cause.IsAmbiguous = true
	f.run(time.Minute)
	var scopes []message.Scope
	for _, effect := range f.effects {
		if remembered, isEpisode := effect.(persona.Remembered); isEpisode {
			scopes = append(scopes, remembered.Scope)
		}
	}
	assert.Equal(t, []message.Scope{message.UnknownScope}, scopes)
}
