package persona_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
)

// drawSettings switches each of the optional features on or off.
func (r *fixture) drawSettings(t *rapid.T) {
	r.settings.PerThread = rapid.Bool().Draw(t, "threads")
	r.settings.UsageReserve = 20
	r.settings.Joins = rapid.Bool().Draw(t, "joins")
	// Only a persona that requires no server is given a message without a look at its pane.
	if rapid.Bool().Draw(t, "no required server") {
		r.settings.Require = nil
	}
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
		func() {
			a.fault = agent.UsageLimit
			a.stop(agent.Faulted)
		},
		a.useTool, a.escape, a.beginCall, a.openDialog, r.crash,
		func() { a.prompt(a.fresh("cron")) },
		atPrompt(r.personEnters), r.compact,
		func() {
			a.spool = append(a.spool, agent.Event{Kind: agent.Stopped, Launch: "old", Turn: a.turn, Text: "stale"})
		},
	}
}

// personEnters is a person's Enter on whatever is in the box.
func (r *fixture) personEnters() {
	a := &r.agent
	// No hook tells of a command, so a person's Enter on one is like any key between a look and the watchdog's own.
	if strings.HasPrefix(a.box, envelope+"mend-") || strings.HasPrefix(a.box, envelope+"switch-") {
		return
	}
	// With the mod dead, nothing can refuse an old envelope that a person sends. That run is the person's own.
	isOpenPaste := r.state.Delivery.Phase == persona.Pasted && a.prepared == a.pasted.ID
	// The same holds for one that has run, until the watchdog has heard of that and tells the hook.
	hasJustRun := r.state.Delivery.Message.Stored() && slices.Contains(a.recent, envelope+string(r.state.Delivery.Message.ID))
	if a.mod.dead && !isOpenPaste || hasJustRun {
		a.pasted = persona.QueuedMessage{}
	}
	a.submitBox()
}

// troubles are what a person, the machine or the watchdog itself may do to either way.
func (r *fixture) troubles() []func() {
	a := &r.agent
	return []func(){
		r.restartWatchdog, a.loseServer, r.allow,
		func() { a.serverDown = false },
		func() { r.lossy = true },
		func() { a.box += "words" },
		func() { a.box = "" },
		func() { a.copyMode = !a.copyMode },
		r.interrupt,
		func() {
			r.drain()
			r.halt("restart")
		},
	}
}

// modTroubles matter only where the mod is wanted.
func (r *fixture) modTroubles() []func() {
	a := &r.agent
	return []func(){
		a.escape, r.interrupt, r.restartWatchdog, a.reloadMod,
		func() { r.reachIf(eventRepeated, a.repeatEvent(0)) },
		func() { r.reachIf(eventRepeated, a.repeatEvent(2)) },
		func() { a.mod.userBlocks = true },
		func() { a.killMod(false) },
		func() { a.killMod(true) },
		func() { r.modBroken = true },
		func() { r.apply(persona.RetryAsked{}) },
		r.rejectMod,
	}
}

func (r *fixture) interrupt() {
	r.drain()
	r.apply(persona.InterruptAsked{})
}

// rejectMod ends the process, and has the next one refuse to start with the mod.
func (r *fixture) rejectMod() {
	if r.nextLaunchHasMod() {
		r.drain()
		r.apply(persona.RunnerChanged{Launch: r.agent.fresh("launch"), Process: persona.Backoff})
		r.apply(persona.ModRejected{})
	}
}

// takeBack is a sender who edits or cancels one of the latest messages, whatever its state.
func (r *fixture) takeBack(t *rapid.T) {
	if len(r.messages) == 0 {
		return
	}
	m := r.messages[len(r.messages)-1-rapid.IntRange(0, min(2, len(r.messages)-1)).Draw(t, "back")]
	r.drain()
	if rapid.Bool().Draw(t, "cancels") {
		r.apply(persona.CancelAsked{ID: m.queued.ID, Reason: "its sender deleted it"})
		r.reachIf(cancelled, m.state == message.Cancelled)
		return
	}
	r.apply(persona.RewordAsked{ID: m.queued.ID, Text: "other words"})
}

