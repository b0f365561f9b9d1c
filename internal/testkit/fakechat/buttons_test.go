package fakechat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"github.com/stretchr/testify/require"
)

func TestSlackButtons(t *testing.T) {
	w := startWorkspace(t)
	w.Mute(true) // so that the click is the only envelope
	buttons := func(labels ...string) slack.MsgOption {
		var elements []slack.BlockElement
		for _, label := range labels {
			elements = append(elements, slack.NewButtonBlockElement("id-"+label, "v-"+label, slack.NewTextBlockObject("plain_text", label, false, false)))
		}
		return slack.MsgOptionBlocks(slack.NewMarkdownBlock("", "May I?"), slack.NewActionBlock("", elements...))
	}
	_, ts, err := w.api.PostMessageContext(t.Context(), w.channel, buttons("Yes", "No"))
	require.NoError(t, err)
	update := func(options ...slack.MsgOption) error {
		_, _, _, err := w.api.UpdateMessageContext(t.Context(), w.channel, ts, options...)
		return err
	}
	require.NoError(t, update(slack.MsgOptionText("fallback", false)))
	require.Equal(t, "May I?", w.Posts()[0].Text)
	require.Equal(t, []string{"Yes", "No"}, w.Posts()[0].Buttons)
	require.NoError(t, update(slack.MsgOptionBlocks(slack.NewMarkdownBlock("", "Allowed"))))
	require.Equal(t, "Allowed", w.Posts()[0].Text)
	require.Empty(t, w.Posts()[0].Buttons)

	w.Mute(false)
	client := socketmode.New(w.api)
	go func() { _ = client.RunContext(t.Context()) }()
	require.Eventually(t, func() bool { return w.Connected(w.bot) }, patience, time.Millisecond)
	w.Click(w.user, w.Posts()[0], "No")
	var event socketmode.Event
	for event.Type != socketmode.EventTypeInteractive {
		event = receive(t, client.Events)
	}
	click := event.Data.(slack.InteractionCallback)
	action := click.ActionCallback.BlockActions[0]
	require.Equal(t, []string{w.user, w.channel, ts, "id-No", "v-No"},
		[]string{click.User.ID, click.Channel.ID, click.Container.MessageTs, action.ActionID, action.Value})
	require.NoError(t, client.AckCtx(t.Context(), event.Request.EnvelopeID, nil))
	require.Eventually(t, func() bool { return w.Unacked() == 0 }, patience, time.Millisecond)
	require.Empty(t, w.Violations())

	require.EqualError(t, update(buttons("Yes", "Yes")), "invalid_blocks")
	require.EqualError(t, update(buttons(strings.Repeat("a", 76))), "invalid_blocks")
	require.EqualError(t, update(slack.MsgOptionText(strings.Repeat("a", 4001), false)), "msg_too_long")
}

func TestTelegramButtons(t *testing.T) {
	b := startBotAPI(t)
	channel := b.AddChannel("forum", b.bot)
	send := func(data string) (*models.Message, error) {
		keys := models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{{{Text: "Yes", CallbackData: data}}}}
		return b.api.SendMessage(t.Context(), &bot.SendMessageParams{ChatID: channel, Text: "May I?", ReplyMarkup: keys})
	}
	sent, err := send("yes")
	require.NoError(t, err)
	require.Equal(t, []string{"Yes"}, b.Posts()[0].Buttons)
	edit := func(text string) error {
		_, err := b.api.EditMessageText(t.Context(),
			&bot.EditMessageTextParams{ChatID: channel, MessageID: sent.ID, Text: text, ParseMode: models.ParseModeHTML})
		return err
	}
	require.NoError(t, edit("<b>Allowed</b>"))
	require.ErrorContains(t, edit("<b>Allowed</b>"), "message is not modified")
	require.Equal(t, "Allowed", b.Posts()[0].Text)
	require.Empty(t, b.Posts()[0].Buttons)

	b.Click(b.user, b.Posts()[0], "Yes")
	query := receive(t, b.poll(t, 0)).Result[1].CallbackQuery // the first update says that the bot has joined
	require.Equal(t, "yes", query.Data)
	require.Equal(t, sent.ID, query.Message.Message.ID)
	answer := &bot.AnswerCallbackQueryParams{CallbackQueryID: query.ID}
	_, err = b.api.AnswerCallbackQuery(t.Context(), answer)
	require.NoError(t, err)
	_, err = b.api.AnswerCallbackQuery(t.Context(), answer)
	require.ErrorContains(t, err, "query is too old")
	require.Empty(t, b.Violations())

	_, err = get(t, b.URL()+"/bot"+b.bot.Token+`/getUpdates?allowed_updates=["message"]`)
	require.NoError(t, err)
	b.Click(b.user, b.Posts()[0], "Yes")
	require.Equal(t, 2, b.Unconfirmed(b.bot))

	require.ErrorContains(t, edit("a < b"), "can't parse entities")
	_, err = send(strings.Repeat("가", 22))
	require.ErrorContains(t, err, "BUTTON_DATA_INVALID")
}
