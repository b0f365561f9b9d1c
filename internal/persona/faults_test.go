package persona_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// failWith lets the next message start, and ends its turn with a fault.
func (f *fixture) failWith(fault agent.Fault) {
	f.runUntil(func() bool { return f.state.Turn.Phase == persona.TurnRunning && f.state.Turn.Message.Stored() })
	f.agent.fault = fault
	f.agent.stop(agent.Faulted)
	f.drain()
}

// show has the pane show one view for a while, and returns the effects without carrying them out.
func (f *fixture) show(view agent.View, d time.Duration) (effects []persona.Effect) {
	for end := f.now.Add(d); f.now.Before(end); f.now = f.now.Add(500 * time.Millisecond) {
		effects = append(effects, f.state.Apply(f.now, persona.Captured{At: f.now, View: view, Servers: f.agent.servers()})...)
	}
	return effects
}

var (
	unknownMenu = agent.View{Screen: agent.Dialog, Activity: agent.Waiting, Content: "options that no plan has today"}
	idlePrompt  = agent.View{Screen: agent.Prompt, Activity: agent.Idle}
)

func TestWhateverMenuFollowsALimitIsLeft(t *testing.T) {
	f := ready(t)
	f.send(message.Owner)
	f.failWith(agent.UsageLimit)
	assert.Contains(t, f.show(unknownMenu, 3*time.Second), persona.Press{Action: agent.Leave})
	assert.Equal(t, persona.StatusLimited, f.state.Report().Status)

	f.show(idlePrompt, 6*time.Second)
	assert.Zero(t, count[persona.Press](f.show(unknownMenu, time.Minute)), "a later dialog is a person's")
}

func TestNobodyIsCalledToADialogThatIsClosing(t *testing.T) {
	declineOffer := func(f *fixture) {
		offer := agent.View{Screen: agent.Dialog, Activity: agent.Waiting, Content: "an offer", Offer: true}
		require.Contains(t, f.show(offer, time.Second), persona.Press{Action: agent.Leave})
	}
	denyRequest := func(f *fixture) {
		hook := agent.Process{PID: 7}
		f.agent.prompt("typed")
		f.agent.hook(agent.Event{Kind: agent.Asking, Turn: f.agent.turn, Hook: hook, Request: &approval.Request{ID: "r"}})
		f.drain()
		f.show(unknownMenu, time.Second)
		f.apply(persona.Decided{Request: "r", Decision: approval.Decision{Verdict: approval.Deny}})
		f.state.Apply(f.now, persona.Captured{At: f.now, View: unknownMenu, EndedHooks: []agent.Process{hook}, Servers: f.agent.servers()})
	}
	for name, answer := range map[string]func(*fixture){"an offer": declineOffer, "a request": denyRequest} {
		f := ready(t)
		answer(f)
		f.show(unknownMenu, time.Second)
		assert.Empty(t, f.state.Report().Stuck, name)
		assert.Contains(t, f.state.Report().Holds, persona.HoldDialog, name)

		f.show(unknownMenu, 3*time.Second)
		assert.Equal(t, persona.HoldDialog, f.state.Report().Stuck, "%s: a dialog that stays needs a person", name)
	}
}

func TestAQuestionFromTheModelIsNeverTakenForAnOffer(t *testing.T) {
	f := ready(t)
	f.agent.prompt("typed")
	f.agent.hook(agent.Event{Kind: agent.CallBegan, Turn: f.agent.turn, Call: "question"})
	f.drain()
	assert.Zero(t, count[persona.Press](f.show(agent.View{Screen: agent.Dialog, Activity: agent.Waiting, Offer: true}, time.Minute)))
}

func TestATurnThatGoesOnAfterALoginIsNotSentAgain(t *testing.T) {
	f := ready(t)
	m := f.send(message.Owner)
	f.failWith(agent.LoggedOut)
	failed := f.state.Turn.ID
	f.run(time.Second)
	require.Equal(t, message.Queued, m.state)

	f.agent.hook(agent.Event{Kind: agent.Stopped, Turn: failed, Text: "answer to " + envelope + string(m.queued.ID)})
	f.run(time.Minute)
	assert.Equal(t, message.Answered, m.state)
	assert.Len(t, f.agent.submitted, 1)
	assert.Zero(t, count[persona.FollowedUp](f.effects))
}

func TestOnlyItsSizeCostsAConversation(t *testing.T) {
	failure := func(fault agent.Fault) func(*fixture) {
		return func(f *fixture) {
			view := idlePrompt
			view.CompactionFailure = agent.Failure{Text: "it failed", Fault: fault}
			f.show(view, time.Second)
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
		f := ready(t)
		f.send(message.Owner)
		f.failWith(agent.ContextFull)
		f.runUntil(func() bool { return f.state.Overflowed() && f.state.SlashCommand == "" })
		c.compaction(f)
		f.failWith(agent.ContextFull)
		f.run(5 * time.Second)
		isClear := func(effect persona.Effect) bool {
			paste, _ := effect.(persona.Paste)
			return paste.Message.Command == agent.Clear
		}
		assert.Equal(t, c.cleared, slices.ContainsFunc(f.effects, isClear), name)
	}
}

func TestATurnThatGoesOnAfterItsEndRepeatsNothing(t *testing.T) {
	f := ready(t)
	m := f.send(message.Owner)
	f.runUntil(func() bool { return m.state == message.Started })
	turn := f.agent.turn
	first := message.Passage{Text: "answer to " + f.agent.opener}
	f.run(5 * time.Second)
	more := message.Passage{Text: "more on " + envelope + string(m.queued.ID)}
	f.agent.hook(agent.Event{Kind: agent.Stopped, Turn: turn, Text: more.Text, Written: message.Written{first, more}})
	f.run(5 * time.Second)
	assert.Contains(t, f.effects, persona.FollowedUp{Serves: m.queued.ID, Outcome: message.Answer(more.Text)})
}

func TestTestPromptsThatAreStoppedEndInAWarning(t *testing.T) {
	f := ready(t)
	for range 2 {
		f.send(message.Owner)
		f.failWith("")
	}
	f.agent.submitted = nil
	for range 300 {
		f.now = f.now.Add(500 * time.Millisecond)
		f.quietRound()
		f.agent.escape()
	}
	assert.Len(t, f.agent.submitted, 3)
	assert.Equal(t, persona.HoldPoisoned, f.state.Report().Stuck)
}
