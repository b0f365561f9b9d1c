// Package slack is a persona's Slack app, in Socket Mode.
package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
	"pantheon/internal/config"
)

// pingLimit is how long a socket may go without Slack's ping. A dead one is noticed within twice that.
const pingLimit = 30 * time.Second

var appOfToken = regexp.MustCompile(`^xapp-\d-(A[A-Z0-9]+)-`)

// Bot is a chat.Bot for Slack.
type Bot struct {
	// PingLimit may be changed before the first call.
	PingLimit time.Duration

	settings      config.Bot
	api, transfer *slackapi.Client
	self          atomic.Pointer[slackapi.AuthTestResponse]
	client        *http.Client // for the calls that bypass the library
	names         names
	created       time.Time
	// unsureReactions holds the messages, as slackapi.ItemRef, on which a change of reaction has failed.
	unsureReactions sync.Map
}

// New returns a bot that has made no call yet.
func New(settings config.Bot) *Bot {
	library := func(client *http.Client) *slackapi.Client {
		return slackapi.New(settings.Token, slackapi.OptionAppLevelToken(settings.AppToken),
			slackapi.OptionAPIURL(settings.APIURL+"/"), slackapi.OptionHTTPClient(client))
	}
	client := chat.NewClient(chat.CallLimit)
	b := &Bot{
		PingLimit: pingLimit,
		settings:  settings,
		client:    client,
		api:       library(client),
		transfer:  library(chat.NewClient(chat.TransferLimit)),
		created:   time.Now(),
	}
	b.self.Store(&slackapi.AuthTestResponse{})
	return b
}

const (
	whereBotToken = "the Bot User OAuth Token (xoxb-) is under OAuth & Permissions in the app's settings"
	whereAppToken = "make an app-level token (xapp-) with the scope connections:write under Basic Information in the app's settings"
)

func unauthorised(text string) error { return &chat.Error{Kind: chat.Unauthorised, Text: text} }

// Identify checks the tokens and asks who the bot is. It refuses a user's token, with which a persona would speak
// in that person's name.
func (b *Bot) Identify(ctx context.Context) (chat.Identity, error) {
	const usersToken = "its bot token is a user's, and a persona never speaks as a person: " + whereBotToken
	token := b.settings.Token
	switch {
	case strings.HasPrefix(token, "xapp-") && strings.HasPrefix(b.settings.AppToken, "xox"):
		return chat.Identity{}, unauthorised("its two tokens are swapped: the bot token starts with xoxb-, and the app token with xapp-")
	case token == "" || strings.HasPrefix(token, "xapp-"):
		return chat.Identity{}, unauthorised("it has no bot token: " + whereBotToken)
	case strings.Contains(token, "xoxp-"):
		return chat.Identity{}, unauthorised(usersToken)
	}
	self, err := b.api.AuthTestContext(ctx)
	if err != nil {
		return chat.Identity{}, b.classify(err)
	}
	if self.BotID == "" {
		return chat.Identity{}, unauthorised(usersToken)
	}
	b.self.Store(self)
	identity := chat.Identity{User: self.UserID, Handle: self.UserID, Name: self.User}
	if missing := missingScopes(self.Header.Get("X-OAuth-Scopes")); len(missing) > 0 {
		identity.Fault = lacks(strings.Join(missing, ", "))
	}
	if b.tokensFromDifferentApps(ctx, self.BotID) {
		return identity, unauthorised("its two tokens are from different apps: copy both from one")
	}
	return identity, nil
}

// missingScopes returns the needed scopes that a header does not grant. An empty header tells nothing, so none is
// missing.
func missingScopes(header string) []string {
	granted := strings.Fields(strings.ReplaceAll(header, ",", " "))
	if len(granted) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return slices.Contains(granted, scope) })
}

// tokensFromDifferentApps is true only if both tokens' apps can be found out, and they differ.
func (b *Bot) tokensFromDifferentApps(ctx context.Context, botID string) bool {
	match := appOfToken.FindStringSubmatch(b.settings.AppToken)
	if match == nil {
		return false
	}
	bot, err := b.api.GetBotInfoContext(ctx, slackapi.GetBotInfoParameters{Bot: botID})
	return err == nil && bot.AppID != "" && bot.AppID != match[1]
}

func lacks(scope string) chat.SetupFault {
	return chat.SetupFault{
		Problem: "lacks the scope " + scope,
		Remedy:  "Add that under OAuth & Permissions in the app's settings, and reinstall the app.",
	}
}

// Probe asks for a socket's address, and opens none.
func (b *Bot) Probe(ctx context.Context) error {
	if err := b.checkAppToken(); err != nil {
		return err
	}
	_, _, err := b.api.StartSocketModeContext(ctx)
	return b.classifySocket(err)
}

func (b *Bot) checkAppToken() error {
	if token := b.settings.AppToken; token == "" || strings.HasPrefix(token, "xox") {
		return unauthorised("it has no app token: " + whereAppToken)
	}
	return nil
}

// classifySocket is classify for a call with the app token, where any lasting refusal means a bad token or set-up.
func (b *Bot) classifySocket(err error) error {
	if refusal, ok := errors.AsType[slackapi.SlackErrorResponse](err); ok && !slices.Contains(transient, refusal.Err) && !isRateLimit(refusal.Err) {
		return unauthorised(fmt.Sprintf("Slack refuses its app token (%s): switch Socket Mode on, and %s", refusal.Err, whereAppToken))
	}
	return b.classify(err)
}

// Slack's error strings. One that is not transient, a bad token or a rate limit is a refusal.
var (
	transient = []string{"internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required"}
	badToken  = []string{"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"}
	remedies  = map[string]string{
		"not_in_channel":        "invite the bot to the channel",
		"channel_not_found":     "check the id, and invite the bot if the channel is private",
		"messages_tab_disabled": "switch on the Messages Tab under App Home in the app's settings",
	}
)

func isRateLimit(code string) bool { return code == "ratelimited" || code == "rate_limited" }

// codeOf returns Slack's error string, or "" if err has none.
func codeOf(err error) string {
	refusal, _ := errors.AsType[slackapi.SlackErrorResponse](err)
	return refusal.Err
}

// classify turns an error of the Slack library into a *chat.Error, with no token in its text.
func (b *Bot) classify(err error) error {
	if err == nil {
		return nil
	}
	failure := chat.ErrorOf(err, b.settings.Token, b.settings.AppToken)
	refusal, refused := errors.AsType[slackapi.SlackErrorResponse](err)
	status, _ := errors.AsType[slackapi.StatusCodeError](err)
	limit, limited := errors.AsType[*slackapi.RateLimitedError](err)
	switch {
	case limited:
		failure.Kind = chat.Retryable
		failure.Wait = limit.RetryAfter
	case isRateLimit(refusal.Err) || status.Code == http.StatusTooManyRequests:
		failure.Kind = chat.Retryable
	case slices.Contains(badToken, refusal.Err) || status.Code == http.StatusUnauthorized:
		failure.Kind = chat.Unauthorised
		failure.Text = fmt.Sprintf("Slack refuses its bot token (%s): %s", failure.Text, whereBotToken)
	case refusal.Err == "missing_scope":
		failure.Kind = chat.Refused
		failure.Text = "the bot " + lacks(refusal.Needed).String()
	case refused && !slices.Contains(transient, refusal.Err), status.Code == http.StatusForbidden, status.Code == http.StatusRequestEntityTooLarge:
		failure.Kind = chat.Refused
		if remedy := remedies[refusal.Err]; remedy != "" {
			failure.Text += " (" + remedy + ")"
		}
	}
	return failure
}
