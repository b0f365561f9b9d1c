// Package panics keeps a bug in one piece of work from ending the watchdog. A restart would not help, since the new
// watchdog would find the same work in the store and panic again.
package panics

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// ErrContained stands for a panic. Its text follows a colon in a notice or a warning.
var ErrContained = errors.New("it ran into a bug in Pantheon, of which `pantheon logs` has the place")

// Contain returns ErrContained if work panics. The panic's value is not logged, because it may quote a message or a token.
func Contain(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			log.Error("a panic was contained", "kind", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
			err = ErrContained
		}
	}()
	return work()
}
