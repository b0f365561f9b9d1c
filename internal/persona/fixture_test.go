package persona_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// stored is a message as the store would have it.
type stored struct {
	queued persona.QueuedMessage
	state  message.State
	starts int // that a hook has reported
	runs   int // that have reached the model
	// edits counts the edits that were accepted, and preparedEdits those that the latest prompt has.
	edits, preparedEdits int
}

// link is what the watchdog holds for the mod. It ends with the watchdog and with the launch.
type link struct {
	offered   []modRequest
	taken     int
	connected bool // the mod has found this watchdog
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
	effects  []persona.Effect

	thread   string                     // of the next message
	user     string                     // who writes the next message in a chat, if anybody does
	bindings map[string]persona.Binding // by thread
	threadIn map[string]string          // the thread of the messages that a conversation has had
	poisoned map[string]bool            // the threads that have failed a test prompt
	deciding bool                       // an owner is deciding a request

	wantsMod  bool // the configuration allows the mod
	modBroken bool // the mod does not load in the next launch
	link      link
	yields    int

	read       map[string]bool // the conversations that have been given the harness
	compacted  map[string]bool // those of them that have lost it again
	hasHarness map[string]bool // the prompts that carried the harness
	hadInit    bool            // the present process has been given the init prompt
	reached    map[milestone]bool
}

// newFixture returns a fixture that delivers by keys alone.
func newFixture(t require.TestingT) *fixture { return newFixtureBy(t, agent.ByKeys) }

func newFixtureBy(t require.TestingT, way agent.Way) *fixture {
	r := &fixture{t: t, now: time.Unix(1e9, 0), settings: persona.Configured{Harness: "v1", Require: []string{"notes"}}}
	r.bindings = map[string]persona.Binding{}
	r.threadIn = map[string]string{}
	r.poisoned = map[string]bool{}
	r.read = map[string]bool{}
	r.compacted = map[string]bool{}
	r.hasHarness = map[string]bool{}
	r.reached = map[milestone]bool{}
	r.wantsMod = way == agent.ByMod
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
	if r.user != "" && role == message.Owner {
		m.queued.Speaker = message.Speaker{User: r.user, Place: r.thread}
	}
	if role == message.Job {
		m.queued.Job = "daily"
		m.queued.GivesWay = true
	}
	r.messages = append(r.messages, m)
	r.apply(persona.MessageQueued{Message: m.queued})
	return m
}

func (r *fixture) runJob(isFresh bool) *stored {
	before := r.thread
	r.thread = ""
	if isFresh {
		r.thread = message.RunThread(message.ID(r.agent.fresh("run")))
	}
	run := r.send(message.Job)
	r.thread = before
	return run
}

// setUsage is another persona's reading of the subscription.
func (r *fixture) setUsage(percent float64) {
	window := agent.Window{Kind: agent.FiveHours, Percent: percent, ResetsAt: r.now.Add(time.Hour)}
	r.settings.Windows = agent.WindowReading{Windows: []agent.Window{window}, At: r.now}
	r.apply(r.settings)
}

func (r *fixture) crash() {
	old := r.agent
	r.agent = simulated{
		serial: old.serial, spool: old.spool, prepared: old.prepared, submitted: old.submitted,
		conversation: cmp.Or(old.conversation, "c"), asksByHook: old.asksByHook, onRun: r.ran,
	}
	r.agent.launch = r.agent.fresh("launch")
	if r.nextLaunchHasMod() {
		r.agent.mod = simulatedMod{launched: true, dead: r.modBroken, source: r.agent.fresh("source")}
	}
	r.modBroken = false
	r.link = link{connected: true}
	r.hadInit = false
	r.agent.hook(agent.Event{Kind: agent.Opened, Conversation: r.agent.conversation, Resumed: old.conversation != "", WithMod: r.agent.mod.launched})
}

// restartWatchdog keeps only what was stored.
func (r *fixture) restartWatchdog() {
	data, err := json.Marshal(r.state)
	require.NoError(r.t, err)
	r.state = persona.State{}
	r.link = link{}
	require.NoError(r.t, json.Unmarshal(data, &r.state))
	r.apply(r.settings)
	for _, m := range r.messages {
		if m.state == message.Queued {
			r.apply(persona.MessageQueued{Message: m.queued})
		}
	}
}

