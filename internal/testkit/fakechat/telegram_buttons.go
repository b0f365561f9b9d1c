package fakechat

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	maxCallbackData   = 64
	maxCallbackAnswer = 200
)

type keyboard struct {
	Rows [][]*telegramButton `json:"inline_keyboard"`
}

type telegramButton struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

type callbackQuery struct {
	ID       string           `json:"id"`
	From     *telegramUser    `json:"from"`
	Message  *telegramMessage `json:"message"`
	Instance string           `json:"chat_instance"`
	Data     string           `json:"data"`
}

func (k keyboard) buttons() []*telegramButton { return slices.Concat(k.Rows...) }

// readKeyboard returns the zero keyboard for one with no buttons.
func readKeyboard(raw string) (keyboard, error) {
	var keys keyboard
	if raw != "" && (json.Unmarshal([]byte(raw), &keys) != nil || keys.Rows == nil) {
		return keyboard{}, errors.New("can't parse reply keyboard markup JSON object")
	}
	buttons := keys.buttons()
	for _, button := range buttons {
		switch {
		case button == nil || strings.TrimSpace(button.Label) == "":
			return keyboard{}, errors.New("can't parse inline keyboard button: it has no text")
		case button.Data == "" || len(button.Data) > maxCallbackData:
			return keyboard{}, errors.New("BUTTON_DATA_INVALID")
		}
	}
	if len(buttons) == 0 {
		return keyboard{}, nil
	}
	return keys, nil
}

// Click presses a button that post has or once had.
func (t *Telegram) Click(user string, post Post, label string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[post.Channel], post.Channel)
	message := must(chat.record(post.ID), post.ID)
	button := must(find(message.buttons, func(b *telegramButton) bool { return b.Label == label }), label)
	bot := find(chat.bots, func(b *telegramBot) bool { return t.users[b.User] == message.From })
	query := &callbackQuery{
		ID: strconv.FormatInt(t.idLocked(), 10), From: must(t.users[user], user),
		Message: message.view(bot), Instance: strconv.FormatInt(chat.ID, 10), Data: button.Data,
	}
	bot.clicks = append(bot.clicks, query.ID)
	bot.offer("callback_query", telegramUpdate{Click: query})
	t.changed.Broadcast()
}

func (t *Telegram) answerCallbackQuery(r telegramRequest) telegramReply {
	at := slices.Index(r.bot.clicks, r.Args.Get("callback_query_id"))
	switch {
	case at < 0:
		return telegramError(http.StatusBadRequest, "query is too old and response timeout expired or query ID is invalid")
	case utf16Length(r.Args.Get("text")) > maxCallbackAnswer:
		return t.rejectLocked(r.Call, "MESSAGE_TOO_LONG")
	}
	r.bot.clicks = slices.Delete(r.bot.clicks, at, at+1)
	return telegramReply{Result: encode(true)}
}
