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

// tokenForm is strict because the token goes into each URL, where any other character could change the path.
var tokenForm = regexp.MustCompile(`^\d+:[\w-]+$`)

// Bot is a chat.Bot for Telegram.
type Bot struct {
	settings      config.Bot
	api, transfer *botapi.Bot
	client        *http.Client // for downloads and polls
	offset        int64        // the id of the next update to ask for; only Listen uses it
	moved         sync.Map     // a group's new id by its old one
}

// New returns a bot that has made no call yet.
func New(settings config.Bot) *Bot {
	api := func(limit time.Duration) *botapi.Bot {
		// Only an empty token is an error, and Identify refuses that first.
		made, _ := botapi.New(settings.Token, botapi.WithServerURL(settings.APIURL), botapi.WithSkipGetMe(),
			botapi.WithHTTPClient(limit, chat.NewClient(limit)), botapi.WithErrorsHandler(func(error) {}))
		return made
	}
	return &Bot{
		settings: settings,
		api:      api(chat.CallLimit),
		transfer: api(chat.TransferLimit),
		client:   chat.NewClient(chat.TransferLimit),
	}
}

// Identify asks who the bot is.
func (b *Bot) Identify(ctx context.Context) (chat.Identity, error) {
	if !tokenForm.MatchString(b.settings.Token) {
		return chat.Identity{}, &chat.Error{Kind: chat.Unauthorised, Text: "its token is not a bot's, which is digits, a colon and letters: " + whereToken}
	}
	self, err := b.api.GetMe(ctx)
	if err != nil {
		return chat.Identity{}, b.classify(err)
	}
	identity := chat.Identity{
		User:        strconv.FormatInt(self.ID, 10),
		Handle:      strings.ToLower(self.Username),
		Name:        self.Username,
		PairingLink: "https://t.me/" + self.Username + "?start=",
	}
	if !self.CanReadAllGroupMessages {
		identity.Privacy = privacyMode
	}
	return identity, nil
}

var errWebhook = &chat.Error{Kind: chat.Conflict, Text: "a webhook is set for it, and gets its messages. " +
	"If the program behind that is no longer wanted, remove it with the Bot API's deleteWebhook"}

// Probe checks that no webhook is set. It cannot detect another poller, which only polling reveals.
func (b *Bot) Probe(ctx context.Context) error {
	webhook, err := b.api.GetWebhookInfo(ctx)
	if err == nil && webhook.URL != "" {
		return errWebhook
	}
	return b.classify(err)
}

// Missed has nothing to do: Telegram keeps an update until it is confirmed, for a day.
func (b *Bot) Missed(context.Context, chat.Gap, func(chat.Inbound) error) error {
	return nil
}

// History returns errors.ErrUnsupported, since Telegram gives a bot no history.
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
		return b.classify(err)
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
		return b.classify(err)
	}
	response, err := b.client.Do(request)
	if err != nil {
		return b.classify(err)
	}
	defer response.Body.Close()
	return b.classify(read(response))
}

// classify turns an error of the Telegram library into a *chat.Error, with no token in its text.
func (b *Bot) classify(err error) error {
	if err == nil {
		return nil
	}
	_, secret, _ := strings.Cut(b.settings.Token, ":") // a page may quote the address with its colon escaped
	failure := chat.ErrorOf(err, b.settings.Token, secret)
	limit, limited := errors.AsType[*botapi.TooManyRequestsError](err)
	switch {
	case limited:
		failure.Kind = chat.Retryable
		failure.Wait = time.Duration(limit.RetryAfter) * time.Second
	case errors.Is(err, botapi.ErrorUnauthorized), errors.Is(err, botapi.ErrorNotFound):
		failure.Kind = chat.Unauthorised
		failure.Text = "Telegram refuses its token: " + whereToken
	case errors.Is(err, botapi.ErrorConflict) && strings.Contains(failure.Text, "webhook"):
		return errWebhook
	case errors.Is(err, botapi.ErrorConflict):
		failure.Kind = chat.Conflict
		failure.Text = "another poller uses its token, perhaps Claude Code's Telegram plugin in another session. " +
			"Stop that program; the bot recovers by itself"
	case errors.Is(err, botapi.ErrorForbidden):
		failure.Kind = chat.Refused
		failure.Text = fmt.Sprintf("%s (a person must start or unblock the bot, and a group must have it as a member)", strings.TrimPrefix(failure.Text, "forbidden, "))
	case errors.Is(err, botapi.ErrorBadRequest):
		failure.Kind = chat.Refused
		failure.Text = strings.TrimPrefix(failure.Text, "bad request, ")
	}
	return failure
}

// Describe returns the file as it is.
func (b *Bot) Describe(_ context.Context, file chat.File) (chat.File, error) { return file, nil }
