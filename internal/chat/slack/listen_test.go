package slack

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/testkit/fakechat"
)

func TestEveryCopyOfAMessageIsTheSame(t *testing.T) {
	w := startWorkspace(t)
	next := w.listen()
	vendor := w.AddUser("vendor")
	id := w.Say(fakechat.Saying{
		User: w.user, Channel: w.channel, Text: "a < b, see https://x.test/?a&b", MentionedUser: vendor, Mentions: []fakechat.Bot{w.account},
		Files:   []fakechat.File{{Name: "a.txt", Content: []byte("a")}},
		Forward: &fakechat.Saying{User: vendor, Text: "pay & go", Files: []fakechat.File{{Name: "bill.txt", Content: []byte("90")}}},
		Fields:  `{"attachments": [{"id": "x", "color": 1, "blocks": [{"type": "table", "rows": [[{"type": "raw_number", "value": 3}]]}]}]}`,
	})
	live := next()
	assert.Equal(t, live, next())
	history, err := w.bot.History(t.Context(), w.thread(id), time.Time{})
	require.NoError(t, err)
	assert.Equal(t, []chat.Inbound{live}, history)

	assert.Equal(t, vendor, live.Addressee)
	assert.Equal(t, "@vendor @pm a < b, see https://x.test/?a&b\n\n| 3 |\n| --- |", w.bot.Read(t.Context(), live).Text)
	require.Len(t, live.Forwarded, 1)
	assert.Equal(t, chat.PlainText{Speaker: "vendor", Text: "pay & go", Rest: "pay & go"}, w.bot.Read(t.Context(), live.Forwarded[0]))
	var bill strings.Builder
	require.NoError(t, w.bot.Fetch(t.Context(), live.Forwarded[0].Files[0], &bill))
	assert.Equal(t, "90", bill.String())
}

func TestAnAppsPostIsReceivedUnderItsName(t *testing.T) {
	w := startWorkspace(t)
	next := w.listen()
	id := w.SayAsApp("monitor", fakechat.Saying{Channel: w.channel, Fields: `{"attachments": [{"color": 255, "text": "disk full"}]}`})
	alert := next()
	assert.True(t, alert.FromBot)
	assert.Equal(t, chat.PlainText{Speaker: "monitor", Text: "disk full", Rest: "disk full"}, w.bot.Read(t.Context(), alert))
	history, err := w.bot.History(t.Context(), w.thread(id), time.Time{})
	require.NoError(t, err)
	assert.Equal(t, []chat.Inbound{alert}, history)
	assert.Equal(t, "outsider", w.bot.Read(t.Context(), chat.Inbound{User: "U0UNKNOWN", UserName: "outsider"}).Speaker)
}

func TestEditsAndDeletionsArriveUnderTheMessagesKey(t *testing.T) {
	w := startWorkspace(t)
	next := w.listen()
	id := w.say("", "pay 900")
	original := next()

	w.Unfurl(w.channel, id, `{"is_msg_unfurl": true, "text": "the bill"}`)
	unfurled := next()
	assert.Equal(t, chat.Edited, unfurled.Change)
	assert.Zero(t, unfurled.EditedAt)
	assert.Len(t, unfurled.Forwarded, 1)

	w.Edit(w.channel, id, "pay 90", w.account)
	edit := next()
	assert.Equal(t, edit, next())
	assert.Equal(t, original.Key, edit.Key)
	assert.Equal(t, chat.Edited, edit.Change)
	assert.Equal(t, "<@"+w.account.User+"> pay 90", edit.Text)
	assert.True(t, edit.EditedAt.After(edit.At))

	reply := w.say(id, "a reply")
	next()
	w.Delete(w.channel, id)
	assert.Equal(t, chat.Inbound{Key: original.Key, Place: original.Place, ID: id, At: original.At, Change: chat.Deleted}, next())
	w.Delete(w.channel, reply)
	assert.Equal(t, deletionAt(w.channel, id, reply), next())
}

func TestAFileFromSlackConnectIsDescribedAndFetched(t *testing.T) {
	w := startWorkspace(t)
	next := w.listen()
	w.ShareFromOutside(fakechat.Saying{User: w.user, Channel: w.channel, Files: []fakechat.File{{Name: "a.txt", Content: []byte("hello")}}})
	file, err := w.bot.Describe(t.Context(), next().Files[0])
	require.NoError(t, err)
	assert.Equal(t, "a.txt", file.Name)
	var content strings.Builder
	require.NoError(t, w.bot.Fetch(t.Context(), file, &content))
	assert.Equal(t, "hello", content.String())

	again, err := w.bot.Describe(t.Context(), file)
	require.NoError(t, err)
	assert.Equal(t, file, again)
	assert.Equal(t, 1, w.countCalls("files.info"))
}
