package persona_test

import (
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
	"pantheon/internal/testkit/property"
)

// drawSettings switches each of the optional features on or off.
func (f *fixture) drawSettings(t *rapid.T) {
	f.settings.PerThread = rapid.Bool().Draw(t, "threads")
	f.settings.UsageReserve = 20
	f.settings.Joins = rapid.Bool().Draw(t, "joins")
	// Only a persona that requires no server is given a message without a capture of its pane.
	if rapid.Bool().Draw(t, "no required server") {
		f.settings.Require = nil
	}
	if rapid.Bool().Draw(t, "approvals") {
		f.agent.asksByHook = true
		f.settings.ApprovalLimit = 20 * time.Second
	}
	if rapid.Bool().Draw(t, "hangs") {
		f.settings.HangLimit = 20 * time.Second
	}
	// The simulated agent never registers this job, so the heartbeat's prompts come between the messages.
	if !f.settings.PerThread && rapid.Bool().Draw(t, "session jobs") {
		f.settings.Jobs.Declared = append(f.settings.Jobs.Declared, heartbeat.Declare(cron.Job{Name: "daily", Schedule: "0 7 * * *", Prompt: "Plan the day"}))
	}
}

// randomEvents returns all that can happen between two steps of the watchdog. An event that is listed twice is twice as likely.
func (f *fixture) randomEvents() []func() {
	a := &f.agent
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
		a.useTool, a.escape, a.beginCall, a.openDialog, f.crash,
		func() { a.prompt(a.newID("cron")) },
		atPrompt(f.personEnters), f.compact,
		func() {
			a.spool = append(a.spool, agent.Event{Kind: agent.Stopped, Launch: "old", Turn: a.turn, Text: "stale"})
		},
	}
}

// personEnters has a person press Enter on whatever is in the box.
func (f *fixture) personEnters() {
	a := &f.agent
	// No hook tells of a command, so a person's Enter on one is like any key between a capture and the watchdog's own.
	if strings.HasPrefix(a.box, envelope+"mend-") || strings.HasPrefix(a.box, envelope+"switch-") {
		return
	}
	// With the mod dead, nothing can refuse an old envelope that a person sends. That run is the person's own.
	isOpenPaste := f.state.Delivery.Phase == persona.Pasted && a.prepared == a.pasted.ID
	// The same holds for one that has run, until the watchdog has heard of that and tells the hook.
	hasJustRun := f.state.Delivery.Message.Stored() && slices.Contains(a.recent, envelope+string(f.state.Delivery.Message.ID))
	if a.mod.dead && !isOpenPaste || hasJustRun {
		a.pasted = persona.QueuedMessage{}
	}
	a.submitBox()
}

// troubles returns what a person, the machine or the watchdog itself may do, both with the mod and with keys.
func (f *fixture) troubles() []func() {
	a := &f.agent
	return []func(){
		f.restartWatchdog, a.loseServer, f.allow,
		func() { a.serverDown = false },
		func() { f.losesNextInput = true },
		func() { a.box += "words" },
		func() { a.box = "" },
		func() { a.copyMode = !a.copyMode },
		f.interrupt,
		func() {
			f.drain()
			f.halt("restart")
		},
	}
}

// modTroubles returns the troubles that matter only where the configuration allows the mod.
func (f *fixture) modTroubles() []func() {
	a := &f.agent
	return []func(){
		a.escape, f.interrupt, f.restartWatchdog, a.reloadMod,
		func() { f.reachIf(eventRepeated, a.repeatEvent(0)) },
		func() { f.reachIf(eventRepeated, a.repeatEvent(2)) },
		func() { a.mod.userBlocks = true },
		func() { a.killMod(false) },
		func() { a.killMod(true) },
		func() { f.modBroken = true },
		func() { f.apply(persona.RetryAsked{}) },
		f.rejectMod,
	}
}

func (f *fixture) interrupt() {
	f.drain()
	f.apply(persona.InterruptAsked{})
}

// rejectMod ends the process, and has the next one refuse to start with the mod.
func (f *fixture) rejectMod() {
	if f.nextLaunchHasMod() {
		f.drain()
		f.apply(persona.RunnerChanged{Launch: f.agent.newID("launch"), Process: persona.Backoff})
		f.apply(persona.ModRejected{})
	}
}

// takeBack has a sender edit or cancel one of the latest messages, whatever its state.
func (f *fixture) takeBack(t *rapid.T) {
	if len(f.messages) == 0 {
		return
	}
	last := len(f.messages) - 1
	m := f.messages[last-rapid.IntRange(0, min(2, last)).Draw(t, "back")]
	f.drain()
	if rapid.Bool().Draw(t, "cancels") {
		f.apply(persona.CancelAsked{ID: m.queued.ID, Reason: "its sender deleted it"})
		f.reachIf(cancelled, m.state == message.Cancelled)
		return
	}
	f.apply(persona.RewordAsked{ID: m.queued.ID, Text: "other words"})
}

