package telegram_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/chat/telegram"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

type fixture struct {
	*fakechat.Telegram
	t             *testing.T
	pm, cto       fakechat.Bot
	bots          map[fakechat.Bot]*telegram.Bot
	owner, direct string
}

func start(t *testing.T) *fixture {
	fake, err := fakechat.StartTelegram()
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	f := &fixture{Telegram: fake, t: t, pm: fake.AddBot("PM"), cto: fake.AddBot("cto"), owner: fake.AddUser("Owner")}
	f.direct = fake.Direct(f.owner, f.pm)
	f.bots = map[fakechat.Bot]*telegram.Bot{}
	for _, bot := range []fakechat.Bot{f.pm, f.cto} {
		f.bots[bot] = telegram.New(config.Bot{Service: place.Telegram, APIURL: fake.URL(), Token: bot.Token})
	}
	return f
}

// recorder is a listener that keeps what it is given.
type recorder struct {
	messages  []chat.Inbound
	groups    []chat.Group
	refusal   error // what GroupChanged returns
	connected func()
}

func (r *recorder) Connected(bool) { r.connected() }

func (r *recorder) Receive(inbound chat.Inbound) error {
	r.messages = append(r.messages, inbound)
	return nil
}

func (r *recorder) GroupChanged(group chat.Group) error {
	r.groups = append(r.groups, group)
	return r.refusal
}

// backlog returns what a bot is given before it reports its connection.
func (f *fixture) backlog(bot fakechat.Bot) recorder {
	var beforeConnected, all recorder
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	all.connected = func() {
		beforeConnected = all
		cancel()
	}
	require.ErrorContains(f.t, f.bots[bot].Listen(ctx, &all), "canceled")
	return beforeConnected
}

func fieldOfEach[T any](r recorder, field func(chat.Inbound) T) []T {
	var values []T
	for _, inbound := range r.messages {
		values = append(values, field(inbound))
	}
	return values
}

func texts(r recorder) []string { return fieldOfEach(r, func(m chat.Inbound) string { return m.Text }) }

func TestAnEditIsTheWholeMessageAgain(t *testing.T) {
	f := start(t)
	group := f.AddChannel("work", f.pm)
	id := f.Say(fakechat.Saying{User: f.owner, Channel: group, Text: "pay 900"})
	original := f.backlog(f.pm).messages[0]
	f.Edit(group, id, "pay 90", f.pm)

	edits := f.backlog(f.pm).messages
	require.Len(t, edits, 1)
	want := original
	want.Change = chat.Edited
	want.EditedAt = edits[0].EditedAt
	want.Text = "@PM_bot pay 90"
	want.Mentions = []string{"pm_bot"}
	want.Addressee = "pm_bot"
	assert.Equal(t, want, edits[0])
	assert.False(t, edits[0].EditedAt.Before(original.At))
}

func TestEverythingThatWaitedComesBeforeTheConnectionIsReported(t *testing.T) {
	f := start(t)
	var id string
	for range 200 {
		id = f.Say(fakechat.Saying{User: f.owner, Channel: f.direct, Text: "first wording"})
	}
	f.Edit(f.direct, id, "second wording")
	got := texts(f.backlog(f.pm))
	require.Len(t, got, 201)
	assert.Equal(t, "second wording", got[200])
}

func TestPiecesAndForwardsMayContinue(t *testing.T) {
	f := start(t)
	group := f.AddChannel("work", f.pm)
	other := f.AddUser("Guest")
	forward := &fakechat.Saying{User: other, Text: "rent is due"}
	paste := strings.Repeat("a", 2100) + "\n" + strings.Repeat("word ", 1000) + "sum it up"
	for _, saying := range []fakechat.Saying{
		{User: f.owner, Text: paste},
		{User: f.owner, Text: "Is this true?"},
		{User: f.owner, Forward: forward},
		{User: other, Text: "not a comment on the next"},
		{User: f.owner, Forward: forward},
	} {
		saying.Channel = group
		f.Say(saying)
	}
	got := f.backlog(f.pm)
	require.Equal(t, []bool{true, true, false, true, true, false, true}, fieldOfEach(got, func(m chat.Inbound) bool { return m.MayContinue }))
	assert.Equal(t, strings.Fields(paste), strings.Fields(strings.Join(texts(got)[:3], " ")))
	assert.Equal(t, other, got.messages[4].Forwarded[0].User)
}

func TestOnlyStartInAPrivateChatOpensIt(t *testing.T) {
	f := start(t)
	for _, text := range []string{"/start", "/start abcd1234", "/started", "/start the build"} {
		f.Say(fakechat.Saying{User: f.owner, Channel: f.direct, Text: text})
	}
	f.Say(fakechat.Saying{User: f.owner, Channel: f.direct, Forward: &fakechat.Saying{User: f.owner, Text: "/start"}})
	f.Say(fakechat.Saying{User: f.owner, Channel: f.AddChannel("work", f.pm), Text: "/start"})
	got := f.backlog(f.pm)
	assert.Equal(t, []bool{true, true, false, false, false, false}, fieldOfEach(got, func(m chat.Inbound) bool { return m.OpensChat }))
	assert.Equal(t, "/start abcd1234", got.messages[1].Text)
}

