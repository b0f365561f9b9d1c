package persona_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
)

// stored is a message as the store would have it.
type stored struct {
	queued persona.QueuedMessage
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

	thread   string                     // of the next message
	bindings map[string]persona.Binding // by thread
	threadIn map[string]string          // the thread of the messages that a conversation has had
	deciding bool                       // an owner is deciding a request
}

func newFixture(t require.TestingT) *fixture {
	r := &fixture{t: t, now: time.Unix(1e9, 0), settings: persona.Configured{Harness: "v1", Require: []string{"notes"}}, order: map[message.Role]int64{}}
	r.bindings = map[string]persona.Binding{}
	r.threadIn = map[string]string{}
	r.crash()
	return r
}

func (r *fixture) find(id message.ID) *stored {
	for _, m := range r.messages {
		if m.queued.ID == id {
			return m
		}
	}
	require.FailNow(r.t, "an effect names an unknown message", id)
	return nil
}

func (r *fixture) send(role message.Role) *stored {
	id := message.ID(fmt.Sprintf("m%d.", len(r.messages)+1))
	m := &stored{state: message.Queued, queued: persona.QueuedMessage{
		ID: id, Seq: int64(len(r.messages) + 1), Role: role, Thread: r.thread, Cause: message.Cause{Serves: id},
	}}
	r.messages = append(r.messages, m)
	r.apply(persona.MessageQueued{Message: m.queued})
	return m
}

func (r *fixture) crash() {
	old := r.agent
	r.agent = simulated{
		serial: old.serial, spool: old.spool, prepared: old.prepared, submitted: old.submitted,
		conversation: cmp.Or(old.conversation, "c"), asksByHook: old.asksByHook,
	}
	r.agent.launch = r.agent.fresh("launch")
	r.agent.hook(agent.Event{Kind: agent.Opened, Conversation: r.agent.conversation})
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
			r.apply(persona.MessageQueued{Message: m.queued})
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
		fired := persona.HookFired{Event: event}
		for _, binding := range r.bindings {
			if event.Kind == agent.Opened && binding.Conversation == event.Conversation {
				fired.Known = binding
			}
		}
		r.apply(fired)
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
			m.state, m.queued = message.Queued, effect.Message
		case persona.Finished:
			m := r.find(effect.ID)
			require.False(r.t, m.state.Ended(), "a message ends twice")
			r.checkOutcome(effect.ID, effect.Outcome)
			m.state = effect.Outcome.State
		case persona.FollowedUp:
			r.checkOutcome(effect.Serves, effect.Outcome)
		case persona.Bound:
			r.bindings[effect.Thread] = persona.Binding(effect)
		case persona.Kill:
			r.crash()
		case persona.Settled:
			allows := effect.Decision.Verdict == approval.Allow || effect.Decision.Verdict == approval.Always
			require.False(r.t, allows && !r.deciding, "a request is allowed without an owner")
		}
	}
}

func (r *fixture) started(m *stored) {
	require.Equal(r.t, message.Queued, m.state)
	if m.starts++; m.starts > 1 {
		require.True(r.t, m.queued.Retry, "a message starts again without being marked")
	} else {
		require.Greater(r.t, m.queued.Seq, r.order[m.queued.Role], "one sender's messages are out of order")
		r.order[m.queued.Role] = m.queued.Seq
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

func (r *fixture) paste(queued persona.QueuedMessage) {
	view := r.looked
	require.True(r.t, view.Screen == agent.Prompt && view.Activity == agent.Idle && view.Box == agent.Empty && !r.agent.copyMode,
		"a paste outside the idle, empty prompt")
	require.False(r.t, r.gated && queued.Command == "", "a turn starts without its server")
	if queued.Stored() {
		require.Equal(r.t, message.Queued, r.find(queued.ID).state)
		require.Equal(r.t, r.settings.Harness, r.state.Init.Applied, "a message goes ahead of the harness")
		r.checkThread(queued.Thread)
	}
	r.agent.resumes = r.bindings[queued.Thread].Conversation
	r.pasted, r.agent.prepared = queued.ID, queued.ID
	if !r.lost() && !r.agent.dialog {
		r.agent.box += envelope + string(queued.ID)
	}
}

func (r *fixture) checkThread(thread string) {
	if earlier, used := r.threadIn[r.agent.conversation]; used && r.settings.PerThread {
		require.Equal(r.t, earlier, thread, "a message goes into another thread's conversation")
	}
	r.threadIn[r.agent.conversation] = thread
}

// allow is an owner who allows the oldest open request, which closes its dialog.
func (r *fixture) allow() {
	r.drain()
	if open := r.state.OpenRequests(); len(open) > 0 {
		r.deciding = true
		r.apply(persona.Decided{Request: open[0].ID, Decision: approval.Decision{Verdict: approval.Allow}})
		r.deciding = false
		r.agent.dialog = false
		r.agent.hook(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Call: open[0].ID})
	}
}

// drawSettings switches each of the optional features on or off.
func (r *fixture) drawSettings(t *rapid.T) {
	r.settings.PerThread = rapid.Bool().Draw(t, "threads")
	if rapid.Bool().Draw(t, "approvals") {
		r.agent.asksByHook = true
		r.settings.ApprovalLimit = 20 * time.Second
	}
	if rapid.Bool().Draw(t, "hangs") {
		r.settings.HangLimit = 20 * time.Second
	}
	// The simulated agent never registers this job, so the heartbeat's prompts come between the messages.
	if !r.settings.PerThread && rapid.Bool().Draw(t, "session jobs") {
		r.settings.Jobs.Declared = append(r.settings.Jobs.Declared, heartbeat.Declare(cron.Job{Name: "daily", Schedule: "0 7 * * *", Prompt: "Plan the day"}))
	}
}

func (r *fixture) press(action agent.Action) {
	a := &r.agent
	// A cursor key is also pressed during a turn, to see whether the agent hangs.
	if action != agent.Interrupt && (action != agent.Probe || r.settings.HangLimit == 0) {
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
		require.True(r.t, r.state.Turn.Interrupt || r.settings.HangLimit > 0, "Escape that nobody asked for")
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
			if !strings.HasPrefix(a.box, envelope+"mend-") && !strings.HasPrefix(a.box, envelope+"switch-") {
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
		r.drawSettings(t)
		a := &r.agent
		r.run(2 * time.Second)
		pick := func(t *rapid.T, acts []func()) func() { return acts[rapid.IntRange(0, len(acts)-1).Draw(t, "act")] }
		calm := func(*rapid.T) { r.round(nothing, nothing) }
		t.Repeat(map[string]func(*rapid.T){
			"look": calm, "look again": calm, "look once more": calm,
			"send": func(t *rapid.T) {
				r.thread = rapid.SampledFrom([]string{"", "first", "second"}).Draw(t, "thread")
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
					r.restartWatchdog, a.loseServer, r.allow,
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
			require.True(t, m.state.Ended(), "%s is lost in state %s: %+v", m.queued.ID, m.state, r.state.Report())
		}
	})
}
