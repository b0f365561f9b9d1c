package fakechat_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"
	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/fakechat"
)

const patience = 10 * time.Second

type workspace struct {
	*fakechat.Slack
	bot           fakechat.Bot
	api           *slack.Client
	user, channel string
}

func startWorkspace(t *testing.T) workspace {
	t.Helper()
	fake, err := fakechat.StartSlack()
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	fake.Mute(true)
	defer fake.Mute(false)
	bot := fake.AddBot("athena")
	api := slack.New(bot.Token, slack.OptionAPIURL(fake.URL()), slack.OptionAppLevelToken(bot.AppToken))
	return workspace{fake, bot, api, fake.AddUser("Mina"), fake.AddChannel("general", bot)}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		panic(t.Name() + ": nothing arrived")
	}
}

func TestSlackSocketDeliversUntilAcknowledged(t *testing.T) {
	w := startWorkspace(t)
	client := socketmode.New(w.api)
	go func() { _ = client.RunContext(t.Context()) }()
	next := func(kind socketmode.EventType) socketmode.Event {
		for {
			if event := receive(t, client.Events); event.Type == kind {
				return event
			}
		}
	}
	require.Equal(t, 1, next(socketmode.EventTypeHello).Request.NumConnections)

	ts := w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Text: "a<b https://x.test/?a&b.", Mentions: []fakechat.Bot{w.bot}})
	first := next(socketmode.EventTypeEventsAPI)
	message := first.Data.(slackevents.EventsAPIEvent).InnerEvent.Data.(*slackevents.MessageEvent)
	require.Equal(t, "<@"+w.bot.User+"> a&lt;b <https://x.test/?a&amp;b>.", message.Text)
	require.NoError(t, client.AckCtx(t.Context(), first.Request.EnvelopeID, nil))
	for attempt := 0; attempt < 2; {
		event := next(socketmode.EventTypeEventsAPI)
		if mention, ok := event.Data.(slackevents.EventsAPIEvent).InnerEvent.Data.(*slackevents.AppMentionEvent); ok {
			require.Equal(t, ts, mention.TimeStamp)
			require.Equal(t, attempt, event.Request.RetryAttempt)
			attempt++
			if attempt == 2 {
				require.NoError(t, client.AckCtx(t.Context(), event.Request.EnvelopeID, nil))
			}
		}
	}
	require.Eventually(t, func() bool { return w.Unacked() == 0 }, patience, time.Millisecond)

	w.Freeze(w.bot)
	w.Edit(w.channel, ts, "lost")
	require.Zero(t, w.Unacked())
	w.Disconnect(w.bot, "refresh_requested")
	next(socketmode.EventTypeHello)
	w.SendUnknown(w.bot)
	next(socketmode.EventTypeErrorBadMessage)
	require.Empty(t, w.Violations())
}

func TestSlackPostsAreChecked(t *testing.T) {
	w := startWorkspace(t)
	post := func(channel string, options ...slack.MsgOption) error {
		_, _, err := w.api.PostMessageContext(t.Context(), channel, options...)
		return err
	}
	bold := func(text string) slack.MsgOption {
		element := slack.NewRichTextSectionTextElement(text, &slack.RichTextSectionTextStyle{Bold: true})
		return slack.MsgOptionBlocks(slack.NewRichTextBlock("", slack.NewRichTextSection(element)))
	}
	require.NoError(t, post(w.user, bold("중요")))
	require.Equal(t, []string{"중요"}, w.Posts()[0].Bold)
	require.Equal(t, w.Direct(w.user, w.bot), w.Posts()[0].Channel)
	require.NoError(t, post(w.channel, slack.MsgOptionText("*a* *중요*합니다 <!here>", false)))
	require.Equal(t, []string{"a"}, w.Posts()[1].Bold)
	require.True(t, w.Posts()[1].Pings)
	require.Empty(t, w.Violations())

	reply := w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Thread: w.Posts()[1].ID, Text: "hi"})
	require.EqualError(t, post(w.channel, bold("a"), slack.MsgOptionTS(reply)), "invalid_thread_ts")
	require.EqualError(t, post(w.channel, bold("")), "invalid_blocks")
	require.EqualError(t, post(w.channel, bold("a"), slack.MsgOptionMarkdownText("b")), "markdown_text_conflict")
	require.EqualError(t, post(w.AddChannel("other"), bold("a")), "not_in_channel")
	require.Len(t, w.Violations(), 3)

	w.Intercept(func(fakechat.Call) fakechat.Fault { return fakechat.Fault{After: true, Drop: true} })
	require.Error(t, post(w.channel, bold("a")))
	require.Len(t, w.Posts(), 3)
	w.Intercept(nil)
	w.DropScope(w.bot, "chat:write")
	require.EqualError(t, post(w.channel, bold("a")), "missing_scope")
	_, err := slack.New(w.bot.AppToken, slack.OptionAPIURL(w.URL())).AuthTestContext(t.Context())
	require.EqualError(t, err, "not_allowed_token_type")
}

