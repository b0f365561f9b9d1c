package slack

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/testkit/fakechat"
)

func (w *workspace) post(post chat.Post) error {
	_, err := w.bot.Post(w.t.Context(), post)
	return err
}

func (w *workspace) requireRefusedAsDeleted(err error) {
	w.t.Helper()
	require.ErrorContains(w.t, err, "the question was deleted")
	assert.Equal(w.t, chat.Refused, chat.ErrorOf(err).Kind)
	assert.Empty(w.t, w.Posts())
}

func TestAnAnswerToADeletedQuestionDoesNotStayAtTheTopLevel(t *testing.T) {
	w := startWorkspace(t)
	question := w.say("", "question")
	w.Delete(w.channel, question)
	answer := chat.Post{ID: "a", Place: w.thread(question), Text: "answer", Made: time.Now()}
	w.requireRefusedAsDeleted(w.post(answer))

	for method, fault := range map[string]fakechat.Fault{"chat.postMessage": {After: true, Drop: true}, "chat.delete": {Error: "ratelimited"}} {
		w.failOnce(method, fault)
		assert.Equal(t, chat.MaybeSent, chat.ErrorOf(w.post(answer)).Kind)
		require.Len(t, w.Posts(), 1)
		retry := answer
		retry.Unsure = true
		w.requireRefusedAsDeleted(w.post(retry))
	}
}

func TestAFileForADeletedQuestionIsNotShared(t *testing.T) {
	w := startWorkspace(t)
	question := w.say("", "question")
	path := filepath.Join(t.TempDir(), "a.txt")
	require.NoError(t, os.WriteFile(path, []byte("text"), 0o600))
	w.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "upload" {
			w.Delete(w.channel, question)
		}
		return fakechat.Fault{}
	})
	w.requireRefusedAsDeleted(w.post(chat.Post{ID: "a", Place: w.thread(question), File: path}))

	w.Intercept(nil)
	other := w.say("", "another question")
	require.NoError(t, w.post(chat.Post{ID: "b", Place: w.thread(other), File: path}))
	assert.Equal(t, other, w.Posts()[0].Thread)
}

func TestAnEarlierTryIsFoundAmongOddMessages(t *testing.T) {
	w := startWorkspace(t)
	alert := w.SayAsApp("monitor", fakechat.Saying{Channel: w.channel, Fields: `{"attachments": [{"color": 1, "text": "disk full"}]}`})
	answer := chat.Post{ID: "a", Place: w.thread(alert), Text: "answer", Made: time.Now(), Unsure: true}
	require.NoError(t, w.post(answer))
	require.NoError(t, w.post(answer))
	assert.Len(t, w.Posts(), 1)
}

func TestAPromptLosesItsButtonsWhateverItsText(t *testing.T) {
	korean := strings.Repeat("승인해 주세요 ", 400)
	for _, decided := range []string{korean + "allowed", strings.Repeat("승&", 600), " "} {
		w := startWorkspace(t)
		prompt := chat.Post{ID: "a", Place: w.thread(""), Text: korean, Buttons: []approval.Button{{Label: "Allow", Value: "allow"}}}
		require.NoError(t, w.post(prompt))
		require.Len(t, w.Posts(), 1)
		require.NoError(t, w.post(chat.Post{Place: prompt.Place, Edits: w.Posts()[0].ID, Text: decided}))
		assert.Empty(t, w.Posts()[0].Buttons)
		assert.Contains(t, w.Posts()[0].Text, strings.TrimSpace(decided))
	}
}

func TestALongPostReadsBackOnce(t *testing.T) {
	w := startWorkspace(t)
	text := strings.Repeat("승인해 주세요 ", 400) + "end"
	require.NoError(t, w.post(chat.Post{ID: "a", Place: w.thread(""), Text: text}))
	history, err := w.bot.History(t.Context(), w.thread(w.Posts()[0].ID), time.Time{})
	require.NoError(t, err)
	assert.Equal(t, text, history[0].Text)
}

func TestThePlainTextFallbackLosesNoWords(t *testing.T) {
	w := startWorkspace(t)
	w.failOnce("chat.postMessage", fakechat.Fault{Error: "invalid_blocks"})
	text := strings.Repeat("승인해 주세요 ", 400) + "end"
	require.NoError(t, w.post(chat.Post{ID: "a", Place: w.thread(w.say("", "question")), Text: text}))
	var shown strings.Builder
	for _, post := range w.Posts() {
		shown.WriteString(post.Text)
	}
	assert.Equal(t, text, shown.String())
}

func TestOnlyReactionsThatMayBeThereAreRemoved(t *testing.T) {
	w := startWorkspace(t)
	react := func(id string, from, to chat.Reaction) error {
		_, err := w.bot.SetReaction(t.Context(), w.thread(id), id, from, to)
		return err
	}
	usual := w.say("", "usual")
	require.NoError(t, react(usual, chat.NoReaction, chat.Working))
	assert.Zero(t, w.countCalls("reactions.remove"))
	require.NoError(t, react(usual, chat.Working, chat.Done))
	assert.Equal(t, 1, w.countCalls("reactions.remove"))

	failed := w.say("", "a reply is lost")
	w.failOnce("reactions.add", fakechat.Fault{After: true, Drop: true})
	require.Error(t, react(failed, chat.NoReaction, chat.Queued))
	require.NoError(t, react(failed, chat.NoReaction, chat.Done))

	crashed := w.say("", "a crash comes before the record")
	require.NoError(t, react(crashed, chat.NoReaction, chat.Queued))
	w.restart()
	require.NoError(t, react(crashed, chat.NoReaction, chat.Working))
	require.NoError(t, react(crashed, chat.Working, chat.Done))

	for _, id := range []string{usual, failed, crashed} {
		assert.Equal(t, []string{"white_check_mark"}, w.Signs(w.channel, id))
	}
}
