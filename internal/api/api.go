// Package api holds the handlers of the watchdog's socket. Package control has the types that they take and return, and the client.
//
// In every handler, caller is the name of the persona that calls, or empty for a person.
// permissions.go says what a persona may call.
package api

import (
	"os/user"
	"sync"
	"time"

	"pantheon/internal/exchange"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/message"
	"pantheon/internal/store"
	"pantheon/internal/supervisor"
	"pantheon/internal/switchboard"
)

// Server holds the services that the handlers call. It is safe for concurrent use.
type Server struct {
	Home        home.Home
	Store       *store.Store
	Supervisor  *supervisor.Supervisor
	Exchange    *exchange.Exchange
	Scheduler   *job.Scheduler
	Switchboard *switchboard.Switchboard
	// Shutdown ends every persona, tmux and the watchdog.
	Shutdown func() error
	Now      func() time.Time
}

// ownerName is the name under which the person at a shell sends and approves.
var ownerName = sync.OnceValue(func() string {
	if me, err := user.Current(); err == nil && message.CheckName(me.Username) == nil {
		return me.Username
	}
	return "owner"
})
