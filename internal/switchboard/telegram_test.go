package switchboard_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

func telegramOffice(t *testing.T) (*office, *fakechat.Telegram) {
	o := newOffice(t, place.Telegram)
	telegram, _ := o.Chat.(*fakechat.Telegram)
	return o, telegram
}

func TestATelegramConflictBacksOffIsNamedAndRecovers(t *testing.T) {
	o, telegram := telegramOffice(t)
	var mu sync.Mutex
	var polls []time.Time
	o.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Bot != "pm" || call.Method != "getUpdates" {
			return fakechat.Fault{}
		}
		mu.Lock()
		defer mu.Unlock()
		if polls = append(polls, time.Now()); len(polls) > 12 {
			return fakechat.Fault{}
		}
		return fakechat.Fault{Status: http.StatusConflict, Error: "Conflict: terminated by other getUpdates request"}
	})
	o.run()
	assert.Contains(t, o.awaitWarning("pm", "conflict"), "another poller")
	o.dm(o.pm, "after the conflict")
	o.await("the warning has cleared", func() bool { return o.warning("pm", "conflict") == "" })
	mu.Lock()
	assert.GreaterOrEqual(t, polls[12].Sub(polls[11]), quick.MaxBackoff)
	mu.Unlock()
	assert.Equal(t, 1, telegram.MaxPollers(o.pm))

	telegram.SetWebhook(o.cto, true)
	o.run()
	assert.Contains(t, o.awaitWarning("cto", "conflict"), "a webhook")
	telegram.SetWebhook(o.cto, false)
	o.dm(o.cto, "after the webhook")
	assert.Len(t, o.messages(), 2)
}

func TestATelegramUpdateIsNotConfirmedUntilItIsStored(t *testing.T) {
	o, telegram := telegramOffice(t)
	o.start()
	require.NoError(t, o.db.Close())
	o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: "cannot be stored"})
	o.awaitWarning("pm", "unreachable")
	o.stop()
	assert.NotZero(t, telegram.Unconfirmed(o.pm))

	o.open()
	o.start()
	o.awaitMessage("pm", "cannot be stored")
	o.await("it is confirmed", func() bool { return telegram.Unconfirmed(o.pm) == 0 })
}

func TestATelegramGroupWorksBeforeAndAfterItBecomesASupergroup(t *testing.T) {
	o, telegram := telegramOffice(t)
	group := telegram.AddBasicGroup("family", o.pm, o.cto)
	o.start()
	o.dm(o.cto, "so that the two bots count differently")
	o.Say(fakechat.Saying{User: o.owner, Channel: group, Text: "🎉 one question", Mentions: []fakechat.Bot{o.cto}})
	o.drain(group, o.pm, o.cto)
	assert.Equal(t, []string{"cto"}, o.receivers("one question"))

	moved := telegram.Migrate(group)
	o.answer(o.awaitMessage("cto", "one question"), "the answer")
	assert.Equal(t, moved, o.awaitPost("the answer").Channel)
}

func TestATelegramReplyQuotesNoStranger(t *testing.T) {
	o, _ := telegramOffice(t)
	o.start()
	id := o.Say(fakechat.Saying{User: o.stranger, Channel: o.channel, Text: "a stranger's words"})
	o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Thread: o.Thread(o.channel, id), Text: "about that", Mentions: []fakechat.Bot{o.pm}})
	m := o.awaitMessage("pm", "about that")
	assert.Empty(t, m.Context)
	o.answer(m, "the answer")
	answer := o.awaitPost("the answer")
	assert.Empty(t, answer.Thread, "a reply is no topic")
	o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Thread: o.Thread(o.channel, answer.ID), Text: "@someone should get this"})
	o.awaitMessage("pm", "should get this")
}

func TestAnAnswerThatABotMayNotSendComesThroughOneThatMay(t *testing.T) {
	o, _ := telegramOffice(t)
	o.start()
	o.dm(o.pm, "hello")
	o.Say(fakechat.Saying{User: o.guest, Channel: o.Direct(o.guest, o.pm), Text: "!cto a question"})
	o.answer(o.awaitMessage("cto", "a question"), "the answer")
	assert.Equal(t, o.Direct(o.guest, o.pm), o.awaitPost("the answer").Channel)
	o.awaitQuiet()
	assert.True(t, slices.ContainsFunc(o.posts("cto could not post"), func(post fakechat.Post) bool { return post.Channel == o.Direct(o.owner, o.pm) }))
}

func TestABotOnChannelsIsNeverPolledAndStillReports(t *testing.T) {
	o, _ := telegramOffice(t)
	o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: "for the plugin"})
	o.configure(settings{pm: `channels = ["plugin:telegram@claude-plugins-official"]`})
	o.run()
	o.runJob("", message.Answer("good morning"))
	assert.Equal(t, "pm", o.awaitPost("good morning").Bot)
	o.dm(o.cto, "hello")
	assert.False(t, slices.ContainsFunc(o.Calls(), func(call fakechat.Call) bool { return call.Bot == "pm" && call.Method == "getUpdates" }))
	bots, _ := o.status("pm")
	assert.Equal(t, chat.SendOnly, bots[0].State)
	assert.Contains(t, bots[0].Note, "not stored")
}