func (r *fixture) drain() {
	r.settings.Outdated = r.agent.mod.launched != r.nextLaunchHasMod()
	r.apply(r.settings)
	current := persona.RunnerChanged{Launch: r.agent.launch, Process: persona.Starting}
	for len(r.agent.spool) > 0 {
		event := r.agent.spool[0]
		r.agent.spool = r.agent.spool[1:]
		if event.Launch == r.agent.launch {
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
	r.serveMod()
	wait := r.state.CaptureAfter(r.now)
	require.True(r.t, wait >= 0 && wait <= time.Minute, "the next capture is due after %s", wait)
	launch := r.agent.launch
	r.looked = r.agent.view(r.pasted)
	looked := persona.Captured{At: r.now, View: r.looked, CopyMode: r.agent.copyMode, Servers: r.agent.servers()}
	r.gated = r.agent.server.State != "" && len(r.settings.Require) > 0
	afterCapture()
	r.drain()
	if launch == r.agent.launch {
		effects := r.state.Apply(r.now, looked)
		beforeKeys()
		r.carryOut(effects)
		r.poll()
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
	for _, refusal := range r.state.Refusals {
		r.poisoned[refusal.Thread] = r.poisoned[refusal.Thread] || refusal.Poisoned
	}
	if r.state.Init.Declined && r.state.Launch == r.agent.launch {
		r.hadInit = true // a hook of the user's may have refused it before the model had it
	}
	open := r.state.OpenModRequests()
	r.link.offered = slices.DeleteFunc(r.link.offered, func(request modRequest) bool { return !slices.Contains(open, request.id) })
	for _, effect := range effects {
		switch effect := effect.(type) {
		case persona.Paste:
			r.paste(effect.Message)
		case persona.Submit:
			r.checkSubmission(effect)
			r.offer(effect)
		case persona.Abort:
			r.checkAbort()
			r.link.offered = append(r.link.offered, modRequest{id: effect.Request})
		case persona.Yield:
			r.yields++
			require.LessOrEqual(r.t, r.yields, len(r.messages), "a turn yields although nothing can join it")
			r.link.offered = append(r.link.offered, modRequest{id: effect.Request, yields: effect.Turn})
		case persona.Reworded:
			r.find(effect.ID).edits++
		case persona.Replace:
			r.checkReplacement()
			r.halt(effect.Why)
		case persona.Press:
			r.press(effect.Action)
		case persona.LeaveCopyMode:
			r.agent.copyMode = false
		case persona.Started:
			r.started(r.find(effect.ID), effect.JoinedTo)
		case persona.Requeued:
			m := r.find(effect.Message.ID)
			require.False(r.t, m.state.Ended(), "an ended message is queued again")
			m.state = message.Queued
			m.queued = effect.Message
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

func (r *fixture) lost() bool {
	lost := r.lossy
	r.lossy = false
	return lost
}

func (r *fixture) paste(queued persona.QueuedMessage) {
	r.checkPaste(queued)
	r.prepare(queued)
	r.agent.pasted = queued
	if !r.lost() && !r.agent.dialog {
		r.agent.box += envelope + string(queued.ID)
	}
}

// prepare tells the hook which prompt to let through, as the watchdog does for either way.
func (r *fixture) prepare(queued persona.QueuedMessage) {
	r.agent.resumes = r.bindings[queued.Thread].Conversation
	for _, part := range partsOf(queued) {
		m := r.find(part.ID)
		m.preparedEdits = m.edits
	}
	r.agent.prepared = queued.ID
	r.pasted = queued.ID
}

func (r *fixture) offer(submission persona.Submit) {
	r.prepare(submission.Message)
	r.link.offered = append(r.link.offered, modRequest{id: submission.Request, message: submission.Message})
}

// poll lets the mod take the requests that neither it nor the watchdog knows it to have had.
func (r *fixture) poll() {
	for _, request := range r.link.offered {
		if r.link.connected && r.agent.mod.listens() && request.id > max(r.agent.mod.taken, r.link.taken) {
			r.link.taken = request.id
			r.agent.take(request)
		}
	}
}

// serveMod offers an open submission again after a restart, and tells the state whether the mod listens.
func (r *fixture) serveMod() {
	a := &r.agent
	if delivery := r.state.Delivery; delivery.Phase == persona.Submitted && !requestsHave(r.link.offered, delivery.Message.ID) {
		r.reach(offeredAgain)
		r.offer(persona.Submit{Message: delivery.Message, Request: delivery.Request})
	}
	r.apply(persona.Synced{ModListening: r.link.connected && a.mod.listens(), Ready: a.turn == "" && !a.dialog})
	if !r.link.connected {
		r.link.connected = true
		r.link.taken = a.mod.taken
	}
	r.poll()
}

func (r *fixture) nextLaunchHasMod() bool {
	return r.wantsMod && r.state.WhyModFailed(r.settings.AgentVersion) == ""
}

// halt ends the process on purpose, and starts the next one.
func (r *fixture) halt(why string) {
	r.apply(persona.Halting{Reason: why})
	r.crash()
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
		r.agent.startWaiting()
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
		require.False(r.t, r.modHas(r.pasted), "the keys enter what the mod has")
		a.submitBox()
	case agent.Erase:
		require.Equal(r.t, envelope+string(r.pasted), a.box, "a person's text is erased")
		a.box = ""
	case agent.Stash:
		require.Empty(r.t, a.stash, "a stash is overwritten")
		a.stash = a.box
		a.box = ""
	case agent.Probe:
		a.cursor++
	case agent.Interrupt:
		require.True(r.t, r.state.Turn.Interrupt || r.settings.HangLimit > 0, "Escape that nobody asked for")
		a.escape()
	default:
		require.FailNow(r.t, "an unexpected key", action)
	}
}

// partsOf returns the stored messages that one prompt carries.
func partsOf(queued persona.QueuedMessage) []persona.QueuedMessage {
	if !queued.Stored() {
		return nil
	}
	return append([]persona.QueuedMessage{queued}, queued.Joined...)
}
