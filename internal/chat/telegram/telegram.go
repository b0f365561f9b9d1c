// Package telegram is a persona's Telegram bot.
package telegram

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	botapi "github.com/go-telegram/bot"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
)

const (
	maxDownload = 20 << 20
	maxUpload   = 50 << 20
	whereToken  = "@BotFather gives it, with /newbot or /token"
)

// A token goes into each address, where any other character could change the path.
var tokenForm = regexp.MustCompile(`^\d+:[\w-]+$`)

// Bot is a chat.Bot.
type Bot struct {
	settings      config.Bot
	api, transfer *botapi.Bot
	client        *http.Client // for downloads and polls
	offset        int64        // belongs to Listen
	moved         sync.Map     // a group's new id by its old one
}

// New makes no call yet.
func New(settings config.Bot) *Bot {
	api := func(limit time.Duration) *botapi.Bot {
		// Only an empty token is an error, and Identify refuses that first.
		made, _ := botapi.New(settings.Token, botapi.WithServerURL(settings.APIURL), botapi.WithSkipGetMe(),
			botapi.WithHTTPClient(limit, chat.NewClient(limit)), botapi.WithErrorsHandler(func(error) {}))
		return made
	}
	return &Bot{settings: settings, api: api(chat.CallLimit), transfer: api(chat.TransferLimit), client: chat.NewClient(chat.TransferLimit)}
}

// Identify asks who the bot is.
func (b *Bot) Identify(ctx context.Context) (chat.Identity, error) {
	if !tokenForm.MatchString(b.settings.Token) {
		return chat.Identity{}, &chat.Error{Kind: chat.Unauthorised, Text: "its token is not a bot's, which is digits, a colon and letters: " + whereToken}
	}
	self, err := b.api.GetMe(ctx)
	if err != nil {
		return chat.Identity{}, b.trouble(err)
	}
	return chat.Identity{User: strconv.FormatInt(self.ID, 10), Handle: strings.ToLower(self.Username), Name: self.Username}, nil
}

var errWebhook = &chat.Error{Kind: chat.Conflict, Text: "a webhook is set for it, and gets its messages. " +
	"If the program behind that is no longer wanted, remove it with the Bot API's deleteWebhook"}

// Probe looks for a webhook. Another poller shows only to one that polls.
func (b *Bot) Probe(ctx context.Context) error {
	webhook, err := b.api.GetWebhookInfo(ctx)
	if err == nil && webhook.URL != "" {
		return errWebhook
	}
	return b.trouble(err)
}

// Missed has nothing to do: Telegram keeps an update until it is confirmed, for a day.
func (b *Bot) Missed(context.Context, time.Time, []place.Place, func(chat.Inbound) error) error {
	return nil
}

// History is not to be had from Telegram.
func (b *Bot) History(context.Context, place.Place, time.Time) ([]chat.Inbound, error) {
	return nil, errors.ErrUnsupported
}

// Fetch downloads a file of up to 20 MB.
func (b *Bot) Fetch(ctx context.Context, file chat.File, into io.Writer) error {
	found, err := b.api.GetFile(ctx, &botapi.GetFileParams{FileID: file.Ref})
	if errors.Is(err, botapi.ErrorBadRequest) && (file.Size > maxDownload || strings.Contains(err.Error(), "too big")) {
		return &chat.Error{Kind: chat.Refused, Text: "it is over Telegram's limit of 20 MB for what a bot may download"}
	}
	if err != nil {
		return b.trouble(err)
	}
	return b.get(ctx, b.api.FileDownloadLink(found), func(response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			return errors.New("Telegram answered " + response.Status)
		}
		_, err := io.Copy(into, response.Body)
		return err
	})
}

func (b *Bot) get(ctx context.Context, address string, read func(*http.Response) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return b.trouble(err)
	}
	response, err := b.client.Do(request)
	if err != nil {
		return b.trouble(err)
	}
	defer response.Body.Close()
	return b.trouble(read(response))
}

func (b *Bot) trouble(err error) error {
	if err == nil {
		return nil
	}
	_, secret, _ := strings.Cut(b.settings.Token, ":") // a page may quote the address with its colon escaped
	trouble := chat.ErrorOf(err, b.settings.Token, secret)
	limit, limited := errors.AsType[*botapi.TooManyRequestsError](err)
	switch {
	case limited:
		trouble.Kind, trouble.Wait = chat.Retryable, time.Duration(limit.RetryAfter)*time.Second
	case errors.Is(err, botapi.ErrorUnauthorized), errors.Is(err, botapi.ErrorNotFound):
		trouble.Kind, trouble.Text = chat.Unauthorised, "Telegram refuses its token: "+whereToken
	case errors.Is(err, botapi.ErrorConflict) && strings.Contains(trouble.Text, "webhook"):
		return errWebhook
	case errors.Is(err, botapi.ErrorConflict):
		trouble.Kind, trouble.Text = chat.Conflict, "another poller uses its token, perhaps Claude Code's Telegram plugin in another session. "+
			"Stop that program; the bot recovers by itself"
	case errors.Is(err, botapi.ErrorForbidden):
		trouble.Kind = chat.Refused
		trouble.Text = fmt.Sprintf("%s (a person must start or unblock the bot, and a group must have it as a member)", strings.TrimPrefix(trouble.Text, "forbidden, "))
	case errors.Is(err, botapi.ErrorBadRequest):
		trouble.Kind, trouble.Text = chat.Refused, strings.TrimPrefix(trouble.Text, "bad request, ")
	}
	return trouble
}
