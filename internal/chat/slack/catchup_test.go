package slack

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

// missed runs a catch-up, and returns a line for each new message, edit and deletion that it finds.
func (w *workspace) missed(gap chat.Gap) (lines []string, err error) {
	err = w.bot.Missed(w.t.Context(), gap, func(inbound chat.Inbound) error {
		subject := inbound.Text
		if inbound.Change == chat.Deleted {
			subject = inbound.ID
		}
		lines = append(lines, strings.TrimSpace(string(inbound.Change)+" "+subject))
		return nil
	})
	return lines, err
}

// beginGap returns a time that is after all that has happened, and before all that will.
func (w *workspace) beginGap() time.Time { return timeOf(w.say("", "the last that was heard")) }

func (w *workspace) openMessage(thread, id string) chat.Inbound {
	return inboundAt(w.channel, thread, id)
}

func TestCatchUpFindsWhatWasWrittenAndEdited(t *testing.T) {
	w := startWorkspace(t)
	parent := w.say("", "parent")
	reply := w.say(parent, "reply")
	w.Edit(w.channel, w.say("", "a"), "edited long ago")
	since := w.beginGap()
	w.Edit(w.channel, parent, "parent 2")
	w.Edit(w.channel, reply, "reply 2")
	w.Edit(w.channel, w.say("", "new"), "new 2")
	w.SayAsApp("monitor", fakechat.Saying{Channel: w.channel, Fields: `{"attachments": [{"id": "a", "color": 1, "text": "odd"}]}`})
	w.failOnce("conversations.history", fakechat.Fault{RetryAfter: 1})
	lines, err := w.missed(chat.Gap{Since: since})
	require.NoError(t, err)
	assert.Equal(t, []string{"edited parent 2", "edited reply 2", "new 2", "odd"}, lines)
}

func TestOpenMessagesAreCheckedFirstHoweverOld(t *testing.T) {
	w := startWorkspace(t)
	w.Backdate(20 * day)
	var gap chat.Gap
	ask := func(thread string) string {
		id := w.say(thread, "question")
		gap.Open = append(gap.Open, w.openMessage(thread, id))
		return id
	}
	kept, edited, deleted, deletedParent := ask(""), ask(""), ask(""), ask("")
	ask("")
	ask(deletedParent)
	editedReply, deletedReply, known := ask(kept), ask(kept), ask(kept)
	w.Edit(w.channel, known, "an edit that is known")
	gap.Open[len(gap.Open)-1].EditedAt = time.Now()
	w.Backdate(0)
	gap.Since = w.beginGap()
	w.say("", "new")
	w.Edit(w.channel, edited, "pay 90")
	w.Edit(w.channel, editedReply, "pay 9")
	for _, id := range []string{deleted, deletedParent, deletedReply} {
		w.Delete(w.channel, id)
	}
	lines, err := w.missed(gap)
	require.NoError(t, err)
	assert.Equal(t, []string{"edited pay 90", "deleted " + deleted, "deleted " + deletedParent, "edited pay 9", "deleted " + deletedReply, "new"}, lines)
}

func TestOpenMessagesInOneChannelCostOneCall(t *testing.T) {
	w := startWorkspace(t)
	gap := chat.Gap{Open: []chat.Inbound{w.openMessage("", w.say("", "a")), w.openMessage("", w.say("", "b")), w.openMessage("", w.say("", "c"))}}
	gap.Since = w.beginGap()
	w.Edit(w.channel, gap.Open[2].ID, "d")
	var calls []int
	require.NoError(t, w.bot.Missed(t.Context(), gap, func(chat.Inbound) error {
		calls = append(calls, w.countCalls("conversations.history")+w.countCalls("conversations.replies")+w.countCalls("users.conversations"))
		return nil
	}))
	assert.Equal(t, []int{1}, calls)
}

