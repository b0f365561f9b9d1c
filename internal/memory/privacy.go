package memory

import (
	"slices"
	"strings"

	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// Access says which scopes may be recalled or read. The zero value allows only what is public.
type Access struct {
	everything bool
	private    []message.Scope
}

// FullAccess allows every scope. It is for a person at a shell, who can read the database anyway.
func FullAccess() Access { return Access{everything: true} }

// AccessFor is the privacy rule. A turn may recall what is public, and what was said in the same private place.
// What the owner said at the terminal, and what jobs found, is also recalled in an owner's direct messages, where no guest can follow.
// starter is the role of whoever began the chain of messages that led to the turn.
func AccessFor(scope message.Scope, starter message.Role) Access {
	if scope == message.UnknownScope {
		return Access{}
	}
	access := Access{private: []message.Scope{scope}}
	if starter == message.Owner && isDirectMessages(scope) {
		access.private = append(access.private, message.OwnerScope)
	}
	return access
}

func isDirectMessages(scope message.Scope) bool {
	at, err := place.Parse(scope.Place())
	return err == nil && at.Service.IsUser(at.Channel)
}

// Allows reports whether something from a scope may be shown.
func (a Access) Allows(scope message.Scope) bool {
	return a.everything || scope == message.PublicScope || slices.Contains(a.private, scope)
}

// AllowsReport reports whether a job's report may be shown to a turn from a place. It may also be shown where it was posted.
func (a Access) AllowsReport(run message.Message, current place.Place) bool {
	postedIn := run.Origin.Place().WithoutThread()
	return a.Allows(run.Scope) || postedIn != place.Place{} && postedIn == current.WithoutThread()
}

// Scopes lists the allowed scopes, for use in a query. all is true if every scope is allowed.
func (a Access) Scopes() (scopes []message.Scope, all bool) {
	return append([]message.Scope{message.PublicScope}, a.private...), a.everything
}

// NoteChannel names the note that goes with a message. Each public channel has one, and so has each other scope.
func NoteChannel(m message.Message) string {
	if m.Scope == message.PublicScope {
		channel, _, _ := strings.Cut(m.Thread, "/")
		return channel
	}
	return m.Scope.String()
}

// ForThread is the access with which a turn reads a thread in a chat. current is the place of the turn itself.
// A turn may read any thread of its own channel, because whoever wrote to it there can read those too.
func (a Access) ForThread(thread, current place.Place) Access {
	if thread.WithoutThread() == current.WithoutThread() {
		return FullAccess()
	}
	return a
}
