package persona_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// storedMessage is a message as the store would have it.
type storedMessage struct {
	queued persona.QueuedMessage
	state  message.State
	starts int // how often a hook has reported its start
	runs   int // how often it has reached the model
	// edits counts the edits that were accepted, and preparedEdits those that the latest prompt has.
	edits, preparedEdits int
}

// link is what the watchdog holds for the mod. It ends with the watchdog and with the launch.
type link struct {
	offered   []modRequest
	taken     int  // the id of the last request that a poll has returned
	connected bool // the mod has found this watchdog
}

// fixture runs the state machine as the watchdog's loop does, and checks each effect.
type fixture struct {
	t        require.TestingT
	now      time.Time
	state    persona.State
	agent    simulatedAgent
	settings persona.Configured
	messages []*storedMessage
	pasted   message.ID
	effects  []persona.Effect // all so far

	losesNextInput bool       // the next paste or key is lost
	lastView       agent.View // what the last capture showed
	missesServer   bool       // the last capture showed a required server as lost

	thread   string                     // the thread of the next message
	user     string                     // who writes the next message in a chat, if anybody does
	bindings map[string]persona.Binding // by thread
	threadIn map[string]string          // the thread of the messages that a conversation has had
	poisoned map[string]bool            // the threads that have failed a test prompt
	deciding bool                       // an owner is deciding a request

	wantsMod  bool // the configuration allows the mod
	modBroken bool // the mod does not load in the next launch
	link      link
	yields    int

	hasReadHarness map[string]bool // the conversations that have been given the harness
	hasLostHarness map[string]bool // the conversations from which a compaction has taken it
	carriesHarness map[string]bool // the prompts that carried the harness
	hadInit        bool            // the present process has been given the init prompt
	reached        map[milestone]bool
}

// newFixture returns a fixture that delivers by keys alone.
func newFixture(t require.TestingT) *fixture { return newFixtureBy(t, agent.ByKeys) }

func newFixtureBy(t require.TestingT, way agent.Way) *fixture {
	f := &fixture{t: t, now: time.Unix(1e9, 0), settings: persona.Configured{Harness: "v1", Require: []string{"notes"}}}
	f.bindings = map[string]persona.Binding{}
	f.threadIn = map[string]string{}
	f.poisoned = map[string]bool{}
	f.hasReadHarness = map[string]bool{}
	f.hasLostHarness = map[string]bool{}
	f.carriesHarness = map[string]bool{}
	f.reached = map[milestone]bool{}
	f.wantsMod = way == agent.ByMod
	f.crash()
	return f
}

func (f *fixture) find(id message.ID) *storedMessage {
	for _, m := range f.messages {
		if m.queued.ID == id {
			return m
		}
	}
	require.FailNow(f.t, "an effect names an unknown message", id)
	return nil
}

// send queues a message from a sender with that role, in f.thread.
func (f *fixture) send(role message.Role) *storedMessage {
	id := message.ID(fmt.Sprintf("m%d.", len(f.messages)+1))
	m := &storedMessage{state: message.Queued, queued: persona.QueuedMessage{
		ID: id, Seq: int64(len(f.messages) + 1), Role: role, Thread: f.thread, Cause: message.Cause{Serves: id},
	}}
	if f.user != "" && role == message.Owner {
		m.queued.Speaker = message.Speaker{User: f.user, Place: f.thread}
	}
	if role == message.Job {
		m.queued.Job = "daily"
		m.queued.GivesWay = true
	}
	f.messages = append(f.messages, m)
	f.apply(persona.MessageQueued{Message: m.queued})
	return m
}

// runJob queues a run of a job. A fresh run has a conversation of its own.
func (f *fixture) runJob(isFresh bool) *storedMessage {
	before := f.thread
	f.thread = ""
	if isFresh {
		f.thread = message.RunThread(message.ID(f.agent.newID("run")))
	}
	run := f.send(message.Job)
	f.thread = before
	return run
}