// steps are the moves from which a run is drawn. A move that is listed twice is twice as likely.
func (r *fixture) steps() map[string]func(*rapid.T) {
	a := &r.agent
	pick := func(t *rapid.T, acts []func()) func() { return acts[rapid.IntRange(0, len(acts)-1).Draw(t, "act")] }
	calm := func(*rapid.T) { r.round(nothing, nothing) }
	steps := map[string]func(*rapid.T){
		"look": calm, "look again": calm, "look once more": calm,
		"send": func(t *rapid.T) {
			r.thread = rapid.SampledFrom([]string{"", "first", "second"}).Draw(t, "thread")
			r.user = rapid.SampledFrom([]string{"one", "another", ""}).Draw(t, "user")
			r.send(rapid.SampledFrom([]message.Role{message.Owner, message.Persona}).Draw(t, "role"))
		},
		"job":       func(t *rapid.T) { r.runJob(rapid.Bool().Draw(t, "fresh")) },
		"usage":     func(t *rapid.T) { r.setUsage(rapid.SampledFrom([]float64{10, 85}).Draw(t, "used")) },
		"send more": func(*rapid.T) { r.send(message.Owner) },
		"take back": r.takeBack,
		"race": func(t *rapid.T) {
			// The interlock keeps a new call from its dialog, but not an earlier one, nor a turn from starting.
			r.round(pick(t, r.randomEvents()), pick(t, []func(){nothing, a.openDialog, a.beginCall, func() { a.prompt(a.fresh("cron")) }}))
		},
		"agent": func(t *rapid.T) { pick(t, r.randomEvents())() },
		"wait": func(t *rapid.T) {
			r.now = r.now.Add(rapid.SampledFrom([]time.Duration{time.Second, 3 * time.Second, 11 * time.Second, 21 * time.Second}).Draw(t, "for"))
		},
		"trouble": func(t *rapid.T) { pick(t, r.troubles())() },
	}
	if r.wantsMod {
		steps["mod trouble"] = func(t *rapid.T) { pick(t, r.modTroubles())() }
	}
	return steps
}

// settle is a person who answers what waits for them, and then leaves the persona to finish its work.
func (r *fixture) settle() {
	a := &r.agent
	a.serverDown = false
	r.setUsage(0)
	for range 40 {
		// A retry would also give the mod another try, so it is asked for only where the persona waits for one.
		status := r.state.Report().Status
		if status == persona.StatusBlocked || status == persona.StatusLimited {
			r.apply(persona.RetryAsked{})
		}
		a.openDialog()
		if a.dialog {
			a.escape()
		}
		stuck := r.state.Report().Stuck
		if stuck != "" || strings.Contains(a.box, envelope) && a.box != envelope+string(r.pasted) {
			a.box = ""
		}
		if stuck == persona.HoldMod {
			a.stash = "" // a process is not replaced while it holds a person's text
		}
		r.run(30 * time.Second)
		if report := r.state.Report(); report.Status == persona.StatusIdle && report.Queued == 0 && r.hadInit {
			return
		}
	}
}

func TestNoOrderOfEventsBreaksThePromise(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
		}
	}
	runs := 0
	reached := map[milestone]int{}
	rapid.Check(t, func(t *rapid.T) {
		r := newFixtureBy(t, rapid.SampledFrom([]agent.Way{agent.ByMod, agent.ByKeys, agent.ByMod}).Draw(t, "way"))
		r.drawSettings(t)
		r.run(2 * time.Second)
		t.Repeat(r.steps())
		r.settle()

		report := r.state.Report()
		for _, m := range r.messages {
			require.True(t, m.state.Ended(), "%s is lost in state %s: %+v", m.queued.ID, m.state, report)
		}
		require.True(t, r.hadInit, "the process never gets its init prompt: %+v", report)
		require.Equal(t, persona.StatusIdle, report.Status, "the persona never comes to rest: %+v", report)
		if !r.settings.PerThread {
			require.Empty(t, r.state.Thread, "the persona does not return to its main conversation")
		}
		runs++
		for m := range r.reached {
			reached[m]++
		}
	})
	// The share is low enough for any seed, and rounds to nothing in a short trial.
	for _, m := range milestones {
		t.Logf("in %d of %d runs %s", reached[m], runs, m)
		assert.GreaterOrEqual(t, reached[m], runs/200, "in too few runs %s", m)
	}
}
