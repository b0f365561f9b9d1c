// Package message defines messages, where their answers go, and the envelope
// that carries one into a pane.
package message

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pantheon/internal/message/place"
)

// The limits on messages.
const (
	MaxBytes     = 1 << 20
	MaxQueued    = 1000
	MaxHops      = 8
	MaxChain     = 32 // questions from personas
	MaxFileBytes = 100 << 20
	maxName      = 64
)

// ID names a message. It is random, so a body cannot forge its own end line.
type ID string

// NewID returns a fresh ID.
func NewID() ID {
	var random [6]byte
	_, _ = rand.Read(random[:]) // never fails
	return ID(hex.EncodeToString(random[:]))
}

// State is how far a message has come.
type State string

// A message is queued and then started. The other states are final.
const (
	Queued      State = "queued"
	Started     State = "started"
	Answered    State = "answered"
	Failed      State = "failed"
	Interrupted State = "interrupted"
	Cancelled   State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Queued && s != Started }

// Role says what authority a sender has.
type Role string

// The roles.
const (
	Owner    Role = "owner"
	Guest    Role = "guest"
	Persona  Role = "persona"
	Job      Role = "job"
	Watchdog Role = "watchdog"
)

// Sender is who wrote a message.
type Sender struct {
	Role Role
	Name string
}

// Pantheon is the sender of the watchdog's own prompts.
var Pantheon = Sender{Role: Watchdog, Name: "pantheon"}

// Route is a kind of origin.
type Route string

// The routes. An answer to the terminal stays in the history, where `send --wait` finds it.
// The address of ToChat is a place. The address of ToReport is a place too, or empty for the default place.
const (
	Nowhere    Route = ""
	ToTerminal Route = "terminal"
	ToReport   Route = "report"
	ToPersona  Route = "persona"
	ToChat     Route = "chat"
)

// Origin is where a message's answer returns to.
type Origin struct {
	Route   Route
	Address string
}

// Place returns the origin's place in a chat, or the zero Place if it has none.
func (o Origin) Place() place.Place {
	var at place.Place
	if o.Route == ToChat || o.Route == ToReport {
		_ = at.UnmarshalText([]byte(o.Address)) // it takes any text
	}
	return at
}

// Cause says on whose behalf a turn runs.
type Cause struct {
	// Serves is the message whose origin gets the turn's answer. When it is
	// empty, the answer stays in the pane.
	Serves ID `json:"serves,omitempty"`
	// Chain is the first message of a chain of persona messages, and Hops the
	// number of persona messages in that chain so far.
	Chain ID  `json:"chain,omitempty"`
	Hops  int `json:"hops,omitempty"`
	// IsAmbiguous is true if Serves is empty because the work could be for more than one message, as while a background
	// task runs beside a turn.
	IsAmbiguous bool `json:"ambiguous,omitempty"`
}

// StandIn returns a message with nothing but a scope, to use as the served message if the cause serves no stored one.
// Work with an ambiguous cause gets UnknownScope. Any other such work began at the pane or in the session, so it is the owner's.
func (c Cause) StandIn() Message {
	if c.IsAmbiguous {
		return Message{Scope: UnknownScope}
	}
	return Message{Scope: OwnerScope}
}

// Message is text for a persona.
type Message struct {
	ID        ID
	SourceKey string // unique; storing the same key again changes nothing
	To        string
	From      Sender
	Origin    Origin
	Cause     Cause  // the cause of the turn that this message opens
	Parent    ID     // the message that the asking turn served
	AnswerTo  ID     // set when this message carries another one's answer
	Note      string // shown in the header, in place of where the message came from
	Text      string
	Quoted    string // what the sender points at, which may be anybody's words
	Context   string // what others said in the chat before this message
	Recalled  string // memories that are added as the message is delivered, and never stored
	// Instructions is the init prompt, if the message is the first of its conversation. It is never stored either.
	Instructions string
	// Thread selects the conversation, for a persona that has one per thread. It is empty for the default conversation.
	Thread string
	Scope  Scope
	// Delegated is true if another persona has handed its own message over with this one.
	Delegated bool
	// IsAwaited is true if the sender waits for the answer. The store writes it, but reads it back only as ChainFacts.IsAwaited.
	IsAwaited bool
	SentAt    time.Time

	// State, Reply, Whole, Said and Reason are as in Outcome.
	State   State
	Reply   string
	Whole   string
	Said    string
	Reason  string
	Retry   bool // it has started before
	Crashes int
}

// Outcome returns the stored part of the message's outcome.
func (m Message) Outcome() Outcome {
	return Outcome{State: m.State, Reply: m.Reply, Whole: m.Whole, Said: m.Said, Reason: m.Reason}
}

// Continues returns the message whose thread and scope this one must have, if there is one.
// A message without an origin of its own, such as another persona's answer, belongs with the message that it serves.
func (m Message) Continues() ID {
	if m.Origin.Route != Nowhere {
		return ""
	}
	return cmp.Or(m.Cause.Serves, m.AnswerTo)
}

// Reminder asks a persona for the result of a background task whose own turn did not pass it on.
func Reminder(to, task string, cause Cause, now time.Time) Message {
	text := fmt.Sprintf("Your background task %s has finished, and its result has not been passed on. It was started for "+
		"message %s. Give that message's sender its result now, or answer %s if they need none.", task, cause.Serves, Silence)
	return Message{ID: NewID(), To: to, From: Pantheon, Cause: cause, Text: text, SentAt: now}
}

// CheckText refuses text that cannot be a message.
func CheckText(text string) error {
	switch {
	case len(text) > MaxBytes:
		return errors.New("the message is over the limit of 1 MiB: save it as a file and send the path")
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty")
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text: convert it first, for example with iconv")
	}
	return nil
}

// CheckName refuses a sender's name that could pass for another part of a header.
func CheckName(name string) error {
	if utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, unsafeInName) {
		return fmt.Errorf("a sender's name is one line of at most %d characters, without [ ] ( ) or |", maxName)
	}
	return nil
}

// SafeName makes a name that somebody else chose pass CheckName.
func SafeName(name string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || unsafeInName(r) }), " "))
	return string(runes[:min(len(runes), maxName)])
}

func unsafeInName(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("[]()|", r) }
