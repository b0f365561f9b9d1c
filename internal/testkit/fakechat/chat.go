// Package fakechat is a strict stand-in for Slack and for Telegram, on
// loopback. Where a real service's behaviour is in doubt, the fake does what
// is harder on a client.
//
// A test drives a fake through its exported methods. They panic if they are given a bot, user, channel or message that
// the fake does not have, because that is a mistake in the test and not in the client.
package fakechat

import (
	"cmp"
	"net/url"
)

// Chat is what both services can be made to do.
type Chat interface {
	// URL is the value of api_url.
	URL() string
	AddBot(name string) Bot
	// AddUser returns the id of a new person with that display name.
	AddUser(name string) string
	// AddChannel returns the id of a new channel in which bots see everything.
	AddChannel(name string, bots ...Bot) string
	// Direct returns the channel of the direct messages of user and bot.
	Direct(user string, bot Bot) string
	// Say returns the id of the new message.
	Say(Saying) string
	// Thread returns the Saying.Thread that replies under message id.
	Thread(channel, id string) string
	// Edit replaces a saying's Text. Its Mentions stay, and those that are given are added.
	Edit(channel, id, text string, mentions ...Bot)
	// Click presses a button that post has, or once had, as a stale phone can.
	Click(user string, post Post, label string)
	// Posts returns what bots have sent through the API, as it now reads, oldest first. It leaves out progress messages.
	Posts() []Post
	// Progress returns the progress messages that are in the chats now.
	Progress() []Post
	// Signs returns the reactions on message id, and on Telegram also whether a bot has shown that it is typing.
	Signs(channel, id string) []string
	// Connected reports whether a socket is open or a poll is waiting.
	Connected(Bot) bool
	// Intercept sets the function that decides whether each call fails, and how.
	Intercept(func(Call) Fault)
	// Calls returns every call, failed or not, oldest first.
	Calls() []Call
	// Revoke makes the bot's tokens stop working.
	Revoke(Bot)
	// Violations lists what clients did that the real service punishes or advises against.
	Violations() []string
	CloseIdleConnections()
	Close()
}

var (
	_ Chat = (*Slack)(nil)
	_ Chat = (*Telegram)(nil)
)

// Bot is one bot account.
type Bot struct {
	Name     string
	User     string // its user id
	Handle   string // what follows the @ in a mention
	Token    string
	AppToken string // Slack only
}

// File is an attachment.
type File struct {
	Name      string
	Type      string // a media type
	Content   []byte
	Size      int64 // when set, the size that is claimed
	Voice     bool
	Forbidden bool // Slack redirects to its sign-in page; Telegram's getFile fails
}

func (f File) claimedSize() int64 { return cmp.Or(f.Size, int64(len(f.Content))) }

// Saying is a message that a test writes into a chat, as a person would. What a client sends through the API is a Post.
type Saying struct {
	User     string // a person's id, or a Bot's User
	Channel  string
	Thread   string
	Text     string // as a person types it
	Mentions []Bot  // put in front of Text
	Files    []File
	// MentionedUser is a person who is mentioned in front of everything else.
	MentionedUser string
	// Forward is a message that is passed on, of which only User, Text and Files count. On Slack, Text is the sender's
	// comment on it. Telegram has no such comment, so there Text must be empty.
	Forward *Saying
	// Fields is a JSON object whose fields are added to the message, in the service's own form.
	Fields string
}

// Post is a message that a bot sent through the API.
type Post struct {
	Bot     string // the bot's Name
	Channel string
	Thread  string // Slack's thread or Telegram's topic
	ID      string
	ReplyTo string // Telegram only
	Text    string // what a reader sees
	Raw     string // the blocks' JSON, or else the text as it was sent
	Bold    []string
	Code    []string
	Buttons []string // the labels now on it
	File    *File
	Pings   bool   // it would notify a channel or a user
	Photo   bool   // Telegram only: File was sent as a photo
	Silent  bool   // Telegram only: it came without a sound
	Event   string // Slack only: the type of its metadata
}

// Call is one request of a client. Besides the API's own methods there are
// "download", and on Slack "upload" and "ack".
type Call struct {
	Bot    string // the bot's Name; empty when the token is no bot's
	Method string
	Args   url.Values // without the token
}

// Fault is how a call fails; the zero Fault lets it succeed. A faulted "ack" is lost.
type Fault struct {
	Status     int    // the HTTP status
	Error      string // Slack's error string or Telegram's description
	RetryAfter int    // seconds; implies status 429
	After      bool   // the call takes effect and then fails
	Drop       bool   // the connection closes with no reply
}
