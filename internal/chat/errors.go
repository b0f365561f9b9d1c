package chat

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"time"
)

// ErrorKind says what to do about an Error.
type ErrorKind int

// The kinds of error.
const (
	MaybeSent    ErrorKind = iota // it may have taken effect
	Retryable                     // it took no effect, and may work later
	Refused                       // it will never work
	Unauthorised                  // nothing works until a person fixes the bot's set-up
	Conflict                      // another program takes the bot's messages
)

// Error is a failed call. Its text ends with the remedy, if there is one.
type Error struct {
	Kind ErrorKind
	Text string
	// Wait is how long the service has asked to be left alone.
	Wait time.Duration
}

func (e *Error) Error() string { return e.Text }

// ErrorOf returns the *Error in err's chain. If there is none it makes one, with the tokens taken out of its text:
// Retryable if no connection was made, and otherwise MaybeSent.
func ErrorOf(err error, tokens ...string) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	const maxText = 300 // a proxy's error page can be long
	failure := &Error{Text: err.Error()}
	for _, token := range tokens {
		if token != "" {
			failure.Text = strings.ReplaceAll(failure.Text, token, "***")
		}
	}
	failure.Text = strings.ToValidUTF8(failure.Text[:min(len(failure.Text), maxText)], "")
	if netErr, ok := errors.AsType[*net.OpError](err); ok && (netErr.Op == "dial" || netErr.Op == "proxyconnect") {
		failure.Kind = Retryable
	}
	return failure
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
