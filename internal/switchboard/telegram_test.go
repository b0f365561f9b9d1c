package switchboard_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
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

func telegramFixture(t *testing.T) (*fixture, *fakechat.Telegram) {
	f := newFixture(t, place.Telegram)
	telegram, _ := f.Chat.(*fakechat.Telegram)
	return f, telegram
}

func TestATelegramConflictBacksOffIsNamedAndRecovers(t *testing.T) {
	f, telegram := telegramFixture(t)
	var mu sync.Mutex
	var polls []time.Time
	f.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Bot != "pm" || call.Method != "getUpdates" {
			return fakechat.Fault{}
		}
		mu.Lock()
		defer mu.Unlock()
		polls = append(polls, time.Now())
		if len(polls) > 12 {
			return fakechat.Fault{}
		}
		return fakechat.Fault{Status: http.StatusConflict, Error: "Conflict: terminated by other getUpdates request"}
	})
	f.run()
	assert.Contains(t, f.awaitWarning("pm", "conflict"), "another poller")
	f.dm(f.pm, "after the conflict")
	f.await("the warning has cleared", func() bool { return f.warning("pm", "conflict") == "" })
	mu.Lock()
	assert.GreaterOrEqual(t, polls[12].Sub(polls[11]), quick.MaxBackoff)
	mu.Unlock()
	assert.Equal(t, 1, telegram.MaxPollers(f.pm))

	telegram.SetWebhook(f.cto, true)
	f.run()
	assert.Contains(t, f.awaitWarning("cto", "conflict"), "a webhook")
	telegram.SetWebhook(f.cto, false)
	f.dm(f.cto, "after the webhook")
	assert.Len(t, f.messages(), 2)
}

func TestATelegramUpdateIsNotConfirmedUntilItIsStored(t *testing.T) {
	f, telegram := telegramFixture(t)
	f.start()
	require.NoError(t, f.db.Close())
	f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "cannot be stored"})
	f.awaitWarning("pm", "unreachable")
	f.stop()
	assert.NotZero(t, telegram.Unconfirmed(f.pm))

	f.open()
	f.start()
	f.awaitMessage("pm", "cannot be stored")
	f.await("it is confirmed", func() bool { return telegram.Unconfirmed(f.pm) == 0 })
}

func TestATelegramGroupWorksBeforeAndAfterItBecomesASupergroup(t *testing.T) {
	f, telegram := telegramFixture(t)
	group := telegram.AddBasicGroup("family", f.pm, f.cto)
	f.start()
	f.dm(f.cto, "so that the two bots count differently")
	f.Say(fakechat.Saying{User: f.owner, Channel: group, Text: "🎉 one question", Mentions: []fakechat.Bot{f.cto}})
	f.drain(group, f.pm, f.cto)
	assert.Equal(t, []string{"cto"}, f.receivers("one question"))

	moved := telegram.Migrate(group)
	f.answer(f.awaitMessage("cto", "one question"), "the answer")
	assert.Equal(t, moved, f.awaitPost("the answer").Channel)
}

func TestATelegramReplyBringsAStrangersWordsAsUntrusted(t *testing.T) {
	f, _ := telegramFixture(t)
	f.start()
	id := f.Say(fakechat.Saying{User: f.stranger, Channel: f.channel, Text: "a stranger's words"})
	f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: f.Thread(f.channel, id), Text: "about that", Mentions: []fakechat.Bot{f.pm}})
	m := f.awaitMessage("pm", "about that")
	assert.Equal(t, "In reply to Stranger (someone else, untrusted): a stranger's words", m.Quoted)
	f.answer(m, "the answer")
	answer := f.awaitPost("the answer")
	assert.Empty(t, answer.Thread, "a reply is no topic")
	f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: f.Thread(f.channel, answer.ID), Text: "@someone should get this"})
	f.awaitMessage("pm", "should get this")
}

func TestAnAnswerThatABotMayNotSendComesThroughOneThatMay(t *testing.T) {
	f, _ := telegramFixture(t)
	f.start()
	f.dm(f.pm, "hello")
	f.Say(fakechat.Saying{User: f.guest, Channel: f.Direct(f.guest, f.pm), Text: "!cto a question"})
	f.answer(f.awaitMessage("cto", "a question"), "the answer")
	assert.Equal(t, f.Direct(f.guest, f.pm), f.awaitPost("the answer").Channel)
	f.awaitQuiet()
	assert.True(t, slices.ContainsFunc(f.posts("cto could not post"), func(post fakechat.Post) bool { return post.Channel == f.Direct(f.owner, f.pm) }))
}

