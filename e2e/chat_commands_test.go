package e2e

import (
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

// withPMOnBothChats runs a test on Slack and on Telegram, with pm connected.
func withPMOnBothChats(t *testing.T, test func(*testing.T, *world, *room)) {
	onBothChats(t, func(t *testing.T, w *world, r *room) {
		r.upWith()
		test(t, w, r)
	})
}

func TestGuestsCancelTheirOwnMessagesAndOwnersAnybodys(t *testing.T) {
	withPMOnBothChats(t, func(t *testing.T, w *world, r *room) {
		running := w.send("pm", "AWAIT work", "SAY worked")
		w.awaitTurn("AWAIT work")
		byID := w.send("pm", "unwanted, from a shell")
		r.command(r.guest, "pm", "unwanted, the first")
		r.command(r.guest, "pm", "unwanted, the second")
		r.command(r.owner, "pm", "unwanted, an owner's")
		w.awaitQueued(4)

		r.answered(r.guest, "!cancel all", "Only an owner")
		r.answered(r.guest, "!cancel "+byID, "Only an owner")
		r.answered(r.guest, "!cancel", "Cancelled 2 waiting messages of yours.")
		assert.Contains(t, r.answered(r.guest, "!cancel", "No message of yours was waiting").Text, "!stop")
		assert.Contains(t, r.answered(r.owner, "!cancel "+byID+" "+running, "Cancelled "+byID).Text, running+" had started")
		r.command(r.guest, "pm", "unwanted, the third")
		w.awaitQueued(2)
		r.answered(r.owner, "!cancel all pm", "Cancelled 2 waiting messages for pm.")
		assert.Equal(t, r.Direct(r.guest, r.bots["pm"]), r.awaitPost("Owner cancelled it").Channel)

		w.open("work")
		r.answered(r.owner, "at last\nSAY still here", "still here")
		assert.Equal(t, "worked", w.awaitEnd(running).Reply)
		assert.Empty(t, w.turns("unwanted"))
		assert.Len(t, r.posts("No answer"), 1)
	})
}

func TestASideQuestionIsAnsweredDuringATurnAndLeavesNoTrace(t *testing.T) {
	withPMOnBothChats(t, func(t *testing.T, w *world, r *room) {
		const question = "how far are you?\nSAY about halfway"
		r.answered(r.owner, "the venue is the old mill\nSAY noted", "noted")
		r.dm("pm", "AWAIT work", "SAY worked")
		w.awaitTurn("AWAIT work")

		r.answered(r.guest, "!btw "+question, "Only an owner")
		answer := r.answered(r.owner, "!btw "+question, "about halfway")
		assert.Contains(t, answer.Text, "A side answer from pm")
		assert.Contains(t, w.awaitTurn(question).Text(), "the old mill")
		assert.Empty(t, r.posts("worked"))

		w.open("work")
		r.awaitPost("worked")
		r.answered(r.owner, "and next\nSAY went on", "went on")
		next := w.awaitTurn("SAY went on").Text()
		assert.NotContains(t, next, "how far are you")
		assert.NotContains(t, next, "about halfway")
	})
}

func TestStopMakesOnePostInEachPlace(t *testing.T) {
	withPMOnBothChats(t, func(t *testing.T, w *world, r *room) {
		stop := func(gate, answer string) {
			w.awaitTurn("AWAIT " + gate)
			r.answered(r.owner, "!stop", answer)
			w.awaitState("pm", persona.StatusIdle)
		}
		r.answered(r.owner, "!stop", "pm has no running turn")
		r.dm("pm", "AWAIT own")
		stop("own", "Owner stopped it")
		r.command(r.guest, "pm", "hello\nAWAIT guest")
		stop("guest", "Stopped pm's turn")
		w.send("pm", "AWAIT shell")
		stop("shell", "Stopped pm's turn")
		r.answered(r.owner, "!stauts", "Did you mean !status?")
		r.answered(r.owner, "!important\nSAY read it", "read it")
		assert.Empty(t, w.turns("stauts"))

		notices := map[string]int{}
		for _, post := range r.posts("Pantheon:") {
			if len(post.Buttons) == 0 { // a slow turn may have shown its progress
				notices[post.Channel]++
			}
		}
		assert.Equal(t, map[string]int{r.Direct(r.owner, r.bots["pm"]): 5, r.Direct(r.guest, r.bots["pm"]): 1}, notices)
	})
}

func TestTelegramsMenuHasThePersonasCommandsAndPantheons(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	var tries atomic.Int32
	telegram.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "setMyCommands" && tries.Add(1) == 1 {
			return fakechat.Fault{Status: http.StatusBadGateway}
		}
		return fakechat.Fault{}
	})
	w.configure(telegram.table(), w.persona("pm", `commands = { week = "Plan the week" }`))
	w.ok("up")
	w.await("the menu is sent again", func() bool { return tries.Load() == 2 })
	assert.Equal(t, "week stop cancel pantheon", telegram.menuOf("pm"))
	telegram.answered(telegram.owner, "/status\nSAY the persona's own", "the persona's own")
	telegram.answered(telegram.owner, "/cancel", "No message of yours")

	inGroup := func(text string) {
		telegram.Say(fakechat.Saying{User: telegram.owner, Channel: telegram.channel, Text: text})
	}
	running := w.send("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	inGroup("/stop@other_bot")
	inGroup("/stop@" + telegram.bots["pm"].Handle)
	assert.Equal(t, telegram.channel, telegram.awaitPost("Stopped pm's turn").Channel)
	assert.Equal(t, "interrupted", w.awaitEnd(running).State)

	before := w.status("pm")
	menu := telegram.answered(telegram.owner, "/pantheon", "Commands for pm")
	telegram.Click(telegram.owner, menu, "Jobs")
	telegram.awaitPost("There is no job")
	telegram.Click(telegram.owner, menu, "New conversation")
	question := telegram.awaitPost("Give pm a new conversation?")
	require.Equal(t, before.PID, w.status("pm").PID)
	telegram.Click(telegram.owner, question, "Yes, new conversation")
	assert.Regexp(t, `Done\.$`, telegram.awaitPost("with a new conversation").Text)
	assert.NotEqual(t, before.Conversation, w.status("pm").Conversation)

	w.configure(telegram.table(), w.persona("pm", `commands = { stop = "Stop the timer" }`))
	w.await("the menu follows the edit", func() bool { return telegram.menuOf("pm") == "stop cancel pantheon" })
	telegram.command(telegram.owner, "pm", "/stop")
	w.awaitTurn("/stop")
	assert.Len(t, slices.DeleteFunc(telegram.Posts(), func(post fakechat.Post) bool { return post.Channel != telegram.channel }), 1)
}
