package persona_test

import (
	"slices"

	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// The fixture calls these checks as it carries out the effects, so they hold in every test that uses it.

// A milestone is a situation that the generated runs must reach, or the checks would pass without having been tried.
type milestone string

const (
	submitted          milestone = "a message is submitted"
	pastedAfterRefusal milestone = "a message is refused from the mod, and then pasted"
	aborted            milestone = "the mod is asked to stop a turn"
	modLeft            milestone = "a process whose mod is dead is replaced"
	keysAfterModDeath  milestone = "a message is pasted after the mod has died"
	modRegained        milestone = "a message is submitted after the mod has died"
	eventRepeated      milestone = "an event of the mod's is spooled twice"
	offeredAgain       milestone = "a new watchdog offers a submission again"
	passedInit         milestone = "a message runs ahead of the init prompt"
	broughtHarness     milestone = "a message brings the harness along"
	ranAgain           milestone = "a message runs again"
	joined             milestone = "a message joins another"
	addedToTurn        milestone = "a message is added to a running turn"
	edited             milestone = "a message runs with its edit"
	ranFresh           milestone = "a job runs in a conversation of its own"
	ranLate            milestone = "a job runs after it has given way"
	cancelled          milestone = "a waiting message is cancelled"
)

var milestones = []milestone{
	submitted, pastedAfterRefusal, aborted, modLeft, keysAfterModDeath, modRegained,
	eventRepeated, offeredAgain, passedInit, broughtHarness, ranAgain, joined, addedToTurn, edited, cancelled, ranFresh, ranLate,
}

func (r *fixture) reach(m milestone) { r.reached[m] = true }

func (r *fixture) reachIf(m milestone, applies bool) {
	if applies {
		r.reach(m)
	}
}

func (r *fixture) started(m *stored, joinedTo message.ID) {
	require.Equal(r.t, message.Queued, m.state)
	if joinedTo != "" {
		speaker := r.find(joinedTo).queued.Speaker
		require.True(r.t, r.settings.Joins && speaker.User != "" && speaker == m.queued.Speaker, "a message joins another person's or place's")
		r.reach(joined)
	}
	m.starts++
	if m.starts > 1 {
		require.True(r.t, m.queued.Retry, "a message starts again without being marked")
	} else {
		r.checkOrder(m.queued)
	}
	m.state = message.Started
}

// checkOrder lets a message pass an older one of its sender's only if that waits in another thread, which has been poisoned.
func (r *fixture) checkOrder(queued persona.QueuedMessage) {
	for _, other := range r.messages {
		overtook := other.starts > 0 && other.queued.Role == queued.Role && other.queued.Seq > queued.Seq
		if r.settings.Joins && other.queued.Speaker != queued.Speaker {
			continue // a speaker's later words pass those of others
		}
		excused := (r.settings.PerThread || queued.Role == message.Job) && r.poisoned[queued.Thread] && other.queued.Thread != queued.Thread
		require.False(r.t, overtook && !excused, "one sender's messages are out of order")
	}
}

func (r *fixture) checkOutcome(id message.ID, outcome message.Outcome) {
	require.True(r.t, outcome.State.Ended())
	switch {
	case outcome.State == message.Answered && outcome.NoNotice:
		require.Positive(r.t, r.find(id).runs, "a message is answered that the model never had")
	case outcome.State == message.Answered:
		require.Contains(r.t, outcome.Reply, envelope+string(id), "the answer is another origin's")
	default:
		require.NotEmpty(r.t, outcome.Reason)
	}
}

// modHas reports whether the mod may yet start the message.
func (r *fixture) modHas(id message.ID) bool {
	return requestsHave(r.link.offered, id) || requestsHave(r.agent.mod.waiting, id)
}

func (r *fixture) checkPaste(queued persona.QueuedMessage) {
	view := r.looked
	require.True(r.t, view.Screen == agent.Prompt && view.Activity == agent.Idle && view.Box == agent.Empty && !r.agent.copyMode,
		"a paste outside the idle, empty prompt")
	r.checkHandOver(queued)
	if queued.Stored() {
		refusal := persona.Noted{ID: queued.ID, Text: "the agent refused it from the mod, so it goes by keys: the user has interrupted"}
		isRefusal := func(effect persona.Effect) bool { return effect == refusal }
		r.reachIf(pastedAfterRefusal, r.agent.mod.refuses && slices.ContainsFunc(r.effects, isRefusal))
		r.reachIf(keysAfterModDeath, r.reached[modLeft] && !r.agent.mod.launched)
	}
}

func (r *fixture) checkSubmission(submission persona.Submit) {
	queued := submission.Message
	require.True(r.t, r.agent.mod.launched, "a submission to a process without the mod")
	require.Greater(r.t, submission.Request, r.link.taken, "the mod would take the request for an old one")
	r.checkHandOver(queued)
	r.reachIf(submitted, queued.Stored())
	r.reachIf(modRegained, queued.Stored() && r.reached[modLeft])
}

// checkHandOver holds for both ways.
func (r *fixture) checkHandOver(queued persona.QueuedMessage) {
	require.False(r.t, r.gated && queued.Command == "", "a turn starts without its server")
	require.False(r.t, r.modHas(queued.ID), "a message is handed over while the mod has it")
	require.False(r.t, slices.Contains(r.agent.queued, envelope+string(queued.ID)), "a message is handed over while its paste waits in the agent")
	if !queued.Stored() {
		return
	}
	require.Equal(r.t, message.Queued, r.find(queued.ID).state)
	if queued.GivesWay && r.state.Delivery.Pastes <= 1 && !r.agent.mod.refuses {
		isScarce := func(window agent.Window) bool { return 100-window.Percent < float64(r.settings.UsageReserve) }
		require.False(r.t, slices.ContainsFunc(r.settings.Windows.Current(r.now), isScarce), "a job uses the reserve")
		r.reachIf(ranLate, queued.HasGivenWay)
	}
	if queued.WithHarness == "" {
		require.Equal(r.t, r.settings.Harness, r.state.Init.Applied, "a message goes ahead of the harness")
		require.False(r.t, r.compacted[r.agent.conversation], "a message goes into a conversation that has lost the harness")
	} else {
		require.Equal(r.t, r.settings.Harness, queued.WithHarness, "a message brings an old harness")
	}
	r.checkThread(queued.Thread)
}

func (r *fixture) checkThread(thread string) {
	if !r.settings.PerThread && !message.IsRunThread(thread) {
		thread = ""
	}
	r.reachIf(ranFresh, message.IsRunThread(thread))
	if earlier, used := r.threadIn[r.agent.conversation]; used {
		require.Equal(r.t, earlier, thread, "a message goes into another thread's conversation")
	}
	r.threadIn[r.agent.conversation] = thread
}

// ran judges by what the model gets, because a dead mod hides that from the watchdog.
func (r *fixture) ran(queued persona.QueuedMessage) {
	conversation := r.agent.conversation
	if queued.IsInit() || queued.WithHarness != "" {
		r.read[conversation] = true
		r.compacted[conversation] = false
		r.hasHarness[envelope+string(queued.ID)] = true
		r.hadInit = true
	}
	if !queued.Stored() {
		return
	}
	for _, part := range partsOf(queued) {
		part.Retry = part.Retry || queued.Retry // the prompt has one mark for all
		r.partRan(part, queued.Seen && part.Seen)
	}
	require.True(r.t, r.read[conversation], "%s reaches a conversation that has never had the harness", queued.ID)
	r.checkThread(queued.Thread)
	r.reachIf(passedInit, !r.hadInit)
	r.reachIf(broughtHarness, queued.WithHarness != "")
}

// partRan checks one message of a prompt. isLeftOut is true if the prompt relies on the conversation to have its words.
func (r *fixture) partRan(part persona.QueuedMessage, isLeftOut bool) {
	m := r.find(part.ID)
	require.NotEqual(r.t, message.Cancelled, m.state, "the model gets %s, which was cancelled", part.ID)
	require.Equal(r.t, m.edits, m.preparedEdits, "the model gets %s without its edit", part.ID)
	if isLeftOut {
		require.Positive(r.t, m.runs, "%s is left out, although the model has never had it", part.ID)
		r.reach(addedToTurn)
		return
	}
	m.runs++
	require.True(r.t, m.runs == 1 || part.Retry, "the model gets %s again without the mark of a retry", part.ID)
	r.reachIf(ranAgain, m.runs > 1)
	r.reachIf(edited, m.edits > 0)
}

// compact costs the conversation its harness, unless that came so lately that the summary keeps it.
func (r *fixture) compact() {
	a := &r.agent
	isNew := func(prompt string) bool { return r.hasHarness[prompt] }
	if !slices.ContainsFunc(a.recent, isNew) {
		r.compacted[a.conversation] = true
	}
	a.hook(agent.Event{Kind: agent.Compacted})
}

func (r *fixture) checkAbort() {
	require.True(r.t, r.agent.mod.launched, "an abort in a process without the mod")
	require.True(r.t, r.state.Turn.Interrupt || r.settings.HangLimit > 0, "an abort that nobody asked for")
	r.reach(aborted)
}

// checkReplacement goes by the last look, since nothing can keep a person from typing after it.
func (r *fixture) checkReplacement() {
	if !r.state.Process.Live() {
		return
	}
	view := r.looked
	require.True(r.t, view.Screen == agent.Prompt && view.Activity == agent.Idle, "a replacement cuts off a turn or a dialog")
	require.True(r.t, !view.Stashed && (view.Box == agent.Empty || view.Box == agent.Own), "a replacement loses a person's text")
	r.reachIf(modLeft, r.agent.mod.dead)
}
