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

	"pantheon/internal/chat"
)

const (
	pollTime = 25 * time.Second
	// fullPoll is the most updates that Telegram gives at once.
	fullPoll = 100
)

// Listen does its own polling, as the library would confirm an update before it is stored. It reports the connection
// once it has delivered the updates that were waiting, since one of them may edit a message that is about to start.
// Until then no poll waits.
func (b *Bot) Listen(ctx context.Context, listener chat.Listener) error {
	wait := time.Duration(0)
	for {
		updates, err := b.poll(ctx, wait)
		if err != nil {
			return err
		}
		if err := b.deliverAll(ctx, updates, listener); err != nil {
			return err
		}
		if wait == 0 && len(updates) < fullPoll {
			listener.Connected(false)
			wait = pollTime
		}
	}
}

// deliverAll delivers one poll's updates, and has the next poll confirm those that the listener has taken.
func (b *Bot) deliverAll(ctx context.Context, updates []update, listener chat.Listener) error {
	// The poll that returned these updates has confirmed all before the offset, so the offset can be dropped. It must not be
	// kept: after a week without updates, Telegram may go on with a lower id, which the old offset would discard.
	b.offset = 0
	for i, u := range updates {
		var next update
		if i+1 < len(updates) {
			next = updates[i+1]
		}
		if err := b.deliver(ctx, u, next, listener); err != nil {
			return err
		}
		b.offset = u.ID + 1
	}
	return nil
}

func (b *Bot) poll(ctx context.Context, wait time.Duration) ([]update, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+chat.CallLimit/2)
	defer cancel()
	query := url.Values{"timeout": {strconv.Itoa(int(wait.Seconds()))}, "allowed_updates": {allowedUpdates}}
	if b.offset != 0 {
		query.Set("offset", strconv.FormatInt(b.offset, 10))
	}
	var reply struct {
		OK          bool
		Result      []json.RawMessage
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
	var updates []update
	for _, raw := range reply.Result {
		updates = append(updates, lenient[update](raw))
	}
	return updates, err
}
