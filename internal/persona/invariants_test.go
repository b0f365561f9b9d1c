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

func (f *fixture) reach(m milestone) { f.reached[m] = true }

func (f *fixture) reachIf(m milestone, applies bool) {
	if applies {
		f.reach(m)
	}
}

// recordStart checks that a message may start, and marks it as started.
func (f *fixture) recordStart(m *storedMessage, joinedTo message.ID) {
	require.Equal(f.t, message.Queued, m.state)
	if joinedTo != "" {
		speaker := f.find(joinedTo).queued.Speaker
		require.True(f.t, f.settings.Joins && speaker.User != "" && speaker == m.queued.Speaker, "a message joins another person's or place's")
		f.reach(joined)
	}
	m.starts++
	if m.starts > 1 {
		require.True(f.t, m.queued.Retry, "a message starts again without being marked")
	} else {
		f.checkOrder(m.queued)
	}
	m.state = message.Started
}

// checkOrder checks that no later message of the same sender has started before this one. A message that waits in a
// poisoned thread may be passed by those of other threads.
func (f *fixture) checkOrder(queued persona.QueuedMessage) {
	for _, other := range f.messages {
		overtook := other.starts > 0 && other.queued.Role == queued.Role && other.queued.Seq > queued.Seq
		if f.settings.Joins && other.queued.Speaker != queued.Speaker {
			continue // a speaker's later words pass those of others
		}
		excused := (f.settings.PerThread || queued.Role == message.Job) && f.poisoned[queued.Thread] && other.queued.Thread != queued.Thread
		require.False(f.t, overtook && !excused, "one sender's messages are out of order")
	}
}

func (f *fixture) checkOutcome(id message.ID, outcome message.Outcome) {
	require.True(f.t, outcome.State.Ended())
	switch {
	case outcome.State == message.Answered && outcome.NoNotice:
		require.Positive(f.t, f.find(id).runs, "a message is answered that the model never had")
	case outcome.State == message.Answered:
		require.Contains(f.t, outcome.Reply, envelope+string(id), "the answer is another origin's")
	default:
		require.NotEmpty(f.t, outcome.Reason)
	}
}

// modHas reports whether the mod may yet start the message.
func (f *fixture) modHas(id message.ID) bool {
	return requestsHave(f.link.offered, id) || requestsHave(f.agent.mod.waiting, id)
}

func (f *fixture) checkPaste(queued persona.QueuedMessage) {
	view := f.lastView
	require.True(f.t, view.Screen == agent.Prompt && view.Activity == agent.Idle && view.Box == agent.Empty && !f.agent.copyMode,
		"a paste outside the idle, empty prompt")
	f.checkHandOver(queued)
	if queued.Stored() {
		refusal := persona.Noted{ID: queued.ID, Text: "the agent refused it from the mod, so it goes by keys: the user has interrupted"}
		isRefusal := func(effect persona.Effect) bool { return effect == refusal }
		f.reachIf(pastedAfterRefusal, f.agent.mod.refuses && slices.ContainsFunc(f.effects, isRefusal))
		f.reachIf(keysAfterModDeath, f.reached[modLeft] && !f.agent.mod.launched)
	}
}

func (f *fixture) checkSubmission(submission persona.Submit) {
	queued := submission.Message
	require.True(f.t, f.agent.mod.launched, "a submission to a process without the mod")
	require.Greater(f.t, submission.Request, f.link.taken, "the mod would take the request for an old one")
	f.checkHandOver(queued)
	f.reachIf(submitted, queued.Stored())
	f.reachIf(modRegained, queued.Stored() && f.reached[modLeft])
}

// checkHandOver checks what must hold before a message is pasted or submitted.
func (f *fixture) checkHandOver(queued persona.QueuedMessage) {
	require.False(f.t, f.missesServer && queued.Command == "", "a turn starts without its server")
	require.False(f.t, f.modHas(queued.ID), "a message is handed over while the mod has it")
	require.False(f.t, slices.Contains(f.agent.queued, envelope+string(queued.ID)), "a message is handed over while its paste waits in the agent")
	if !queued.Stored() {
		return
	}
	require.Equal(f.t, message.Queued, f.find(queued.ID).state)
	if queued.GivesWay && f.state.Delivery.Pastes <= 1 && !f.agent.mod.refuses {
		isScarce := func(window agent.Window) bool { return 100-window.Percent < float64(f.settings.UsageReserve) }
		require.False(f.t, slices.ContainsFunc(f.settings.Windows.Current(f.now), isScarce), "a job uses the reserve")
		f.reachIf(ranLate, queued.HasGivenWay)
	}
	if queued.WithHarness == "" {
		require.Equal(f.t, f.settings.Harness, f.state.Init.Applied, "a message goes ahead of the harness")
		require.False(f.t, f.hasLostHarness[f.agent.conversation], "a message goes into a conversation that has lost the harness")
	} else {
		require.Equal(f.t, f.settings.Harness, queued.WithHarness, "a message brings an old harness")
	}
	f.checkThread(queued.Thread)
}

