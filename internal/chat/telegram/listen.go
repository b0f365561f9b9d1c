package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	botapi "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

const pollTime = 25 * time.Second

// update is one Telegram update. Its message is left undecoded, so that one that cannot be decoded does not block
// the others.
type update struct {
	ID      int64           `json:"update_id"`
	Message json.RawMessage `json:"message"`
	Click   *struct {
		ID, Data string
		From     models.User
		Message  json.RawMessage
	} `json:"callback_query"`
}

// Listen does its own polling, as the library would confirm an update before it is stored. The first poll does not
// wait, so that the connection is reported at once.
func (b *Bot) Listen(ctx context.Context, listener chat.Listener) error {
	for wait := time.Duration(0); ; wait = pollTime {
		updates, err := b.poll(ctx, wait)
		if err != nil {
			return err
		}
		if wait == 0 {
			listener.Connected(false)
		}
		// The poll has confirmed every update before the offset. After a quiet week the next id may be lower, and an old
		// offset would discard it.
		b.offset = 0
		for _, u := range updates {
			if err := b.deliver(ctx, u, listener); err != nil {
				return err
			}
			b.offset = u.ID + 1
		}
	}
}

// deliver passes an update to the listener if it is a message or a click.
func (b *Bot) deliver(ctx context.Context, u update, listener chat.Listener) error {
	if u.Click == nil {
		if inbound, ok := b.inboundOf(decode(u.Message)); ok {
			return listener.Receive(inbound)
		}
		return nil
	}
	post := decode(u.Click.Message)
	inbound, _ := b.inboundOf(&models.Message{
		ID:              post.ID,
		Chat:            post.Chat,
		MessageThreadID: post.MessageThreadID,
		IsTopicMessage:  post.IsTopicMessage,
		From:            &u.Click.From,
	})
	inbound.Key = "telegram:click:" + u.Click.ID
	inbound.At = time.Now()
	inbound.Button = u.Click.Data
	if err := listener.Receive(inbound); err != nil {
		return err
	}
	_, _ = b.api.AnswerCallbackQuery(ctx, &botapi.AnswerCallbackQueryParams{CallbackQueryID: u.Click.ID}) // it only stops the button's spinner
	return nil
}

// decode drops the parts of a message that the library does not know, rather than the message.
func decode(raw json.RawMessage) *models.Message {
	m := &models.Message{}
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, m) != nil && json.Unmarshal(raw, &fields) == nil {
		for name, value := range fields {
			_ = json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", name, value), m)
		}
	}
	return m
}

func (b *Bot) poll(ctx context.Context, wait time.Duration) ([]update, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+chat.CallLimit/2)
	defer cancel()
	query := url.Values{"timeout": {strconv.Itoa(int(wait.Seconds()))}, "allowed_updates": {`["message","callback_query"]`}}
	if b.offset != 0 {
		query.Set("offset", strconv.FormatInt(b.offset, 10))
	}
	var reply struct {
		OK          bool
		Result      []update
		Description string
		Parameters  struct {
			RetryAfter int `json:"retry_after"`
		}
	}
	err := b.get(ctx, fmt.Sprintf("%s/bot%s/getUpdates?%s", b.settings.APIURL, b.settings.Token, query.Encode()), func(response *http.Response) error {
		if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
			return fmt.Errorf("read the reply (%s): %w", response.Status, err)
		}
		switch {
		case reply.OK:
			return nil
		case response.StatusCode == http.StatusTooManyRequests:
			return &botapi.TooManyRequestsError{Message: reply.Description, RetryAfter: reply.Parameters.RetryAfter}
		case response.StatusCode == http.StatusConflict:
			return fmt.Errorf("%w, %s", botapi.ErrorConflict, reply.Description)
		case response.StatusCode == http.StatusUnauthorized:
			return botapi.ErrorUnauthorized
		}
		return fmt.Errorf("%s: %s", response.Status, reply.Description)
	})
	return reply.Result, err
}