func TestPrivacyModeIsReportedAndHidesMentions(t *testing.T) {
	f := start(t)
	identity, err := f.bots[f.pm].Identify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "https://t.me/PM_bot?start=", identity.PairingLink)
	assert.Zero(t, identity.Privacy)

	f.SetPrivacy(f.pm, true)
	identity, err = f.bots[f.pm].Identify(t.Context())
	require.NoError(t, err)
	assert.Contains(t, identity.Privacy.String(), "/setprivacy")

	group := f.AddChannel("work", f.pm)
	say := func(text, thread string) {
		f.Say(fakechat.Saying{User: f.owner, Channel: group, Text: text, Thread: thread})
	}
	say("@PM_bot unheard", "")
	say("/unheard", "")
	say("/go@cto_bot", "")
	say("/go@PM_bot", "")
	say("a reply", f.Thread(group, f.Say(fakechat.Saying{User: f.pm.User, Channel: group, Text: "done"})))
	say("/again", "")
	f.MakeAdministrator(group, f.pm)
	say("anything", "")
	assert.Equal(t, []string{"/go@PM_bot", "a reply", "/again", "anything"}, texts(f.backlog(f.pm)))
}

func TestAChangeOfAGroupIsKeptUntilItIsStored(t *testing.T) {
	f := start(t)
	old := f.AddBasicGroup("family", f.pm)
	f.MakeAdministrator(old, f.pm)
	moved := f.Migrate(old)
	f.RemoveBot(moved, f.pm)

	full := errors.New("the disk is full")
	require.ErrorIs(t, f.bots[f.pm].Listen(t.Context(), &recorder{refusal: full}), full)
	at := func(channel string) place.Place { return place.Place{Service: place.Telegram, Channel: channel} }
	got := f.backlog(f.pm)
	assert.Equal(t, []chat.Group{
		{Place: at(old), Membership: chat.Member},
		{Place: at(old), Membership: chat.Administrator},
		{Place: at(moved), FormerChannel: old},
		{Place: at(moved), FormerChannel: old},
		{Place: at(moved), Membership: chat.Left},
	}, got.groups)
	assert.Empty(t, got.messages)
}

func TestWhoSpeaksAndWhoIsAddressed(t *testing.T) {
	f := start(t)
	group := f.AddChannel("work", f.pm)
	colleague := f.AddUser("Colleague")
	f.SayAnonymously(fakechat.Saying{Channel: group, Text: "hello", Mentions: []fakechat.Bot{f.pm}})
	f.Say(fakechat.Saying{User: f.owner, Channel: group, Text: "delete it", MentionedUser: colleague})
	f.Say(fakechat.Saying{User: f.owner, Channel: group, Fields: `{"story":{"id":1},"date":"odd"}`})
	got := f.backlog(f.pm).messages
	require.Len(t, got, 3)
	assert.True(t, got[0].Anonymous)
	assert.True(t, got[0].FromBot)
	assert.Equal(t, []string{"pm_bot"}, got[0].Mentions)
	assert.Equal(t, "hello", f.bots[f.pm].Read(t.Context(), got[0]).Rest)
	assert.False(t, got[1].Anonymous)
	assert.Equal(t, colleague, got[1].Addressee)
	assert.Equal(t, "a story", got[2].Unreadable)
}

func TestTwoBotsCopiesInABasicGroup(t *testing.T) {
	f := start(t)
	group := f.AddBasicGroup("family", f.pm, f.cto)
	post := f.Say(fakechat.Saying{User: f.pm.User, Channel: group, Text: "Which file?"})
	f.Say(fakechat.Saying{User: f.owner, Channel: group, Thread: f.Thread(group, post), Files: []fakechat.File{{Name: "a.txt", Content: []byte("abc")}}})
	pm, cto := f.backlog(f.pm).messages[0], f.backlog(f.cto).messages[0]
	assert.Equal(t, pm.Key, cto.Key)
	assert.Equal(t, "Which file?", pm.Quoted.Text)
	assert.Nil(t, cto.Quoted)
	assert.Equal(t, pm.Files[0].ID, cto.Files[0].ID)

	var content bytes.Buffer
	require.ErrorContains(t, f.bots[f.cto].Fetch(t.Context(), pm.Files[0], &content), "wrong file_id")
	require.NoError(t, f.bots[f.cto].Fetch(t.Context(), cto.Files[0], &content))
	assert.Equal(t, "abc", content.String())
}

func TestAnEditToNoTextIsRefused(t *testing.T) {
	f := start(t)
	_, err := f.bots[f.pm].Post(t.Context(), chat.Post{Place: place.Place{Channel: f.owner}, Edits: "1", Text: " \n"})
	require.Error(t, err)
	assert.Equal(t, chat.Refused, chat.ErrorOf(err).Kind)
}
