package persona_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// stored is a message as the store would have it.
type stored struct {
	ticket persona.QueuedMessage
	state  message.State
	starts int
}

// fixture runs the state machine as the watchdog's loop does, and checks each effect.
type fixture struct {
	t        require.TestingT
	now      time.Time
	state    persona.State
	agent    simulated
	settings persona.Configured
	messages []*stored
	pasted   message.ID
	lossy    bool // the next paste or key is lost
	looked   agent.View
	gated    bool // the last look showed the server as lost
	order    map[message.Role]int64
	effects  []persona.Effect
}

func newFixture(t require.TestingT) *fixture {
	r := &fixture{t: t, now: time.Unix(1e9, 0), settings: persona.Configured{Harness: "v1", Require: []string{"notes"}}, order: map[message.Role]int64{}}
	r.crash()
	return r
}

func (r *fixture) find(id message.ID) *stored {
	for _, m := range r.messages {
		if m.ticket.ID == id {
			return m
		}
	}
	require.FailNow(r.t, "an effect names an unknown message", id)
	return nil
}

func (r *fixture) send(role message.Role) *stored {
	id := message.ID(fmt.Sprintf("m%d.", len(r.messages)+1))
	m := &stored{state: message.Queued, ticket: persona.QueuedMessage{
		ID: id, Seq: int64(len(r.messages) + 1), Role: role, Cause: message.Cause{Serves: id},
	}}
	r.messages = append(r.messages, m)
	r.apply(persona.MessageQueued{Message: m.ticket})
	return m
}

func (r *fixture) crash() {
	r.agent = simulated{serial: r.agent.serial, spool: r.agent.spool, prepared: r.agent.prepared, submitted: r.agent.submitted}
	r.agent.launch = r.agent.fresh("launch")
	r.agent.hook(agent.Event{Kind: agent.Opened, Conversation: "c"})
}

// restartWatchdog keeps only what was stored.
func (r *fixture) restartWatchdog() {
	data, err := json.Marshal(r.state)
	require.NoError(r.t, err)
	r.state = persona.State{}
	require.NoError(r.t, json.Unmarshal(data, &r.state))
	r.apply(r.settings)
	for _, m := range r.messages {
		if m.state == message.Queued {
			r.apply(persona.MessageQueued{Message: m.ticket})
		}
	}
}

func (r *fixture) drain() {
	r.apply(r.settings)
	current := persona.RunnerChanged{Launch: r.agent.launch, Process: persona.Starting}
	for len(r.agent.spool) > 0 {
		event := r.agent.spool[0]
		if r.agent.spool = r.agent.spool[1:]; event.Launch == r.agent.launch {
			r.apply(current)
		}
		r.now = r.now.Add(time.Millisecond)
		r.apply(persona.HookFired{Event: event})
	}
	r.apply(current)
}

// round looks once. afterLook happens before the last drain, and beforeKeys after it.
func (r *fixture) round(afterCapture, beforeKeys func()) {
	r.drain()
	launch := r.agent.launch
	r.looked = r.agent.view(r.pasted)
	looked := persona.Captured{At: r.now, View: r.looked, CopyMode: r.agent.copyMode, Servers: r.agent.servers()}
	r.gated = r.agent.server.State != ""
	afterCapture()
	if r.drain(); launch == r.agent.launch {
		effects := r.state.Apply(r.now, looked)
		beforeKeys()
		r.carryOut(effects)
	}
}

func nothing() {}

// run lets time pass with an agent that answers everything.
func (r *fixture) run(d time.Duration) {
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(500 * time.Millisecond) {
		r.round(nothing, nothing)
		r.agent.stop(agent.Stopped)
	}
}

func (r *fixture) apply(event persona.Event) { r.carryOut(r.state.Apply(r.now, event)) }

func (r *fixture) carryOut(effects []persona.Effect) {
	r.effects = append(r.effects, effects...)
	if r.agent.prepared != r.state.Delivery.Message.ID {
		r.agent.prepared = ""
	}
	for _, effect := range effects {
		switch effect := effect.(type) {
		case persona.Paste:
			r.paste(effect.Message)
		case persona.Press:
			r.press(effect.Action)
		case persona.LeaveCopyMode:
			r.agent.copyMode = false
		case persona.Started:
			r.started(r.find(effect.ID))
		case persona.Requeued:
			m := r.find(effect.Message.ID)
			require.False(r.t, m.state.Ended(), "an ended message is queued again")
			m.state, m.ticket = message.Queued, effect.Message
		case persona.Finished:
			m := r.find(effect.ID)
			require.False(r.t, m.state.Ended(), "a message ends twice")
			r.checkOutcome(effect.ID, effect.Outcome)
			m.state = effect.Outcome.State
		case persona.FollowedUp:
			r.checkOutcome(effect.Serves, effect.Outcome)
		}
	}
}

func (r *fixture) started(m *stored) {
	require.Equal(r.t, message.Queued, m.state)
	if m.starts++; m.starts > 1 {
		require.True(r.t, m.ticket.Retry, "a message starts again without being marked")
	} else {
		require.Greater(r.t, m.ticket.Seq, r.order[m.ticket.Role], "one sender's messages are out of order")
		r.order[m.ticket.Role] = m.ticket.Seq
	}
	m.state = message.Started
}

func (r *fixture) checkOutcome(id message.ID, outcome message.Outcome) {
	require.True(r.t, outcome.State.Ended())
	if outcome.State == message.Answered {
		require.Contains(r.t, outcome.Reply, envelope+string(id), "the answer is another origin's")
	} else {
		require.NotEmpty(r.t, outcome.Reason)
	}
}

