package telegram

import (
	"context"
	"encoding/json"
	"time"
	"unicode/utf16"

	botapi "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

// allowedUpdates names the fields of update.
const allowedUpdates = `["message","edited_message","callback_query","my_chat_member"]`

// update is one Telegram update. It has one of its fields besides the id, or none if it is of another kind.
type update struct {
	ID      int64           `json:"update_id"`
	Message json.RawMessage `json:"message"`
	Edited  json.RawMessage `json:"edited_message"`
	Click   click           `json:"callback_query"`
	Member  memberChange    `json:"my_chat_member"`
}

type click struct {
	ID, Data string
	From     models.User
	Message  json.RawMessage
}

// deliver passes an update to the listener. next is the one that follows it in the same poll, or else is empty.
func (b *Bot) deliver(ctx context.Context, u, next update, listener chat.Listener) error {
	switch {
	case u.Click.ID != "":
		return b.deliverClick(ctx, u.Click, listener)
	case u.Member.Chat.isGroup():
		return listener.GroupChanged(chat.Group{Place: placeOf(u.Member.Chat.ID), Membership: u.Member.membership()})
	case u.Edited != nil:
		return b.deliverEdit(decode(u.Edited), listener)
	}
	return b.deliverMessage(decode(u.Message), decode(next.Message), listener)
}

func (b *Bot) deliverMessage(m, next *message, listener chat.Listener) error {
	if group, moved := m.migration(); moved {
		return listener.GroupChanged(group)
	}
	inbound, written := b.inboundOf(m)
	if !written {
		return nil
	}
	inbound.OpensChat = m.opensChat()
	inbound.MayContinue = m.mayContinue(next)
	inbound.CutOff = len(utf16.Encode([]rune(m.Text))) >= longestPiece
	return listener.Receive(inbound)
}

func (b *Bot) deliverEdit(m *message, listener chat.Listener) error {
	inbound, written := b.inboundOf(m)
	if !written {
		return nil
	}
	inbound.Change = chat.Edited
	return listener.Receive(inbound)
}

func (b *Bot) deliverClick(ctx context.Context, pressed click, listener chat.Listener) error {
	post := decode(pressed.Message)
	inbound := headerOf(&message{ID: post.ID, Chat: post.Chat, Thread: post.Thread, InTopic: post.InTopic, From: pressed.From})
	inbound.Key = "telegram:click:" + pressed.ID
	inbound.At = time.Now()
	inbound.Button = pressed.Data
	if err := listener.Receive(inbound); err != nil {
		return err
	}
	_, _ = b.api.AnswerCallbackQuery(ctx, &botapi.AnswerCallbackQueryParams{CallbackQueryID: pressed.ID}) // it only stops the button's spinner
	return nil
}
