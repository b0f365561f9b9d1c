package chat

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"time"
)

// ErrorKind says what to do about a Trouble.
type ErrorKind int

// The kinds of trouble.
const (
	MaybeSent    ErrorKind = iota // it may have taken effect
	Retryable                     // it took no effect, and may work later
	Refused                       // it will never work
	Unauthorised                  // nothing works until a person mends the bot's set-up
	Conflict                      // another program takes the bot's messages
)

// Error is a failed call. Its text ends with the remedy, if there is one.
type Error struct {
	Kind ErrorKind
	Text string
	// Wait is how long the service has asked to be left alone.
	Wait time.Duration
}

func (t *Error) Error() string { return t.Text }

// ErrorOf sorts an error that no service has explained, and takes the tokens out of its text.
func ErrorOf(err error, tokens ...string) *Error {
	if trouble, ok := errors.AsType[*Error](err); ok {
		return trouble
	}
	const maxText = 300 // a proxy's error page can be long
	trouble := &Error{Text: err.Error()}
	for _, token := range tokens {
		if token != "" {
			trouble.Text = strings.ReplaceAll(trouble.Text, token, "***")
		}
	}
	trouble.Text = strings.ToValidUTF8(trouble.Text[:min(len(trouble.Text), maxText)], "")
	if failed, ok := errors.AsType[*net.OpError](err); ok && (failed.Op == "dial" || failed.Op == "proxyconnect") {
		trouble.Kind = Retryable
	}
	return trouble
}

// The time that one call may take.
const (
	CallLimit     = 30 * time.Second
	TransferLimit = 10 * time.Minute
)

// NewClient returns an HTTP client with connections of its own, whose calls end within limit.
func NewClient(limit time.Duration) *http.Client {
	const idle = 30 * time.Second
	return &http.Client{Timeout: limit, Transport: &http.Transport{
		Proxy:       http.ProxyFromEnvironment,
		DialContext: (&net.Dialer{Timeout: CallLimit / 2}).DialContext,
		// HTTP/2 would send each later call down a connection that died in a laptop's sleep.
		ForceAttemptHTTP2: false,
		IdleConnTimeout:   idle,
	}}
}