func (r *fixture) lost() bool {
	lost := r.lossy
	r.lossy = false
	return lost
}

func (r *fixture) paste(ticket persona.QueuedMessage) {
	view := r.looked
	require.True(r.t, view.Screen == agent.Prompt && view.Activity == agent.Idle && view.Box == agent.Empty && !r.agent.copyMode,
		"a paste outside the idle, empty prompt")
	require.False(r.t, r.gated && ticket.Command == "", "a turn starts without its server")
	if ticket.Stored() {
		require.Equal(r.t, message.Queued, r.find(ticket.ID).state)
		require.Equal(r.t, r.settings.Harness, r.state.Init.Applied, "a message goes ahead of the harness")
	}
	r.pasted, r.agent.prepared = ticket.ID, ticket.ID
	if !r.lost() && !r.agent.dialog {
		r.agent.box += envelope + string(ticket.ID)
	}
}

func (r *fixture) press(action agent.Action) {
	a := &r.agent
	if action != agent.Interrupt {
		require.True(r.t, r.looked.Screen == agent.Prompt && r.looked.Activity == agent.Idle, "%s outside the idle prompt", action)
	}
	require.False(r.t, action == agent.Submit && a.dialog, "Enter lands on a dialog")
	if r.lost() || a.dialog && action != agent.Interrupt {
		return
	}
	switch action {
	case agent.Submit, agent.SubmitSafely:
		require.Equal(r.t, envelope+string(r.pasted), a.box, "a person's text is submitted")
		a.submitBox()
	case agent.Erase:
		require.Equal(r.t, envelope+string(r.pasted), a.box, "a person's text is erased")
		a.box = ""
	case agent.Stash:
		require.Empty(r.t, a.stash, "a stash is overwritten")
		a.box, a.stash = "", a.box
	case agent.Probe:
		a.cursor++
	case agent.Interrupt:
		require.True(r.t, r.state.Turn.Interrupt, "Escape that nobody asked for")
		a.escape()
	default:
		require.FailNow(r.t, "an unexpected key", action)
	}
}

// randomEvents is all that can happen between two steps of the watchdog.
func (r *fixture) randomEvents() []func() {
	a := &r.agent
	atPrompt := func(act func()) func() {
		return func() {
			if !a.dialog && !a.copyMode {
				act()
			}
		}
	}
	return []func(){
		nothing, nothing,
		func() { a.stop(agent.Stopped) }, func() { a.stop(agent.Stopped) }, func() { a.stop(agent.Faulted) },
		func() { a.fault = agent.UsageLimit; a.stop(agent.Faulted) },
		a.useTool, a.escape, a.beginCall, a.openDialog, r.crash,
		func() { a.prompt(a.fresh("cron")) },
		atPrompt(func() {
			// No hook tells of a command, so a person's Enter on one is like any key between a look and the watchdog's own.
			if !strings.HasPrefix(a.box, envelope+"mend-") {
				a.submitBox()
			}
		}),
		func() { a.hook(agent.Event{Kind: agent.Compacted}) },
		func() {
			a.spool = append(a.spool, agent.Event{Kind: agent.Stopped, Launch: "old", Turn: a.turn, Text: "stale"})
		},
	}
}

func TestNoOrderOfEventsBreaksThePromise(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		r := newFixture(t)
		a := &r.agent
		r.run(2 * time.Second)
		pick := func(t *rapid.T, acts []func()) func() { return acts[rapid.IntRange(0, len(acts)-1).Draw(t, "act")] }
		calm := func(*rapid.T) { r.round(nothing, nothing) }
		t.Repeat(map[string]func(*rapid.T){
			"look": calm, "look again": calm, "look once more": calm,
			"send": func(t *rapid.T) {
				r.send(rapid.SampledFrom([]message.Role{message.Owner, message.Persona}).Draw(t, "role"))
			},
			"race": func(t *rapid.T) {
				// The interlock keeps a new call from its dialog, but not an earlier one, nor a turn from starting.
				r.round(pick(t, r.randomEvents()), pick(t, []func(){nothing, a.openDialog, a.beginCall, func() { a.prompt(a.fresh("cron")) }}))
			},
			"agent": func(t *rapid.T) { pick(t, r.randomEvents())() },
			"wait": func(t *rapid.T) {
				r.now = r.now.Add(rapid.SampledFrom([]time.Duration{time.Second, 3 * time.Second, 11 * time.Second, 21 * time.Second}).Draw(t, "for"))
			},
			"trouble": func(t *rapid.T) {
				pick(t, []func(){
					r.restartWatchdog, a.loseServer,
					func() { a.serverDown = false },
					func() { r.lossy = true },
					func() { a.box += "words" },
					func() { a.box = "" },
					func() { a.copyMode = !a.copyMode },
					func() { r.drain(); r.apply(persona.InterruptAsked{}) },
					func() { r.drain(); r.apply(persona.Halting{Reason: "restart"}); r.crash() },
				})()
			},
		})

		// The person answers what waits for them and leaves. Every message must then end.
		a.serverDown = false
		for range 40 {
			r.apply(persona.RetryAsked{})
			if a.openDialog(); a.dialog {
				a.escape()
			}
			if r.state.Report().Stuck != "" || strings.Contains(a.box, envelope) && a.box != envelope+string(r.pasted) {
				a.box = ""
			}
			if r.run(30 * time.Second); r.state.Report().Status == persona.StatusIdle && r.state.Report().Queued == 0 {
				break
			}
		}
		for _, m := range r.messages {
			require.True(t, m.state.Ended(), "%s is lost in state %s: %+v", m.ticket.ID, m.state, r.state.Report())
		}
	})
}
