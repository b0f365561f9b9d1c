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
	// Missed calls receive for each message that was written after since and might not come through
	// Listen. It also reads the given threads, however long ago they began.
	Missed(ctx context.Context, since time.Time, threads []place.Place, receive func(Inbound) error) error
	// History returns what was said in a thread after since, oldest first, or errors.ErrUnsupported.
	History(ctx context.Context, thread place.Place, since time.Time) ([]Inbound, error)

	// Read converts a message to plain text. Where a name cannot be looked up, it leaves the id.
	Read(ctx context.Context, inbound Inbound) PlainText
	// Locate returns the name, link and visibility of the place where a message was written.
	Locate(ctx context.Context, inbound Inbound) Location
	// Fetch downloads a file from a message that this bot has received.
	Fetch(ctx context.Context, file File, into io.Writer) error

	// Post sends one part of a post.
	Post(ctx context.Context, post Post) (Posted, error)
	// SetReaction replaces a message's reaction. If the reaction lapses, it returns how soon to set it again.
	SetReaction(ctx context.Context, at place.Place, id string, from, to Reaction) (time.Duration, error)
}

// Listener receives the events of one connection.
type Listener interface {
	// Connected is called once. otherConnections is true if another program is connected as the same bot.
	Connected(otherConnections bool)
	Receive(Inbound) error
}

// Identity is who a bot is.
type Identity struct {
	User string
	// Handle is how Inbound.Mentions names it, and Name is how people do.
	Handle, Name string
	// Fault is set if a mistake in its set-up leaves it only partly working.
	Fault SetupFault
}

// SetupFault is a mistake in a bot's set-up. Problem continues a sentence that begins "The bot", and Remedy is a
// whole sentence.
type SetupFault struct{ Problem, Remedy string }

func (f SetupFault) String() string { return f.Problem + ". " + strings.TrimSuffix(f.Remedy, ".") }

// Inbound is a message in a chat. It is stored as JSON, so fields are only added.
type Inbound struct {
	// Key is the same for every copy of the message, whichever bot gets it.
	Key string `json:"key"`
	// Place is where an answer belongs.
	Place place.Place `json:"place"`
	ID    string      `json:"id,omitempty"`
	// OwnID is true if ID means nothing to another bot.
	OwnID   bool      `json:"own_id,omitempty"`
	At      time.Time `json:"at"`
	User    string    `json:"user"`
	FromBot bool      `json:"from_bot,omitempty"`
	Direct  bool      `json:"direct,omitempty"`
	// Follows is true if the earlier messages in Place are its context.
	Follows bool `json:"follows,omitempty"`
	// Starter is the user who began the thread, if the service tells.
	Starter string `json:"starter,omitempty"`
	// Quoted is the message that it replies to, where Place does not show that.
	Quoted *Inbound `json:"quoted,omitempty"`
	// Button is set for a button press, to the button's value. ID is then that of the post with the button.
	Button string `json:"button,omitempty"`
	// Album is shared by messages that a person sent as one.
	Album    string   `json:"album,omitempty"`
	Mentions []string `json:"mentions,omitempty"`
	Files    []File   `json:"files,omitempty"`
	// Text is in the service's own form. It and the two names, which a service may leave out, are for Read and Locate.
	Text        string `json:"text,omitempty"`
	UserName    string `json:"user_name,omitempty"`
	ChannelName string `json:"channel_name,omitempty"`
}

// File is an attachment. Size is what the service claims, and is not checked.
type File struct {
	Ref   string `json:"ref"`
	Name  string `json:"name"`
	Type  string `json:"type,omitempty"`
	Size  int64  `json:"size,omitempty"`
	Voice bool   `json:"voice,omitempty"`
}

// PlainText is a message without the service's own markup.
type PlainText struct {
	Speaker, Text string
	// Rest is Text without the mention that it begins with, if it does.
	Rest string
}

// Location is a place as people know it. Its name and link may be empty.
type Location struct {
	Name, Link string
	// Public is true only if it is known that anyone there may read the channel.
	Public bool
}

// Post is Markdown text, a file, or text followed by a file. The bot splits it into parts, the same way each time.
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
