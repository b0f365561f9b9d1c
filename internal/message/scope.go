package message

import (
	"database/sql/driver"
	"errors"
	"fmt"
)

// Scope says how private the place is that a message comes from. The zero value is OwnerScope.
// Package memory has the rule for what may be recalled in each.
type Scope struct {
	public  bool
	unknown bool
	place   string // the direct messages or the private channel, if it is one
}

// How OwnerScope and UnknownScope are stored and shown. The public scope is stored as an empty text.
const (
	ownerScopeName   = "home"
	unknownScopeName = "unknown"
)

var (
	// OwnerScope is the scope of the terminal and of jobs.
	OwnerScope = Scope{}
	// PublicScope is the scope that all public channels share.
	PublicScope = Scope{public: true}
	// UnknownScope is the scope of work with an ambiguous cause. That work may be a guest's, so it may read nothing
	// private. It may also be from a private place, so it is recalled nowhere.
	UnknownScope = Scope{unknown: true}
)

// ErrUnknownScope is the reason for refusing work in UnknownScope what needs a known place, such as a note or a new job.
var ErrUnknownScope = errors.New("this work was asked for while a background task ran beside other work, so it is not known whose it is: " +
	"try again in a later turn, when the task has ended")

// PrivateScope returns the scope of one place in a chat that not everybody can read, such as "slack:U0123".
func PrivateScope(place string) Scope { return Scope{place: place} }

// Place returns the private place in a chat, or "" for the other kinds of scope.
func (s Scope) Place() string { return s.place }

func (s Scope) String() string {
	switch s {
	case OwnerScope:
		return ownerScopeName
	case UnknownScope:
		return unknownScopeName
	}
	return s.place
}

// MarshalText gives the stored form.
func (s Scope) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the stored form.
func (s *Scope) UnmarshalText(text []byte) error {
	switch string(text) {
	case "":
		*s = PublicScope
	case ownerScopeName:
		*s = OwnerScope
	case unknownScopeName:
		*s = UnknownScope
	default:
		*s = PrivateScope(string(text))
	}
	return nil
}

// Value stores a scope in a database.
func (s Scope) Value() (driver.Value, error) { return s.String(), nil }

// Scan reads a scope from a database.
func (s *Scope) Scan(value any) error { return s.UnmarshalText(fmt.Appendf(nil, "%s", value)) }
