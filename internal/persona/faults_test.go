package persona_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// runUntil lets time pass with an agent that answers only the init prompt.
func (r *fixture) runUntil(reached func() bool) {
	for end := r.now.Add(time.Hour); !reached(); r.now = r.now.Add(500 * time.Millisecond) {
		require.True(r.t, r.now.Before(end), "it never comes to that")
		if r.state.Turn.Message.IsInit() {
			r.agent.stop(agent.Stopped)
		}
		r.round(nothing, nothing)
	}
}

// failWith lets the next message start, and ends its turn with a fault.
func (r *fixture) failWith(fault agent.Fault) {
	r.runUntil(func() bool { return r.state.Turn.Phase == persona.TurnRunning && r.state.Turn.Message.Stored() })
	r.agent.fault = fault
	r.agent.stop(agent.Faulted)
	r.drain()
}

// show has the pane show one view for a while, and returns the effects without carrying them out.
func (r *fixture) show(view agent.View, d time.Duration) (effects []persona.Effect) {
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(500 * time.Millisecond) {
		effects = append(effects, r.state.Apply(r.now, persona.Captured{At: r.now, View: view, Servers: r.agent.servers()})...)
	}
	return effects
}

var (
	unknownMenu = agent.View{Screen: agent.Dialog, Activity: agent.Waiting, Content: "options that no plan has today"}
	idlePrompt  = agent.View{Screen: agent.Prompt, Activity: agent.Idle}
)

func TestWhateverMenuFollowsALimitIsLeft(t *testing.T) {
	r := ready(t)
	r.send(message.Owner)
	r.failWith(agent.UsageLimit)
	assert.Contains(t, r.show(unknownMenu, 3*time.Second), persona.Press{Action: agent.Leave})
	assert.Equal(t, persona.StatusLimited, r.state.Report().Status)

	r.show(idlePrompt, 6*time.Second)
	assert.Zero(t, count[persona.Press](r.show(unknownMenu, time.Minute)), "a later dialog is a person's")
}

func TestAQuestionFromTheModelIsNeverTakenForAnOffer(t *testing.T) {
	r := ready(t)
	r.agent.prompt("typed")
	r.agent.hook(agent.Event{Kind: agent.CallBegan, Turn: r.agent.turn, Call: "question"})
	r.drain()
	assert.Zero(t, count[persona.Press](r.show(agent.View{Screen: agent.Dialog, Activity: agent.Waiting, Offer: true}, time.Minute)))
}

func TestATurnThatGoesOnAfterALoginIsNotSentAgain(t *testing.T) {
	r := ready(t)
	m := r.send(message.Owner)
	r.failWith(agent.LoggedOut)
	failed := r.state.Turn.ID
	r.run(time.Second)
	require.Equal(t, message.Queued, m.state)

	r.agent.hook(agent.Event{Kind: agent.Stopped, Turn: failed, Text: "answer to " + envelope + string(m.queued.ID)})
	r.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.Len(t, r.agent.submitted, 1)
	assert.Zero(t, count[persona.FollowedUp](r.effects))
}

func TestOnlyItsSizeCostsAConversation(t *testing.T) {
	failure := func(fault agent.Fault) func(*fixture) {
		return func(r *fixture) {
			view := idlePrompt
			view.CompactionFailure = agent.Failure{Text: "it failed", Fault: fault}
			r.show(view, time.Second)
		}
	}
	for name, c := range map[string]struct {
		compaction func(*fixture)
		cleared    bool
	}{
		"too long":         {failure(agent.ContextFull), true},
		"a lost login":     {failure(agent.LoggedOut), false},
		"an unknown cause": {failure(""), false},
		"a crash":          {(*fixture).crash, false},
	} {
		r := ready(t)
		r.send(message.Owner)
		r.failWith(agent.ContextFull)
		r.runUntil(func() bool { return r.state.Overflowed() && r.state.SlashCommand == "" })
		c.compaction(r)
		r.failWith(agent.ContextFull)
		r.run(5 * time.Second)
		assert.Equal(t, c.cleared, slices.ContainsFunc(r.effects, func(effect persona.Effect) bool {
			paste, _ := effect.(persona.Paste)
			return paste.Message.Command == agent.Clear
		}), name)
	}
}

func TestATurnThatGoesOnAfterItsEndRepeatsNothing(t *testing.T) {
	r := ready(t)
	m := r.send(message.Owner)
	r.runUntil(func() bool { return m.state == message.Started })
	turn := r.agent.turn
	first := message.Passage{Text: "answer to " + r.agent.opener}
	r.run(5 * time.Second)
	more := message.Passage{Text: "more on " + envelope + string(m.queued.ID)}
	r.agent.hook(agent.Event{Kind: agent.Stopped, Turn: turn, Text: more.Text, Written: message.Written{first, more}})
	r.run(5 * time.Second)
	assert.Contains(t, r.effects, persona.FollowedUp{Serves: m.queued.ID, Outcome: message.Answer(more.Text)})
}

func TestTestPromptsThatAreStoppedEndInAWarning(t *testing.T) {
	r := ready(t)
	for range 2 {
		r.send(message.Owner)
		r.failWith("")
	}
	r.agent.submitted = nil
	for range 300 {
		r.now = r.now.Add(500 * time.Millisecond)
		r.round(nothing, nothing)
		r.agent.escape()
	}
	assert.Len(t, r.agent.submitted, 3)
	assert.Equal(t, persona.HoldPoisoned, r.state.Report().Stuck)
}
