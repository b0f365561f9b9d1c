package control

import (
	"net/http"
)

// Error is a refusal or failure, as the watchdog words it.
type Error struct {
	Status int    `json:"-"`
	Text   string `json:"error"`
}

func (e *Error) Error() string { return e.Text }

// WrongCall marks err as the caller's mistake.
func WrongCall(err error) error { return &Error{Status: http.StatusBadRequest, Text: err.Error()} }

// IsWrongCall reports whether the request was at fault.
func (e *Error) IsWrongCall() bool { return e.Status == http.StatusBadRequest }