// checkThread checks that the open conversation has had no message of another thread.
func (f *fixture) checkThread(thread string) {
	if !f.settings.PerThread && !message.IsRunThread(thread) {
		thread = ""
	}
	f.reachIf(ranFresh, message.IsRunThread(thread))
	if earlier, used := f.threadIn[f.agent.conversation]; used {
		require.Equal(f.t, earlier, thread, "a message goes into another thread's conversation")
	}
	f.threadIn[f.agent.conversation] = thread
}

// checkRun checks a prompt as it reaches the model. The watchdog's own record would not do, since a dead mod reports nothing.
func (f *fixture) checkRun(queued persona.QueuedMessage) {
	conversation := f.agent.conversation
	if queued.IsInit() || queued.WithHarness != "" {
		f.hasReadHarness[conversation] = true
		f.hasLostHarness[conversation] = false
		f.carriesHarness[envelope+string(queued.ID)] = true
		f.hadInit = true
	}
	if !queued.Stored() {
		return
	}
	for _, part := range partsOf(queued) {
		part.Retry = part.Retry || queued.Retry // the prompt has one mark for all
		f.checkPartOfRun(part, queued.Seen && part.Seen)
	}
	require.True(f.t, f.hasReadHarness[conversation], "%s reaches a conversation that has never had the harness", queued.ID)
	f.checkThread(queued.Thread)
	f.reachIf(passedInit, !f.hadInit)
	f.reachIf(broughtHarness, queued.WithHarness != "")
}

// checkPartOfRun checks one message of a prompt. isLeftOut is true if the prompt relies on the conversation to have its words.
func (f *fixture) checkPartOfRun(part persona.QueuedMessage, isLeftOut bool) {
	m := f.find(part.ID)
	require.NotEqual(f.t, message.Cancelled, m.state, "the model gets %s, which was cancelled", part.ID)
	require.Equal(f.t, m.edits, m.preparedEdits, "the model gets %s without its edit", part.ID)
	if isLeftOut {
		require.Positive(f.t, m.runs, "%s is left out, although the model has never had it", part.ID)
		f.reach(addedToTurn)
		return
	}
	m.runs++
	require.True(f.t, m.runs == 1 || part.Retry, "the model gets %s again without the mark of a retry", part.ID)
	f.reachIf(ranAgain, m.runs > 1)
	f.reachIf(edited, m.edits > 0)
}

// compact compacts the conversation. That loses the harness, unless one of the recent prompts carried it.
func (f *fixture) compact() {
	a := &f.agent
	carriesHarness := func(prompt string) bool { return f.carriesHarness[prompt] }
	if !slices.ContainsFunc(a.recent, carriesHarness) {
		f.hasLostHarness[a.conversation] = true
	}
	a.hook(agent.Event{Kind: agent.Compacted})
}

func (f *fixture) checkAbort() {
	require.True(f.t, f.agent.mod.launched, "an abort in a process without the mod")
	require.True(f.t, f.state.Turn.Interrupt || f.settings.HangLimit > 0, "an abort that nobody asked for")
	f.reach(aborted)
}

// checkReplacement checks that replacing the process loses nothing. It goes by the last capture, since nothing can keep a
// person from typing after that.
func (f *fixture) checkReplacement() {
	if !f.state.Process.Live() {
		return
	}
	view := f.lastView
	require.True(f.t, view.Screen == agent.Prompt && view.Activity == agent.Idle, "a replacement cuts off a turn or a dialog")
	require.True(f.t, !view.Stashed && (view.Box == agent.Empty || view.Box == agent.Own), "a replacement loses a person's text")
	f.reachIf(modLeft, f.agent.mod.dead)
}