func TestAMessageThatCannotBeCheckedIsNotTakenForDeleted(t *testing.T) {
	for _, fault := range []fakechat.Fault{
		{Error: "not_in_channel"}, {Error: "channel_not_found"}, {Error: "missing_scope"}, {Status: http.StatusBadGateway}, {Drop: true},
	} {
		w := startWorkspace(t)
		gap := chat.Gap{Open: []chat.Inbound{w.openMessage("", w.say("", "question"))}, Since: w.beginGap()}
		w.say("", "new")
		w.failOnce("conversations.replies", fault)
		lines, _ := w.missed(gap)
		assert.Equal(t, []string{"new"}, lines, fault)
	}
}

func TestCatchUpPassesOverAConversationThatFails(t *testing.T) {
	for fault, want := range map[fakechat.Fault]chat.ErrorKind{
		{Error: "access_denied"}:        chat.Refused,
		{Error: "internal_error"}:       chat.Retryable,
		{Status: http.StatusBadGateway}: chat.Retryable,
		{Drop: true}:                    chat.Retryable,
	} {
		w := startWorkspace(t)
		later := w.AddChannel("later", w.account)
		since := w.beginGap()
		w.Say(fakechat.Saying{User: w.user, Channel: later, Text: "found"})
		w.failOnce("conversations.history", fault)
		lines, err := w.missed(chat.Gap{Since: since})
		assert.Equal(t, []string{"found"}, lines)
		require.ErrorContains(t, err, w.channel)
		assert.Equal(t, want, chat.ErrorOf(err).Kind, fault)
	}
}

func TestSomeFailuresEndACatchUpAtOnce(t *testing.T) {
	w := startWorkspace(t)
	w.AddChannel("later", w.account)
	gap := chat.Gap{Since: w.beginGap()}
	w.say("", "new")

	full := errors.New("the disk is full")
	require.ErrorIs(t, w.bot.Missed(t.Context(), gap, func(chat.Inbound) error { return full }), full)
	assert.Equal(t, 1, w.countCalls("conversations.history"))

	ctx, cancel := context.WithCancel(t.Context())
	cancelOnReceipt := func(chat.Inbound) error {
		cancel()
		return nil
	}
	require.ErrorContains(t, w.bot.Missed(ctx, gap, cancelOnReceipt), "canceled")
	assert.Equal(t, 2, w.countCalls("conversations.history"))

	w.failOnce("conversations.history", fakechat.Fault{Error: "token_revoked"})
	_, err := w.missed(gap)
	assert.Equal(t, chat.Unauthorised, chat.ErrorOf(err).Kind)
	assert.NotContains(t, err.Error(), w.account.Token)
	assert.Equal(t, 3, w.countCalls("conversations.history"))
}

func TestCatchUpLooksBackOnlyAsFarAsTheGapNeeds(t *testing.T) {
	w := startWorkspace(t)
	w.Backdate(9 * day)
	tooOld := w.say("", "too old")
	w.Backdate(3 * day)
	known, unknown := w.say("", "known"), w.say("", "unknown")
	for range 20 {
		w.say(w.say("", "chatter"), "more chatter")
	}
	w.Backdate(5 * time.Hour)
	today := w.say("", "today")
	w.Backdate(0)
	w.say(tooOld, "under one too old")
	w.say(known, "under a known one")
	w.say(unknown, "under an unknown one")
	w.say(today, "under today's")

	gap := chat.Gap{Since: time.Now().Add(-20 * time.Minute), Threads: []place.Place{w.thread(known), w.thread(today)}}
	lines, err := w.missed(gap)
	require.NoError(t, err)
	assert.Equal(t, []string{"under a known one", "under today's"}, lines)
	assert.Equal(t, 1, w.countCalls("conversations.history"))
	assert.Equal(t, 2, w.countCalls("conversations.replies"))

	gap.Since = time.Now().Add(-2 * time.Hour)
	lines, err = w.missed(gap)
	require.NoError(t, err)
	assert.Equal(t, []string{"under a known one", "under an unknown one", "under today's"}, lines)
	assert.Equal(t, 2+3, w.countCalls("conversations.replies"))
}
