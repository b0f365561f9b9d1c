package fakechat_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/fakechat"
)

type botAPI struct {
	*fakechat.Telegram
	bot  fakechat.Bot
	api  *bot.Bot
	user string
}

type polled struct {
	Result      []models.Update
	Description string
}

func startBotAPI(t *testing.T) botAPI {
	t.Helper()
	fake, err := fakechat.StartTelegram()
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	athena := fake.AddBot("athena")
	api, err := bot.New(athena.Token, bot.WithServerURL(fake.URL()))
	require.NoError(t, err)
	return botAPI{fake, athena, api, fake.AddUser("Mina")}
}

func get(t *testing.T, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// poll calls getUpdates, which the library does not export.
func (b botAPI) poll(t *testing.T, offset int64) <-chan polled {
	done := make(chan polled, 1)
	go func() {
		var result polled
		body, err := get(t, fmt.Sprintf("%s/bot%s/getUpdates?timeout=30&offset=%d", b.URL(), b.bot.Token, offset))
		if err == nil {
			err = json.Unmarshal(body, &result)
		}
		if err != nil {
			result.Description = err.Error()
		}
		done <- result
	}()
	return done
}

func TestTelegramUpdatesWaitForALaterOffset(t *testing.T) {
	b := startBotAPI(t)
	older := b.poll(t, 0)
	require.Eventually(t, func() bool { return b.Connected(b.bot) }, patience, time.Millisecond)
	newer := b.poll(t, 0)
	require.Contains(t, receive(t, older).Description, "terminated by other getUpdates request")
	require.Equal(t, 2, b.MaxPollers(b.bot))

	photo := fakechat.File{Type: "image/png", Content: []byte("pixels")}
	b.Say(fakechat.Saying{User: b.user, Channel: b.Direct(b.user, b.bot), Text: "😀 @" + b.bot.Handle, Files: []fakechat.File{photo, photo}})
	updates := receive(t, newer).Result
	require.Len(t, updates, 2)
	require.NotEmpty(t, updates[1].Message.MediaGroupID)
	require.Equal(t, 3, updates[0].Message.CaptionEntities[0].Offset)
	require.Equal(t, 2, b.Unconfirmed(b.bot))
	require.Len(t, receive(t, b.poll(t, updates[1].ID)).Result, 1)

	file, err := b.api.GetFile(t.Context(), &bot.GetFileParams{FileID: updates[0].Message.Photo[2].FileID})
	require.NoError(t, err)
	content, err := get(t, b.api.FileDownloadLink(file))
	require.NoError(t, err)
	require.Equal(t, photo.Content, content)

	b.SetWebhook(b.bot, true)
	require.Contains(t, receive(t, b.poll(t, 0)).Description, "webhook is active")
}

func TestTelegramMessagesAreChecked(t *testing.T) {
	b := startBotAPI(t)
	send := func(chat, text string) error {
		_, err := b.api.SendMessage(t.Context(), &bot.SendMessageParams{ChatID: chat, Text: text, ParseMode: models.ParseModeHTML})
		return err
	}
	direct := b.Direct(b.user, b.bot)
	require.ErrorIs(t, send(b.user, "hi"), bot.ErrorForbidden)
	b.Say(fakechat.Saying{User: b.user, Channel: direct, Text: "hi"})
	raw := `<b>a &lt; b</b> <pre><code class="language-go">@nobody</code></pre>`
	require.NoError(t, send(b.user, raw))
	require.Equal(t, []fakechat.Post{{
		Bot: "athena", Channel: direct, ID: "2", Text: "a < b @nobody", Raw: raw, Bold: []string{"a < b"}, Code: []string{"@nobody"},
	}}, b.Posts())
	require.Empty(t, b.Violations())

	for _, bad := range []string{"<p>a</p>", "<b>a", "<b><i>a</b></i>", "a < b", "&nbsp;"} {
		require.ErrorContains(t, send(b.user, bad), "can't parse entities", bad)
	}
	require.ErrorContains(t, send(b.user, "<b> </b>"), "text is empty")
	require.ErrorContains(t, send(b.user, strings.Repeat("😀", 2049)), "too long")

	group := b.AddBasicGroup("old", b.bot)
	moved := b.Migrate(group)
	var migrated *bot.MigrateError
	require.ErrorAs(t, send(group, "hi"), &migrated)
	require.Equal(t, moved, strconv.Itoa(migrated.MigrateToChatID))

	b.Intercept(func(fakechat.Call) fakechat.Fault { return fakechat.Fault{RetryAfter: 7} })
	var limited *bot.TooManyRequestsError
	require.ErrorAs(t, send(moved, "hi"), &limited)
	require.Equal(t, 7, limited.RetryAfter)
	b.Intercept(nil)
	b.Revoke(b.bot)
	require.ErrorIs(t, send(b.user, "hi"), bot.ErrorUnauthorized)
}

func TestTelegramOnlyATopicIsAThread(t *testing.T) {
	b := startBotAPI(t)
	channel := b.AddChannel("forum", b.bot)
	topic := b.AddTopic(channel)
	b.Say(fakechat.Saying{User: b.user, Channel: channel, Thread: topic, Text: "in the topic"})
	id := b.Say(fakechat.Saying{User: b.bot.User, Channel: channel, Text: "unseen"})
	id = b.Say(fakechat.Saying{User: b.user, Channel: channel, Thread: b.Thread(channel, id), Text: "a reply"})
	updates := receive(t, b.poll(t, 0)).Result
	require.Len(t, updates, 4)
	inTopic, reply := updates[2].Message, updates[3].Message
	require.True(t, inTopic.IsTopicMessage)
	require.False(t, reply.IsTopicMessage)

	send := func(thread int) error {
		document := &models.InputFileUpload{Filename: "a.txt", Data: strings.NewReader("hello")}
		_, err := b.api.SendDocument(t.Context(), &bot.SendDocumentParams{ChatID: channel, MessageThreadID: thread, Document: document})
		return err
	}
	require.ErrorContains(t, send(reply.MessageThreadID), "message thread not found")
	require.NoError(t, send(inTopic.MessageThreadID))
	require.Equal(t, topic, b.Posts()[0].Thread)

	react := func(emoji string) error {
		reaction := models.ReactionType{Type: models.ReactionTypeTypeEmoji, ReactionTypeEmoji: &models.ReactionTypeEmoji{Emoji: emoji}}
		_, err := b.api.SetMessageReaction(t.Context(),
			&bot.SetMessageReactionParams{ChatID: channel, MessageID: reply.ID, Reaction: []models.ReactionType{reaction}})
		return err
	}
	require.ErrorContains(t, react("✅"), "REACTION_INVALID")
	require.NoError(t, react("👀"))
	require.Equal(t, []string{"👀"}, b.Signs(channel, id))
}
