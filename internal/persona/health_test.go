package persona_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// working returns a fixture whose agent has begun a turn.
func working(t *testing.T) (*fixture, *storedMessage) {
	f := ready(t)
	f.settings.HangLimit = 15 * time.Minute
	m := f.send(message.Owner)
	for f.agent.turn == "" {
		f.quietRound()
	}
	f.drain()
	f.effects = nil
	return f, m
}

// watch captures the pane for a while, during which the agent redraws its screen and does nothing else.
func (f *fixture) watch(d time.Duration) {
	for end := f.now.Add(d); f.now.Before(end); f.now = f.now.Add(10 * time.Second) {
		f.drain()
		view := f.agent.view(f.pasted)
		view.ScreenHash = fmt.Sprint(f.now)
		f.effects = append(f.effects, f.state.Apply(f.now, persona.Captured{At: f.now, View: view, Servers: f.agent.servers()})...)
	}
}

func TestHealthyWorkIsNeverTakenForAHang(t *testing.T) {
	for name, happen := range map[string]func(*fixture){
		"a long tool call": func(f *fixture) {
			f.agent.hook(agent.Event{Kind: agent.CallBegan, Turn: f.agent.turn, Call: "long"})
			f.watch(2 * time.Hour)
		},
		"a compaction": func(f *fixture) {
			f.agent.hook(agent.Event{Kind: agent.Compacting})
			f.watch(30 * time.Minute)
		},
		"a wait at a dialog": func(f *fixture) {
			f.agent.dialog = true
			f.watch(8 * time.Hour)
		},
		"an idle weekend": func(f *fixture) {
			f.agent.stop(agent.Stopped)
			f.watch(60 * time.Hour)
		},
		"a sleep": func(f *fixture) {
			f.watch(10 * time.Minute)
			f.now = f.now.Add(9 * time.Hour)
			f.watch(10 * time.Minute)
		},
	} {
		f, _ := working(t)
		happen(f)
		assert.Zero(t, count[persona.Press](f.effects)+count[persona.Kill](f.effects)+count[persona.Replace](f.effects), name)
	}
}

func TestAnAgentThatFreezesBeforeItsStopHookIsNotTakenForStopped(t *testing.T) {
	f, _ := working(t)
	view := agent.View{Screen: agent.Prompt, Box: agent.Empty, Activity: agent.Idle}
	finishedAfterCaptures := func(frozen bool) (finished int) {
		for range 5 {
			f.now = f.now.Add(time.Second)
			finished += count[persona.Finished](f.state.Apply(f.now, persona.Captured{At: f.now, View: view, Unread: frozen}))
		}
		return finished
	}
	assert.Zero(t, finishedAfterCaptures(true), "while it is frozen")
	assert.Equal(t, 1, finishedAfterCaptures(false), "once it reads its input again")
}

func TestAStallIsInterruptedBeforeItIsKilled(t *testing.T) {
	f, _ := working(t)
	f.watch(15*time.Minute + 10*time.Second)
	assert.Equal(t, []persona.Effect{persona.Press{Action: agent.Interrupt}}, f.effects)
	f.watch(20 * time.Second)
	assert.Equal(t, 1, count[persona.Kill](f.effects))
}

func TestALargeProcessIsReplacedOnlyWhenIdle(t *testing.T) {
	f, _ := working(t)
	f.settings.MemoryUse = persona.OverLimit
	f.watch(time.Minute)
	assert.Empty(t, f.effects)
	f.agent.stop(agent.Stopped)
	f.watch(20 * time.Minute)
	assert.Equal(t, 1, count[persona.Replace](f.effects))
}

func TestALimitIsWaitedOutUntilItsReset(t *testing.T) {
	f, m := working(t)
	f.agent.hook(agent.Event{Kind: agent.Faulted, Turn: f.agent.turn, Fault: agent.UsageLimit, ResetAt: f.now.Add(3 * time.Hour)})
	f.agent.turn = ""
	f.run(3 * time.Hour)
	assert.Zero(t, count[persona.Paste](f.effects))
	assert.Equal(t, persona.StatusLimited, f.state.Report().Status)
	f.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
}
