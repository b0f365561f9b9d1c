package chat

import (
	"time"

	"pantheon/internal/message/place"
)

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
	// Quoted is the message that it replies to, where Place does not show that. Excerpt is the part of that which the sender selected.
	Quoted  *Inbound `json:"quoted,omitempty"`
	Excerpt string   `json:"excerpt,omitempty"`
	// Forwarded are the messages that it passes on. Each has only its author, as far as that is known, its content and its link.
	Forwarded []Inbound `json:"forwarded,omitempty"`
	Link      string    `json:"link,omitempty"`
	// Unreadable names content that the bot cannot turn into text or files, as in "a story".
	Unreadable string `json:"unreadable,omitempty"`
	// Change is set if the news is an edit or a deletion, and not the message itself. A deletion has only Key, Place, ID and At.
	Change Change `json:"change,omitempty"`
	// EditedAt is when the sender last edited the message, if they have.
	EditedAt time.Time `json:"edited_at,omitzero"`
	// Anonymous is true if an administrator has written in the group's name, so that User is not the person.
	Anonymous bool `json:"anonymous,omitempty"`
	// OpensChat is true for the message that a client sends by itself when a person opens a direct message with the bot.
	OpensChat bool `json:"opens_chat,omitempty"`
	// MayContinue is true if the sender's next message may have been sent as one with this, as after a piece of a long paste.
	MayContinue bool `json:"may_continue,omitempty"`
	// CutOff is true if the text fills the service's limit, so that the next piece goes on in the same line.
	CutOff bool `json:"cut_off,omitempty"`
	// Button is set for a button press, to the button's value. ID is then that of the post with the button.
	Button string `json:"button,omitempty"`
	// Album is shared by messages that a person sent as one.
	Album string `json:"album,omitempty"`
	// Mentions are the handles that the sender's own words mention. Addressee is the one with which those words begin, if they do.
	Mentions  []string `json:"mentions,omitempty"`
	Addressee string   `json:"addressee,omitempty"`
	Files     []File   `json:"files,omitempty"`
	// Text is in the service's own form. It and the two names, which a service may leave out, are for Read and Locate.
	Text        string `json:"text,omitempty"`
	UserName    string `json:"user_name,omitempty"`
	ChannelName string `json:"channel_name,omitempty"`
}

// Change is something that has happened to a message.
type Change string

// The changes.
const (
	Edited  Change = "edited"
	Deleted Change = "deleted"
)

// HasContent reports whether the message holds anything that a person wrote or sent.
func (m Inbound) HasContent() bool {
	return m.Text != "" || len(m.Files) > 0 || len(m.Forwarded) > 0 || m.Unreadable != ""
}

// File is an attachment. Size is what the service claims, and is not checked.
type File struct {
	Ref   string `json:"ref"`
	Name  string `json:"name"`
	Type  string `json:"type,omitempty"`
	Size  int64  `json:"size,omitempty"`
	Voice bool   `json:"voice,omitempty"`
	// ID is the service's id for the file, which is the same for every bot.
	ID string `json:"id,omitempty"`
	// Receiver is the persona whose bot got the file, since Ref may work for that bot alone. A bot does not set it.
	Receiver string `json:"receiver,omitempty"`
}

// PlainText is a message without the service's own markup.
type PlainText struct {
	Speaker, Text string
	// Rest is Text without the mention that it begins with, if it does.
	Rest string
}