func TestABotOnChannelsIsNeverPolledAndStillReports(t *testing.T) {
	f, _ := telegramFixture(t)
	f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "for the plugin"})
	f.configure(settings{pm: `channels = ["plugin:telegram@claude-plugins-official"]`})
	f.run()
	f.runJob("", message.Answer("good morning"))
	assert.Equal(t, "pm", f.awaitPost("good morning").Bot)
	f.dm(f.cto, "hello")
	assert.False(t, slices.ContainsFunc(f.Calls(), func(call fakechat.Call) bool { return call.Bot == "pm" && call.Method == "getUpdates" }))
	bots, _ := f.status("pm")
	assert.Equal(t, chat.SendOnly, bots[0].State)
	assert.Contains(t, bots[0].Note, "not stored")
}

func TestPrivacyModeIsNamedOnceABotIsAPlainMemberOfAGroup(t *testing.T) {
	f, telegram := telegramFixture(t)
	telegram.SetPrivacy(f.pm, true)
	f.start()
	assert.Contains(t, f.awaitWarning("pm", "privacy"), "/setprivacy")
	assert.Empty(t, f.warning("cto", "privacy"))
	telegram.MakeAdministrator(f.channel, f.pm)
	f.await("the warning has cleared", func() bool { return f.warning("pm", "privacy") == "" })
}

func TestOneTapPairsAndStartIsAnsweredWithoutATurn(t *testing.T) {
	f, _ := telegramFixture(t)
	f.configure(settings{noOwner: true})
	f.start()
	start := func(user, text string) { f.Say(fakechat.Saying{User: user, Channel: f.Direct(user, f.pm), Text: text}) }
	start(f.owner, "/start")
	f.awaitPost("no owner yet")
	code, _, err := f.board.NewCode(t.Context())
	require.NoError(t, err)
	assert.Contains(t, f.board.PairingLinks(code), "https://t.me/"+f.pm.Handle+"?start="+code)
	start(f.owner, "/start "+code)
	f.awaitPost("You are now an owner")
	start(f.stranger, "/start")
	start(f.stranger, "/start "+code)
	f.awaitPost("has expired or has been used")
	assert.Len(t, f.Posts(), 3)
	assert.Empty(t, f.messages())
}

func TestSettingsThatNameAGroupOutlastItsNewID(t *testing.T) {
	f, telegram := telegramFixture(t)
	group := telegram.AddBasicGroup("family", f.pm)
	f.configure(settings{pm: fmt.Sprintf("auto_channels = [%q]", group)})
	f.start()
	supergroup := telegram.Migrate(group)
	f.Say(fakechat.Saying{User: f.owner, Channel: supergroup, Text: "said to nobody"})
	f.awaitMessage("pm", "said to nobody")

	telegram.SayAnonymously(fakechat.Saying{Channel: supergroup, Text: "who am I?", Mentions: []fakechat.Bot{f.pm}})
	f.awaitPost("Remain Anonymous")
	assert.Empty(t, f.receivers("who am I?"))
}

func TestTheBotsOfABasicGroupMakeOneMessageOfTheirCopies(t *testing.T) {
	f, telegram := telegramFixture(t)
	group := telegram.AddBasicGroup("family", f.pm, f.cto, f.ops)
	f.timing.Album = time.Second
	f.start()
	files := slices.Repeat([]fakechat.File{{Name: "a.jpg", Type: "image/jpeg", Content: []byte("a")}}, 3)
	id := f.Say(fakechat.Saying{User: f.owner, Channel: group, Text: "!pm pay 900", Files: files})
	assert.Equal(t, 3, strings.Count(f.awaitMessage("pm", "pay 900").Text, "Attached: "))

	f.Edit(group, id, "!pm pay 90 only")
	m := f.awaitMessage("pm", "pay 90 only")
	assert.Equal(t, 3, strings.Count(m.Text, "Attached: "))
	f.answer(m, "paid")
	f.Say(fakechat.Saying{User: f.owner, Channel: group, Thread: f.Thread(group, f.awaitPost("paid").ID), Text: "thank you"})
	f.awaitMessage("pm", "thank you")
	f.drain(group, f.pm, f.cto, f.ops)
	assert.Equal(t, []string{"pm"}, f.receivers("pay 90"))
	assert.Equal(t, []string{"pm"}, f.receivers("thank you"))
}

func TestAForwardInAGroupGoesWhereItsCommentWent(t *testing.T) {
	f, _ := telegramFixture(t)
	f.start()
	f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: "is this true?", Mentions: []fakechat.Bot{f.cto}})
	f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Forward: &fakechat.Saying{User: f.stranger, Text: "the moon is cheese"}})
	f.await("cto has the forward", func() bool {
		return slices.ContainsFunc(f.messages(), func(m message.Message) bool { return m.To == "cto" && strings.Contains(m.Quoted, "the moon is cheese") })
	})
}