// setUsage reports how much of the subscription is used, as another persona would have read it.
func (f *fixture) setUsage(percent float64) {
	window := agent.Window{Kind: agent.FiveHours, Percent: percent, ResetsAt: f.now.Add(time.Hour)}
	f.settings.Windows = agent.WindowReading{Windows: []agent.Window{window}, At: f.now}
	f.apply(f.settings)
}

// crash replaces the agent's process by a new launch, which resumes the conversation.
func (f *fixture) crash() {
	old := f.agent
	f.agent = simulatedAgent{
		serial: old.serial, spool: old.spool, prepared: old.prepared, submitted: old.submitted,
		conversation: cmp.Or(old.conversation, "c"), asksByHook: old.asksByHook, onRun: f.checkRun,
	}
	f.agent.launch = f.agent.newID("launch")
	if f.nextLaunchHasMod() {
		f.agent.mod = simulatedMod{launched: true, dead: f.modBroken, source: f.agent.newID("source")}
	}
	f.modBroken = false
	f.link = link{connected: true}
	f.hadInit = false
	f.agent.hook(agent.Event{Kind: agent.Opened, Conversation: f.agent.conversation, Resumed: old.conversation != "", WithMod: f.agent.mod.launched})
}

// restartWatchdog drops all state that is not stored.
func (f *fixture) restartWatchdog() {
	data, err := json.Marshal(f.state)
	require.NoError(f.t, err)
	f.state = persona.State{}
	f.link = link{}
	require.NoError(f.t, json.Unmarshal(data, &f.state))
	f.apply(f.settings)
	for _, m := range f.messages {
		if m.state == message.Queued {
			f.apply(persona.MessageQueued{Message: m.queued})
		}
	}
}

// drain applies the settings, the runner's state and each event in the spool.
func (f *fixture) drain() {
	f.settings.Outdated = f.agent.mod.launched != f.nextLaunchHasMod()
	f.apply(f.settings)
	current := persona.RunnerChanged{Launch: f.agent.launch, Process: persona.Starting}
	for len(f.agent.spool) > 0 {
		event := f.agent.spool[0]
		f.agent.spool = f.agent.spool[1:]
		if event.Launch == f.agent.launch {
			f.apply(current)
		}
		f.now = f.now.Add(time.Millisecond)
		fired := persona.HookFired{Event: event}
		for _, binding := range f.bindings {
			if event.Kind == agent.Opened && binding.Conversation == event.Conversation {
				fired.Known = binding
			}
		}
		f.apply(fired)
	}
	f.apply(current)
}

// round is one pass of the loop, with one capture of the pane. The two functions let something happen in the gaps:
// afterCapture before the last drain, and beforeKeys between the decision and its effects.
func (f *fixture) round(afterCapture, beforeKeys func()) {
	f.drain()
	f.serveMod()
	wait := f.state.CaptureAfter(f.now)
	require.True(f.t, wait >= 0 && wait <= time.Minute, "the next capture is due after %s", wait)
	launch := f.agent.launch
	f.lastView = f.agent.view(f.pasted)
	captured := persona.Captured{At: f.now, View: f.lastView, CopyMode: f.agent.copyMode, Servers: f.agent.servers()}
	f.missesServer = f.agent.server.State != "" && len(f.settings.Require) > 0
	afterCapture()
	f.drain()
	if launch == f.agent.launch {
		effects := f.state.Apply(f.now, captured)
		beforeKeys()
		f.carryOut(effects)
		f.poll()
	}
}

// quietRound is a round in which nothing else happens.
func (f *fixture) quietRound() { f.round(nothing, nothing) }

func nothing() {}

// run lets time pass with an agent that answers everything.
func (f *fixture) run(d time.Duration) {
	for end := f.now.Add(d); f.now.Before(end); f.now = f.now.Add(500 * time.Millisecond) {
		f.quietRound()
		f.agent.stop(agent.Stopped)
	}
}

func (f *fixture) apply(event persona.Event) { f.carryOut(f.state.Apply(f.now, event)) }

