package message

import (
	"database/sql/driver"
	"fmt"
)

// Scope says how private the place is that a message comes from. The zero value is the most private one, OwnerScope.
// Package memory has the rule for what may be recalled in each.
type Scope struct {
	public bool
	place  string // the direct messages or the private channel, if it is one
}

// ownerScopeName is how OwnerScope is stored and shown. The public scope is stored as an empty text.
const ownerScopeName = "home"

var (
	// OwnerScope is the scope of the terminal and of jobs.
	OwnerScope = Scope{}
	// PublicScope is the scope that all public channels share.
	PublicScope = Scope{public: true}
)

// PrivateScope returns the scope of one place in a chat that not everybody can read, such as "slack:U0123".
func PrivateScope(place string) Scope { return Scope{place: place} }

// Place returns the private place in a chat, or "" for the two other kinds of scope.
func (s Scope) Place() string { return s.place }

func (s Scope) String() string {
	if s == OwnerScope {
		return ownerScopeName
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
	default:
		*s = PrivateScope(string(text))
	}
	return nil
}

// Value stores a scope in a database.
func (s Scope) Value() (driver.Value, error) { return s.String(), nil }

// Scan reads a scope from a database.
func (s *Scope) Scan(value any) error { return s.UnmarshalText(fmt.Appendf(nil, "%s", value)) }
