// Package chat is the seam between Pantheon and a chat service. An
// implementation knows that service alone: who may speak, who answers and what
// is tried again are decided outside it.
package chat

import (
	"context"
	"io"
	"strings"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/message/place"
)

// Bot is one persona's account on one service. It is safe for concurrent use,
// and none of its errors holds a token.
type Bot interface {
	// Identify checks the token, and must succeed before Listen, Missed, Post or SetReaction.
	Identify(ctx context.Context) (Identity, error)
	// Probe checks that Listen could work, without taking messages from a connection that is listening.
	Probe(ctx context.Context) error
	// Listen holds one connection until it ends. A message is acknowledged only after Receive has returned nil.
	Listen(ctx context.Context, listener Listener) error
	// Missed calls receive for each message that was written, edited or deleted in the gap and might not come through Listen.
	Missed(ctx context.Context, gap Gap, receive func(Inbound) error) error
	// History returns what anybody, bots included, has said in a thread after since, oldest first, or errors.ErrUnsupported.
	History(ctx context.Context, thread place.Place, since time.Time) ([]Inbound, error)

	// Read converts a message to plain text. Where a name cannot be looked up, it leaves the id.
	Read(ctx context.Context, inbound Inbound) PlainText
	// Locate returns the name, link and visibility of the place where a message was written.
	Locate(ctx context.Context, inbound Inbound) Location
	// Describe completes a file that came without its name and address. It returns any other file as it is.
	Describe(ctx context.Context, file File) (File, error)
	// Fetch downloads a file from a message that this bot has received.
	Fetch(ctx context.Context, file File, into io.Writer) error

	// Post sends one part of a post.
	Post(ctx context.Context, post Post) (Posted, error)
	// ShowProgress posts a progress message, or edits it if it has been posted. It returns the message with its Place and ChatID.
	ShowProgress(ctx context.Context, progress Progress) (Progress, error)
	// RemoveProgress removes a progress message, if it is there and can be found.
	RemoveProgress(ctx context.Context, progress Progress) error
	// SetReaction replaces a message's reaction. If the Working reaction expires on this service, it returns how soon to set it again.
	SetReaction(ctx context.Context, at place.Place, id string, from, to Reaction) (time.Duration, error)
}

// SilentBot is a Bot whose service can deliver a post without a sound.
type SilentBot interface {
	Bot
	// HonoursSilent does nothing. It says that the bot acts on Post.Silent.
	HonoursSilent()
}

// Listener receives the events of one connection.
type Listener interface {
	// Connected is called once. otherConnections is true if another program is connected as the same bot.
	Connected(otherConnections bool)
	Receive(Inbound) error
	// GroupChanged is called only by a service that has a privacy mode, or that renumbers its groups.
	GroupChanged(Group) error
}

// Gap is a time in which a bot may have missed something.
type Gap struct {
	Since time.Time
	// Threads are read however long ago they began.
	Threads []place.Place
	// Open are the messages that have no answer in the chat yet. They are checked for an edit or a deletion, however old they are.
	Open []Inbound
}

// Group is news of a group that a bot is in, or was in.
type Group struct {
	Place place.Place
	// FormerChannel is the group's earlier id, if it has just got a new one.
	FormerChannel string
	// Membership is empty if the news does not tell it.
	Membership Membership
}

// Membership is what a bot is in a group.
type Membership string

// The memberships. An administrator hears every message, even in privacy mode.
const (
	Member        Membership = "member"
	Administrator Membership = "administrator"
	Left          Membership = "left"
)

// Identity is who a bot is.
type Identity struct {
	User string
	// Handle is how Inbound.Mentions names it, and Name is how people do.
	Handle, Name string
	// Fault is set if a mistake in its set-up leaves it only partly working.
	Fault SetupFault
	// Privacy is set if the bot hears only commands and replies in a group.
	Privacy SetupFault
	// PairingLink, with a code appended, opens a direct message that sends the code. It is empty if the service has no such link.
	PairingLink string
}

// SetupFault is a mistake in a bot's set-up. Problem continues a sentence that begins "The bot", and Remedy is a
// whole sentence.
type SetupFault struct{ Problem, Remedy string }

func (f SetupFault) String() string { return f.Problem + ". " + strings.TrimSuffix(f.Remedy, ".") }

// Location is a place as people know it. Its name and link may be empty.
type Location struct {
	Name, Link string
	// Public is true only if it is known that anyone there may read the channel.
	Public bool
}

// Post is Markdown text, a file, or text followed by a file. The bot splits it into parts, the same way each time.
// If the file is a picture, a short text may become its caption.
type Post struct {
	ID      string
	Place   place.Place
	ReplyTo string // the message that it answers, if any
	Text    string
	File    string            // a path
	Buttons []approval.Button // on the last part
	// Edits, if set, is the id of a post that is to show the last part of Text instead, with no buttons.
	Edits string
	Made  time.Time
	Part  int
	// Unsure is true if an earlier try may have sent this part.
	Unsure bool
	// Silent asks a SilentBot to make no sound.
	Silent bool
}

// Posted is the result of sending a part.
type Posted struct {
	// Thread is the thread that the part has begun, if any.
	Thread place.Place
	ID     string
	More   bool
}

// Reaction shows a person how far their message has come.
type Reaction string

// The reactions. Quiet is Done for a message that got no reply.
const (
	NoReaction Reaction = ""
	Queued     Reaction = "queued"
	Working    Reaction = "working"
	Done       Reaction = "done"
	Quiet      Reaction = "quiet"
	Failed     Reaction = "failed"
)

// Final reports whether no other reaction follows.
func (r Reaction) Final() bool { return r == Done || r == Quiet || r == Failed }

// Status is the state of a persona's bot, as `pantheon status` gives it.
type Status struct {
	Service place.Service `json:"service"`
	State   State         `json:"state"`
	Bot     string        `json:"bot"`
	// Note says what the bot cannot do.
	Note string `json:"note,omitempty"`
}

// State is whether a bot receives messages.
type State string

// The states. With SendOnly, the agent's own plugin receives the messages.
const (
	Connected    State = "connected"
	Disconnected State = "disconnected"
	SendOnly     State = "send_only"
)