// carryOut checks each effect, and applies it to the stored messages or the simulated agent.
func (f *fixture) carryOut(effects []persona.Effect) {
	f.effects = append(f.effects, effects...)
	if f.agent.prepared != f.state.Delivery.Message.ID {
		f.agent.prepared = ""
	}
	for _, refusal := range f.state.Refusals {
		f.poisoned[refusal.Thread] = f.poisoned[refusal.Thread] || refusal.Poisoned
	}
	if f.state.Init.Declined && f.state.Launch == f.agent.launch {
		f.hadInit = true // a hook of the user's may have refused it before the model had it
	}
	open := f.state.OpenModRequests()
	f.link.offered = slices.DeleteFunc(f.link.offered, func(request modRequest) bool { return !slices.Contains(open, request.id) })
	for _, effect := range effects {
		switch effect := effect.(type) {
		case persona.Paste:
			f.paste(effect.Message)
		case persona.Submit:
			f.checkSubmission(effect)
			f.offer(effect)
		case persona.Abort:
			f.checkAbort()
			f.link.offered = append(f.link.offered, modRequest{id: effect.Request})
		case persona.Yield:
			f.yields++
			require.LessOrEqual(f.t, f.yields, len(f.messages), "a turn yields although nothing can join it")
			f.link.offered = append(f.link.offered, modRequest{id: effect.Request, yields: effect.Turn})
		case persona.Reworded:
			f.find(effect.ID).edits++
		case persona.Replace:
			f.checkReplacement()
			f.halt(effect.Why)
		case persona.Press:
			f.press(effect.Action)
		case persona.LeaveCopyMode:
			f.agent.copyMode = false
		case persona.Started:
			f.recordStart(f.find(effect.ID), effect.JoinedTo)
		case persona.Requeued:
			m := f.find(effect.Message.ID)
			require.False(f.t, m.state.Ended(), "an ended message is queued again")
			m.state = message.Queued
			m.queued = effect.Message
		case persona.Finished:
			m := f.find(effect.ID)
			require.False(f.t, m.state.Ended(), "a message ends twice")
			f.checkOutcome(effect.ID, effect.Outcome)
			m.state = effect.Outcome.State
		case persona.FollowedUp:
			f.checkOutcome(effect.Serves, effect.Outcome)
		case persona.Bound:
			f.bindings[effect.Thread] = persona.Binding(effect)
		case persona.Kill:
			f.crash()
		case persona.Settled:
			allows := effect.Decision.Verdict == approval.Allow || effect.Decision.Verdict == approval.Always
			require.False(f.t, allows && !f.deciding, "a request is allowed without an owner")
		}
	}
}

// loseInput reports whether the present paste or key is lost. The next one is not.
func (f *fixture) loseInput() bool {
	lost := f.losesNextInput
	f.losesNextInput = false
	return lost
}

func (f *fixture) paste(queued persona.QueuedMessage) {
	f.checkPaste(queued)
	f.prepare(queued)
	f.agent.pasted = queued
	if !f.loseInput() && !f.agent.dialog {
		f.agent.box += envelope + string(queued.ID)
	}
}

// prepare tells the hook which prompt to let through, as the watchdog does for either way.
func (f *fixture) prepare(queued persona.QueuedMessage) {
	f.agent.resumes = f.bindings[queued.Thread].Conversation
	for _, part := range partsOf(queued) {
		m := f.find(part.ID)
		m.preparedEdits = m.edits
	}
	f.agent.prepared = queued.ID
	f.pasted = queued.ID
}

func (f *fixture) offer(submission persona.Submit) {
	f.prepare(submission.Message)
	f.link.offered = append(f.link.offered, modRequest{id: submission.Request, message: submission.Message})
}

// poll gives the mod each offered request that is newer than the last one that it has taken.
func (f *fixture) poll() {
	for _, request := range f.link.offered {
		if f.link.connected && f.agent.mod.listens() && request.id > max(f.agent.mod.taken, f.link.taken) {
			f.link.taken = request.id
			f.agent.take(request)
		}
	}
}

