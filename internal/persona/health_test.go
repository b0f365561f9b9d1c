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
func working(t *testing.T) (*fixture, *stored) {
	r := ready(t)
	r.settings.HangLimit = 15 * time.Minute
	m := r.send(message.Owner)
	for r.agent.turn == "" {
		r.round(nothing, nothing)
	}
	r.drain()
	r.effects = nil
	return r, m
}

// watch looks for a while at an agent that draws, and does nothing else.
func (r *fixture) watch(d time.Duration) {
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(10 * time.Second) {
		r.drain()
		view := r.agent.view(r.pasted)
		view.ScreenHash = fmt.Sprint(r.now)
		r.effects = append(r.effects, r.state.Apply(r.now, persona.Captured{At: r.now, View: view, Servers: r.agent.servers()})...)
	}
}

func TestHealthyWorkIsNeverTakenForAHang(t *testing.T) {
	for name, happen := range map[string]func(*fixture){
		"a long tool call": func(r *fixture) {
			r.agent.hook(agent.Event{Kind: agent.CallBegan, Turn: r.agent.turn, Call: "long"})
			r.watch(2 * time.Hour)
		},
		"a compaction": func(r *fixture) {
			r.agent.hook(agent.Event{Kind: agent.Compacting})
			r.watch(30 * time.Minute)
		},
		"a wait at a dialog": func(r *fixture) {
			r.agent.dialog = true
			r.watch(8 * time.Hour)
		},
		"an idle weekend": func(r *fixture) {
			r.agent.stop(agent.Stopped)
			r.watch(60 * time.Hour)
		},
		"a sleep": func(r *fixture) {
			r.watch(10 * time.Minute)
			r.now = r.now.Add(9 * time.Hour)
			r.watch(10 * time.Minute)
		},
	} {
		r, _ := working(t)
		happen(r)
		assert.Zero(t, count[persona.Press](r.effects)+count[persona.Kill](r.effects)+count[persona.Replace](r.effects), name)
	}
}

func TestAnAgentThatFreezesBeforeItsStopHookIsNotTakenForStopped(t *testing.T) {
	r, _ := working(t)
	view := agent.View{Screen: agent.Prompt, Box: agent.Empty, Activity: agent.Idle}
	look := func(frozen bool) (finished int) {
		for range 5 {
			r.now = r.now.Add(time.Second)
			finished += count[persona.Finished](r.state.Apply(r.now, persona.Captured{At: r.now, View: view, Unread: frozen}))
		}
		return finished
	}
	assert.Equal(t, []int{0, 1}, []int{look(true), look(false)})
}

func TestAStallIsInterruptedBeforeItIsKilled(t *testing.T) {
	r, _ := working(t)
	r.watch(15*time.Minute + 10*time.Second)
	assert.Equal(t, []persona.Effect{persona.Press{Action: agent.Interrupt}}, r.effects)
	r.watch(20 * time.Second)
	assert.Equal(t, 1, count[persona.Kill](r.effects))
}

func TestALargeProcessIsReplacedOnlyWhenIdle(t *testing.T) {
	r, _ := working(t)
	r.settings.MemoryUse = persona.OverLimit
	r.watch(time.Minute)
	assert.Empty(t, r.effects)
	r.agent.stop(agent.Stopped)
	r.watch(20 * time.Minute)
	assert.Equal(t, 1, count[persona.Replace](r.effects))
}

func TestALimitIsWaitedOutUntilItsReset(t *testing.T) {
	r, m := working(t)
	r.agent.hook(agent.Event{Kind: agent.Faulted, Turn: r.agent.turn, Fault: agent.UsageLimit, ResetAt: r.now.Add(3 * time.Hour)})
	r.agent.turn = ""
	r.run(3 * time.Hour)
	assert.Zero(t, count[persona.Paste](r.effects))
	assert.Equal(t, persona.StatusLimited, r.state.Report().Status)
	r.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
}