func TestSlackHistoryComesInSmallPages(t *testing.T) {
	w := startWorkspace(t)
	var said []string
	for range 7 {
		said = append([]string{w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Text: "hi"})}, said...)
	}
	w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Thread: said[0], Text: "reply"})
	var listed []string
	params := slack.GetConversationHistoryParameters{ChannelID: w.channel, Oldest: said[6], Limit: 100}
	for {
		page, err := w.api.GetConversationHistoryContext(t.Context(), &params)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Messages), 3)
		for _, message := range page.Messages {
			listed = append(listed, message.Timestamp)
		}
		if !page.HasMore {
			break
		}
		params.Cursor = page.ResponseMetaData.NextCursor
	}
	require.Equal(t, said[:6], listed)

	thread, _, _, err := w.api.GetConversationRepliesContext(t.Context(),
		&slack.GetConversationRepliesParameters{ChannelID: w.channel, Timestamp: said[0], Oldest: said[0]})
	require.NoError(t, err)
	require.Len(t, thread, 2)
	require.Equal(t, thread[1].Timestamp, thread[0].LatestReply)
}

func TestSlackFiles(t *testing.T) {
	w := startWorkspace(t)
	_, err := w.api.UploadFileContext(t.Context(),
		slack.UploadFileParameters{Channel: w.channel, Filename: "a b.txt", FileSize: 5, Reader: strings.NewReader("hello")})
	require.NoError(t, err)
	require.Equal(t, "hello", string(w.Posts()[0].File.Content))
	w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Files: []fakechat.File{{Name: "secret", Forbidden: true}}})

	page, err := w.api.GetConversationHistoryContext(t.Context(), &slack.GetConversationHistoryParameters{ChannelID: w.channel})
	require.NoError(t, err)
	var got bytes.Buffer
	require.ErrorContains(t, w.api.GetFileContext(t.Context(), page.Messages[0].Files[0].URLPrivate, &got), "sign-in")
	require.NoError(t, w.api.GetFileContext(t.Context(), page.Messages[1].Files[0].URLPrivateDownload, &got))
	require.Equal(t, "hello", got.String())
}

func TestSlackDeletions(t *testing.T) {
	w := startWorkspace(t)
	thread := func(ts string) ([]slack.Message, error) {
		messages, _, _, err := w.api.GetConversationRepliesContext(t.Context(), &slack.GetConversationRepliesParameters{ChannelID: w.channel, Timestamp: ts})
		return messages, err
	}
	parent := w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Text: "question"})
	_, reply, err := w.api.PostMessageContext(t.Context(), w.channel, slack.MsgOptionText("answer", false), slack.MsgOptionTS(parent))
	require.NoError(t, err)
	w.Delete(w.channel, parent)
	messages, err := thread(parent)
	require.NoError(t, err)
	require.Equal(t, "tombstone", messages[0].SubType)

	_, _, err = w.api.DeleteMessageContext(t.Context(), w.channel, reply)
	require.NoError(t, err)
	require.Empty(t, w.Posts())
	_, err = thread(parent)
	require.EqualError(t, err, "thread_not_found")

	_, _, stray, err := w.api.PostMessageWithResponseContext(t.Context(), w.channel, slack.MsgOptionText("late", false), slack.MsgOptionTS(parent))
	require.NoError(t, err)
	require.Empty(t, stray.ThreadTimestamp)
	require.Empty(t, w.Posts()[0].Thread)
}

func TestSlackCountsTextInBytes(t *testing.T) {
	w := startWorkspace(t)
	long := slack.MsgOptionText(strings.Repeat("승인 ", 700), false)
	_, ts, err := w.api.PostMessageContext(t.Context(), w.channel, long)
	require.NoError(t, err)
	require.Len(t, w.Posts(), 2)
	_, _, _, err = w.api.UpdateMessageContext(t.Context(), w.channel, ts, long)
	require.EqualError(t, err, "msg_too_long")
}

func TestSlackHistoryKeepsOddFields(t *testing.T) {
	w := startWorkspace(t)
	w.SayAsApp("monitor", fakechat.Saying{Channel: w.channel, Fields: `{"attachments": [{"color": 16711680, "text": "disk full"}]}`})
	_, err := w.api.GetConversationHistoryContext(t.Context(), &slack.GetConversationHistoryParameters{ChannelID: w.channel})
	require.ErrorContains(t, err, "color")
}
