package switchboard_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	chats "pantheon/internal/chat/all"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/testkit/fakechat"
)

func slackOffice(t *testing.T) (*office, *fakechat.Slack) {
	o := newOffice(t, place.Slack)
	slack, _ := o.Chat.(*fakechat.Slack)
	return o, slack
}

func TestSlacksCopiesOfOneMentionGiveOneMessageEach(t *testing.T) {
	o, slack := slackOffice(t)
	o.start()
	slack.SendUnknown(o.pm)
	for _, first := range []bool{true, false} {
		slack.MentionFirst(first)
		text := fmt.Sprint("mention first: ", first)
		id := o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Text: text, Mentions: []fakechat.Bot{o.pm, o.cto}})
		assert.Equal(t, "@pm @cto "+text, o.awaitMessage("cto", text).Text)
		o.start()
		slack.Redeliver(o.channel, id)
		o.drain(o.channel, o.pm, o.cto, o.ops)
		assert.Equal(t, []string{"pm", "cto"}, o.receivers(text))
	}
}

func TestSlackIsAcknowledgedOnlyOnceAMessageIsStored(t *testing.T) {
	o, slack := slackOffice(t)
	o.start()
	direct := o.Direct(o.owner, o.pm)
	var stored, acked atomic.Bool
	o.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "ack" && call.Args.Get("channel") == direct && !acked.Load() {
			said, err := o.db.Between(t.Context(), place.Place{Service: place.Slack, Channel: direct, Thread: call.Args.Get("ts")}, 0, 1<<30, 1)
			stored.Store(err == nil && len(said) == 1)
			acked.Store(true)
		}
		return fakechat.Fault{}
	})
	slack.SendUnknown(o.pm)
	o.dm(o.pm, "hello")
	o.await("all is acknowledged", func() bool { return acked.Load() && slack.Unacked() == 0 })
	assert.True(t, stored.Load())
}

func TestADeadSlackSocketIsReplacedAndItsGapFetched(t *testing.T) {
	o, slack := slackOffice(t)
	alone := o.AddChannel("alone", o.pm)
	o.start()
	thread := o.Say(fakechat.Saying{User: o.owner, Channel: alone, Text: "an old question", Mentions: []fakechat.Bot{o.pm}})
	o.awaitMessage("pm", "an old question")
	slack.Freeze(o.pm)
	o.Say(fakechat.Saying{User: o.owner, Channel: alone, Thread: thread, Text: "a reply, see https://example.com/?a=1&b=2"})
	o.dm(o.pm, "in the gap")
	assert.Equal(t, "a reply, see https://example.com/?a=1&b=2", o.awaitMessage("pm", "a reply").Text)
	o.await("the old socket is closed", func() bool { return slack.Sockets(o.pm) == 1 })

	slack.Disconnect(o.pm, "refresh_requested")
	o.dm(o.pm, "after a refresh")
	assert.Len(t, o.messages(), 4)
}

func TestSlackHistoryFromBeforeABotsTimeStartsNothing(t *testing.T) {
	o, slack := slackOffice(t)
	slack.Mute(true)
	o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: "to the old bridge"})
	o.start()
	later := o.AddChannel("later")
	o.Say(fakechat.Saying{User: o.owner, Channel: later, Text: "!pm before it was invited"})
	slack.Join(later, o.pm)
	o.Say(fakechat.Saying{User: o.owner, Channel: later, Text: "!pm after it was invited"})
	o.start()
	o.awaitMessage("pm", "after it was invited")
	assert.Len(t, o.messages(), 1)
}

func TestOneUnreadableSlackConversationStopsNoOtherCatchUp(t *testing.T) {
	o, slack := slackOffice(t)
	later := o.AddChannel("later", o.pm)
	slack.DropScope(o.pm, "mpim:read")
	o.start()
	o.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "conversations.history" && call.Args.Get("channel") == o.channel {
			return fakechat.Fault{Error: "access_denied"}
		}
		return fakechat.Fault{}
	})
	slack.Mute(true)
	o.Say(fakechat.Saying{User: o.owner, Channel: later, Text: "!pm missed"})
	o.start()
	o.awaitMessage("pm", "missed")
	assert.Contains(t, o.awaitWarning("pm", "history"), o.channel+": access_denied")
}

// thief takes a bot's events and drops them.
type thief struct{ connected chan struct{} }

func (t thief) Connected(bool)        { close(t.connected) }
func (thief) Receive(chat.Inbound) error { return nil }

func TestASecondSlackConnectionIsNamedAndStealsNothing(t *testing.T) {
	o, _ := slackOffice(t)
	ctx, leave := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer leave()
	other := thief{make(chan struct{})}
	running.Go(func() { _ = chats.Open(o.config.Personas[0].Bots[0]).Listen(ctx, other) })
	<-other.connected
	o.start()
	assert.Contains(t, o.awaitWarning("pm", "conflict"), "another program")
	o.dm(o.pm, "stolen")
	leave()
	o.await("the warning has cleared", func() bool { return o.warning("pm", "conflict") == "" })
}

func TestMistakesInASlackAppAreNamedWithTheirFix(t *testing.T) {
	o, slack := slackOffice(t)
	o.pm.Token, o.pm.AppToken = o.pm.AppToken, o.pm.Token
	o.cto.Token = slack.UserToken(o.owner)
	slack.DropScope(o.ops, "files:read")
	o.configure(settings{})
	o.run()
	assert.Contains(t, o.awaitWarning("pm", "token"), "swapped")
	assert.Contains(t, o.awaitWarning("cto", "token"), "a user's")
	assert.Contains(t, o.awaitWarning("ops", "setup"), "lacks the scope files:read. Add that")

	saying, err := o.board.Post(t.Context(), store.OutboundPost{Kind: store.Requested, Persona: "cto", Post: chat.Post{
		ID: "a", Place: place.Place{Service: place.Slack, Channel: o.channel}, Text: "as the user",
	}}, 10*quick.Tick)
	require.NoError(t, err)
	assert.Equal(t, store.Pending, saying.State)
	assert.False(t, slices.ContainsFunc(o.Calls(), isPost))
}

func TestASlackUploadOfUnknownFateIsNotRepeated(t *testing.T) {
	o, _ := slackOffice(t)
	o.start()
	var failed atomic.Bool
	o.Intercept(func(call fakechat.Call) fakechat.Fault {
		lose := call.Method == "files.completeUploadExternal" && !failed.Swap(true)
		return fakechat.Fault{After: lose, Drop: lose}
	})
	saying, err := o.board.Post(t.Context(), store.OutboundPost{Kind: store.Requested, Persona: "pm", Post: chat.Post{
		ID: "a", Place: place.Place{Service: place.Slack, Channel: o.owner}, File: o.write("a.txt", "text"),
	}}, patience)
	require.NoError(t, err)
	assert.Equal(t, store.Posted, saying.State)
	assert.Len(t, o.Posts(), 1)
}