// serveMod offers an open submission again after a restart, and tells the state whether the mod listens.
func (f *fixture) serveMod() {
	a := &f.agent
	if delivery := f.state.Delivery; delivery.Phase == persona.Submitted && !requestsHave(f.link.offered, delivery.Message.ID) {
		f.reach(offeredAgain)
		f.offer(persona.Submit{Message: delivery.Message, Request: delivery.Request})
	}
	f.apply(persona.Synced{ModListening: f.link.connected && a.mod.listens(), Ready: a.turn == "" && !a.dialog})
	if !f.link.connected {
		f.link.connected = true
		f.link.taken = a.mod.taken
	}
	f.poll()
}

func (f *fixture) nextLaunchHasMod() bool {
	return f.wantsMod && f.state.WhyModFailed(f.settings.AgentVersion) == ""
}

// halt ends the process on purpose, and starts the next one.
func (f *fixture) halt(why string) {
	f.apply(persona.Halting{Reason: why})
	f.crash()
}

// allow has an owner allow the oldest open request, which closes its dialog.
func (f *fixture) allow() {
	f.drain()
	if open := f.state.OpenRequests(); len(open) > 0 {
		f.deciding = true
		f.apply(persona.Decided{Request: open[0].ID, Decision: approval.Decision{Verdict: approval.Allow}})
		f.deciding = false
		f.agent.dialog = false
		f.agent.hook(agent.Event{Kind: agent.CallEnded, Subagent: "helper", Call: open[0].ID})
		f.agent.startWaiting()
	}
}

func (f *fixture) press(action agent.Action) {
	a := &f.agent
	// A cursor key is also pressed during a turn, to see whether the agent hangs.
	if action != agent.Interrupt && (action != agent.Probe || f.settings.HangLimit == 0) {
		require.True(f.t, f.lastView.Screen == agent.Prompt && f.lastView.Activity == agent.Idle, "%s outside the idle prompt", action)
	}
	require.False(f.t, action == agent.Submit && a.dialog, "Enter lands on a dialog")
	if f.loseInput() || a.dialog && action != agent.Interrupt {
		return
	}
	switch action {
	case agent.Submit, agent.SubmitSafely:
		require.Equal(f.t, envelope+string(f.pasted), a.box, "a person's text is submitted")
		require.False(f.t, f.modHas(f.pasted), "the keys enter what the mod has")
		a.submitBox()
	case agent.Erase:
		require.Equal(f.t, envelope+string(f.pasted), a.box, "a person's text is erased")
		a.box = ""
	case agent.Stash:
		require.Empty(f.t, a.stash, "a stash is overwritten")
		a.stash = a.box
		a.box = ""
	case agent.Probe:
		a.cursor++
	case agent.Interrupt:
		require.True(f.t, f.state.Turn.Interrupt || f.settings.HangLimit > 0, "Escape that nobody asked for")
		a.escape()
	default:
		require.FailNow(f.t, "an unexpected key", action)
	}
}

// partsOf returns the stored messages that one prompt carries.
func partsOf(queued persona.QueuedMessage) []persona.QueuedMessage {
	if !queued.Stored() {
		return nil
	}
	return append([]persona.QueuedMessage{queued}, queued.Joined...)
}

// ready returns a fixture whose agent has had its init prompt and is idle.
func ready(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t)
	f.run(5 * time.Second)
	require.Equal(t, persona.StatusIdle, f.state.Report().Status)
	f.effects = nil
	f.agent.submitted = nil
	return f
}

// count returns how many of the effects have the type E.
func count[E persona.Effect](effects []persona.Effect) int {
	n := 0
	for _, effect := range effects {
		if _, ok := effect.(E); ok {
			n++
		}
	}
	return n
}

// runUntil lets time pass with an agent that answers only the init prompt.
func (f *fixture) runUntil(reached func() bool) {
	for end := f.now.Add(time.Hour); !reached(); f.now = f.now.Add(500 * time.Millisecond) {
		require.True(f.t, f.now.Before(end), "the condition does not come true within an hour")
		if f.state.Turn.Message.IsInit() {
			f.agent.stop(agent.Stopped)
		}
		f.quietRound()
	}
}