// steps are the moves from which a run is drawn. A move that is listed twice is twice as likely.
func (f *fixture) steps() map[string]func(*rapid.T) {
	a := &f.agent
	pick := func(t *rapid.T, acts []func()) func() { return acts[rapid.IntRange(0, len(acts)-1).Draw(t, "act")] }
	quiet := func(*rapid.T) { f.quietRound() }
	steps := map[string]func(*rapid.T){
		"look": quiet, "look again": quiet, "look once more": quiet,
		"send": func(t *rapid.T) {
			f.thread = rapid.SampledFrom([]string{"", "first", "second"}).Draw(t, "thread")
			f.user = rapid.SampledFrom([]string{"one", "another", ""}).Draw(t, "user")
			f.send(rapid.SampledFrom([]message.Role{message.Owner, message.Persona}).Draw(t, "role"))
		},
		"job":       func(t *rapid.T) { f.runJob(rapid.Bool().Draw(t, "fresh")) },
		"usage":     func(t *rapid.T) { f.setUsage(rapid.SampledFrom([]float64{10, 85}).Draw(t, "used")) },
		"send more": func(*rapid.T) { f.send(message.Owner) },
		"take back": f.takeBack,
		"race": func(t *rapid.T) {
			// The interlock keeps a new call from its dialog, but not an earlier one, nor a turn from starting.
			f.round(pick(t, f.randomEvents()), pick(t, []func(){nothing, a.openDialog, a.beginCall, func() { a.prompt(a.newID("cron")) }}))
		},
		"agent": func(t *rapid.T) { pick(t, f.randomEvents())() },
		"wait": func(t *rapid.T) {
			f.now = f.now.Add(rapid.SampledFrom([]time.Duration{time.Second, 3 * time.Second, 11 * time.Second, 21 * time.Second}).Draw(t, "for"))
		},
		"trouble": func(t *rapid.T) { pick(t, f.troubles())() },
	}
	if f.wantsMod {
		steps["mod trouble"] = func(t *rapid.T) { pick(t, f.modTroubles())() }
	}
	return steps
}

// settle has a person clear whatever waits for them, and then leaves the persona to finish its work.
func (f *fixture) settle() {
	a := &f.agent
	a.serverDown = false
	f.setUsage(0)
	for range 40 {
		// A retry would also give the mod another try, so it is asked for only where the persona waits for one.
		status := f.state.Report().Status
		if status == persona.StatusBlocked || status == persona.StatusLimited {
			f.apply(persona.RetryAsked{})
		}
		a.openDialog()
		if a.dialog {
			a.escape()
		}
		stuck := f.state.Report().Stuck
		hasStrayEnvelope := strings.Contains(a.box, envelope) && a.box != envelope+string(f.pasted)
		if stuck != "" || hasStrayEnvelope {
			a.box = ""
		}
		if stuck == persona.HoldMod {
			a.stash = "" // a process is not replaced while it holds a person's text
		}
		f.run(30 * time.Second)
		if report := f.state.Report(); report.Status == persona.StatusIdle && report.Queued == 0 && f.hadInit {
			return
		}
	}
}

func TestNoOrderOfEventsBreaksThePromise(t *testing.T) {
	property.SetDefault(t, "rapid.checks", "1500")
	property.SetDefault(t, "rapid.steps", "80")
	runs := 0
	reached := map[milestone]int{}
	property.Check(t, func(t *rapid.T) {
		f := newFixtureBy(t, rapid.SampledFrom([]agent.Way{agent.ByMod, agent.ByKeys, agent.ByMod}).Draw(t, "way"))
		f.drawSettings(t)
		f.run(2 * time.Second)
		t.Repeat(f.steps())
		f.settle()

		report := f.state.Report()
		for _, m := range f.messages {
			require.True(t, m.state.Ended(), "%s is lost in state %s: %+v", m.queued.ID, m.state, report)
		}
		require.True(t, f.hadInit, "the process never gets its init prompt: %+v", report)
		require.Equal(t, persona.StatusIdle, report.Status, "the persona never comes to rest: %+v", report)
		if !f.settings.PerThread {
			require.Empty(t, f.state.Thread, "the persona does not return to its main conversation")
		}
		runs++
		for m := range f.reached {
			reached[m]++
		}
	})
	// The share is low enough for any seed, and rounds to nothing in a short trial.
	for _, m := range milestones {
		t.Logf("in %d of %d runs %s", reached[m], runs, m)
		assert.GreaterOrEqual(t, reached[m], runs/200, "in too few runs %s", m)
	}
}
