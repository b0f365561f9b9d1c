package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/harness"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/account"
)

func TestAFreshJobHasTheHarnessItsOwnModelAndNothingElse(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	w.obeyHeartbeat()
	w.configure(w.persona("pm", subscribed), w.persona("ops", subscribed))
	w.ok("up")
	w.ask("pm", "SAY the zebra figures are secret")
	w.ask("pm", "TOOL CronCreate "+cronCreate(farOff(1), "water the plants"))
	before := w.status("pm")
	usualModel := w.awaitTurn("zebra").Model

	w.ok("jobs", "add", "pm", "count the zebra figures", "--schedule", farOff(0), "--name", "digest", "--context", "fresh", "--model", "haiku")
	w.when("count the zebra figures", say("41 stripes"))
	for run := range 2 {
		assert.Equal(t, "41 stripes", w.ok("jobs", "run", "pm", "digest", "--wait"))
		request := w.turns("count the zebra figures")[run]
		assert.Contains(t, request.Model, "haiku")
		assert.Contains(t, request.Text(), w.initPrompt("pm"))
		assert.NotContains(t, request.Text(), "are secret")
		assert.NotContains(t, request.Text(), "41 stripes")
		w.awaitConversation("pm", before.Conversation)
	}

	w.ask("pm", "SAY what did it find")
	request := w.awaitTurn("what did it find")
	assert.Equal(t, usualModel, request.Model)
	assert.Contains(t, request.Text(), "are secret")
	assert.Contains(t, request.Turn().Prompt, "ran in a conversation of its own. You reported:\n41 stripes")
	w.ask("pm", "SAY and then")
	assert.NotContains(t, w.awaitTurn("and then").Turn().Prompt, "You reported")
	assert.Equal(t, before.PID, w.status("pm").PID)
	assert.Equal(t, 2, w.countJobs("watchdog"), "the watchdog has taken over the session's job")
	assert.Empty(t, w.sessionJobs())

	w.ok("jobs", "add", "pm", "TOOL CronCreate "+cronCreate(farOff(1), "give the plants water"), "--schedule", farOff(0), "--name", "adder", "--context", "fresh")
	assert.Contains(t, w.ok("jobs", "run", "pm", "adder", "--wait"), "scheduled already")
	assert.Len(t, w.jobs(), 3)

	w.when("answer to your message", say("ops has answered"))
	w.ok("jobs", "add", "pm", "RUN pantheon send ops 'how is it'", "--schedule", farOff(0), "--name", "asker", "--context", "fresh", "--model", "haiku")
	opsConversation := w.status("ops").Conversation
	w.ok("jobs", "run", "pm", "asker", "--wait")
	answer := w.awaitTurn("answer to your message")
	assert.Equal(t, w.awaitTurn("from asker (job)").Conversation, answer.Conversation)
	assert.Contains(t, answer.Model, "haiku")
	assert.Equal(t, opsConversation, w.awaitTurn("from pm (persona)").Conversation)
	w.awaitConversation("pm", before.Conversation)
}

func TestACrashInAFreshRunKeepsTheMainConversation(t *testing.T) {
	w := start(t, "pm")
	w.ask("pm", "SAY the long history")
	before := w.status("pm")
	w.ok("jobs", "add", "pm", "AWAIT crashed\nSAY the report", "--schedule", farOff(0), "--name", "digest", "--context", "fresh")
	id := w.ok("jobs", "run", "pm", "digest")
	w.awaitTurn("AWAIT crashed")
	w.kill(before.PID)
	w.open("crashed")
	assert.Equal(t, "the report", w.awaitEnd(id).Reply)
	w.awaitConversation("pm", before.Conversation)
	w.ask("pm", "SAY back")
	assert.Contains(t, w.awaitTurn("SAY back").Text(), "the long history")
}

