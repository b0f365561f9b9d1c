package control

import (
	"errors"
	"net/http"
)

// Error is a refusal or a failure, in the form in which it crosses the socket.
type Error struct {
	Status int    `json:"-"`
	Text   string `json:"error"`
}

func (e *Error) Error() string { return e.Text }

// UsageError marks err as the caller's mistake, for which a command exits with status 2. It returns nil for nil.
func UsageError(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Status: http.StatusBadRequest, Text: err.Error()}
}

// IsUsageError reports whether err is the caller's mistake.
func IsUsageError(err error) bool {
	failure, hasStatus := errors.AsType[*Error](err)
	return hasStatus && failure.Status == http.StatusBadRequest
}