func TestAJobsModelDoesNotOutlastItsTurn(t *testing.T) {
	w := start(t, "pm")
	usualModel := w.awaitTurn(w.initPrompt("pm")).Model
	w.ok("jobs", "add", "pm", "SAY cheap", "--schedule", farOff(0), "--name", "digest", "--model", "haiku")
	w.ok("jobs", "run", "pm", "digest", "--wait")
	assert.Contains(t, w.awaitTurn("SAY cheap").Model, "haiku")
	w.ok("jobs", "add", "pm", "SAY apart", "--schedule", farOff(0), "--name", "other", "--context", "fresh")
	w.ok("jobs", "run", "pm", "other", "--wait")
	assert.Equal(t, usualModel, w.awaitTurn("SAY apart").Model)
	w.ok("jobs", "run", "pm", "digest", "--wait")
	w.ok("restart", "pm")
	w.ask("pm", "SAY usual")
	assert.Equal(t, usualModel, w.awaitTurn("SAY usual").Model)
}

func TestAModelChosenInAChatLastsAndASlipIsUndone(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	r, _ := w.telegram("pm")
	r.storeTokens()
	w.configure(r.table(), w.persona("pm", subscribed))
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		return scripted.Reply{Status: http.StatusNotFound, Text: "model: " + request.Model}, request.Model == "sonet"
	})
	w.ok("up")
	r.awaitConnected("pm")
	modelOf := func(text string) string {
		t.Helper()
		w.ask("pm", "SAY "+text)
		request := w.awaitTurn("SAY " + text)
		require.Contains(t, request.Text(), "the long history")
		return request.Model
	}
	usualModel := modelOf("the long history")
	r.answered(r.owner, "!model", "default")
	r.answered(r.owner, "!model --dangerously-skip-permissions", "one word")

	r.answered(r.owner, "!model Haiku", "restarts with its conversation")
	assert.Contains(t, modelOf("first"), "haiku")
	w.ok("down")
	w.ok("up")
	assert.Contains(t, modelOf("second"), "haiku")
	assert.Equal(t, "haiku", w.status("pm").Model)

	r.answered(r.owner, "!model sonet", "model is sonet")
	assert.Equal(t, "third", w.ask("pm", "SAY third"))
	r.awaitPost("could not use the model sonet")
	tries := w.turns("SAY third")
	assert.Contains(t, tries[len(tries)-1].Model, "haiku")
	r.command(r.owner, "pm", "!model default")
	w.await("the choice has ended", func() bool { return w.status("pm").Model == "" })
	assert.Equal(t, usualModel, modelOf("fourth"))
	assert.NotContains(t, w.read(w.Home.Config()), "haiku", "the configuration is the person's own")
}

func TestAFreshRestartDuringAFreshRunHandsOverTheMainConversation(t *testing.T) {
	w := start(t, "pm")
	w.when(harness.NotePrompt, say("the venue is booked"))
	w.ask("pm", "SAY the long history")
	w.ok("jobs", "add", "pm", "AWAIT never", "--schedule", farOff(0), "--name", "digest", "--context", "fresh")
	w.ok("jobs", "run", "pm", "digest")
	w.awaitTurn("AWAIT never")
	w.ok("restart", "pm", "--fresh")
	assert.Contains(t, w.awaitTurn(harness.NotePrompt).Text(), "the long history")
	assert.NotContains(t, w.awaitTurn("the venue is booked").Text(), "the long history")
	w.awaitState("pm", persona.StatusIdle)
}

func TestALimitOnAJobsModelHoldsNoPerson(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	w.configure(w.persona("pm", subscribed))
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		return account.LimitReached("seven_day_sonnet", time.Now().Add(48*time.Hour)), strings.Contains(request.Model, "sonnet")
	})
	w.ok("up")
	w.ok("jobs", "add", "pm", "SAY cheap", "--schedule", farOff(0), "--name", "digest", "--context", "fresh", "--model", "Sonnet")
	id := w.ok("jobs", "run", "pm", "digest")
	assert.Contains(t, w.awaitWarning("pm", "limited"), "its model sonnet is at a usage limit")
	assert.Equal(t, "for the person", w.ask("pm", "SAY for the person"))
	assert.Equal(t, "queued", w.message(id).State)
}
