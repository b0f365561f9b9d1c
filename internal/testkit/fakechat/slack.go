package fakechat

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const slackTeam = "T0000001"

var slackScopes = strings.Fields(`app_mentions:read chat:write files:read files:write im:write users:read
	channels:history groups:history im:history mpim:history channels:read groups:read im:read mpim:read
	reactions:read reactions:write`)

// Slack is one workspace, with the Web API and Socket Mode.
type Slack struct {
	server
	serial       int           // numbers the ids
	lastMicros   int64         // the latest timestamp
	lag          time.Duration // set by Backdate
	bots         []*slackBot
	users        map[string]*slackUser // by id, bots included
	userTokens   map[string]*slackUser
	channels     []*slackChannel
	files        map[string]*slackStoredFile
	tickets      map[string]*slackBot // socket URLs not yet used
	envelopes    map[string]*delivery
	unacked      int
	muted        bool
	mentionFirst bool
}

type slackBot struct {
	Bot
	id, app string
	scopes  []string
	revoked bool
	sockets []*socket // oldest first
}

type slackChannel struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	IsChannel bool   `json:"is_channel"`
	IsIM      bool   `json:"is_im"`
	IsMember  bool   `json:"is_member,omitempty"`
	User      string `json:"user,omitempty"`

	bots     []*slackBot
	messages []*slackMessage // oldest first, replies included
	deleted  []*slackMessage
}

func (c *slackChannel) has(bot *slackBot) bool { return slices.Contains(c.bots, bot) }

func (c *slackChannel) message(ts string) *slackMessage {
	return find(c.messages, func(m *slackMessage) bool { return m.TS == ts })
}

func (c *slackChannel) deletedMessage(ts string) *slackMessage {
	return find(c.deleted, func(m *slackMessage) bool { return m.TS == ts })
}

// scope names the scope that allows an access, such as "history", to this kind of channel.
func (c *slackChannel) scope(access string) string {
	if c.IsIM {
		return "im:" + access
	}
	return "channels:" + access
}

// StartSlack serves an empty workspace on a free loopback port.
func StartSlack() (*Slack, error) {
	s := &Slack{
		users:      map[string]*slackUser{},
		userTokens: map[string]*slackUser{},
		files:      map[string]*slackStoredFile{},
		tickets:    map[string]*slackBot{},
		envelopes:  map[string]*delivery{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link/{ticket}", s.serveSocket)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{file}/{name...}", s.serveDownload)
	mux.HandleFunc("GET /{$}", serveSignIn)
	if err := s.start(mux); err != nil {
		return nil, err
	}
	return s, nil
}

// URL is the base of the Web API.
func (s *Slack) URL() string { return s.origin + "/api/" }

// AddBot installs an app with every scope that the fake knows.
func (s *Slack) AddBot(name string) Bot {
	s.mu.Lock()
	defer s.mu.Unlock()
	user := s.addUserLocked(name)
	user.IsBot = true
	app := s.idLocked("A")
	bot := &slackBot{
		Bot:    Bot{Name: name, User: user.ID, Handle: name, Token: s.idLocked("xoxb-fake-"), AppToken: s.idLocked("xapp-1-" + app + "-")},
		id:     s.idLocked("B"),
		app:    app,
		scopes: slices.Clone(slackScopes),
	}
	s.bots = append(s.bots, bot)
	return bot.Bot
}

// AddUser returns the id of a new person.
func (s *Slack) AddUser(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addUserLocked(name).ID
}

// UserToken returns a person's token, which only auth.test accepts.
func (s *Slack) UserToken(user string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := s.idLocked("xoxp-fake-")
	s.userTokens[token] = must(s.users[user], user)
	return token
}

// AddChannel returns the id of a new public channel that bots have joined.
func (s *Slack) AddChannel(name string, bots ...Bot) string {
	s.mu.Lock()
	channel := &slackChannel{ID: s.idLocked("C"), Name: name, IsChannel: true}
	s.channels = append(s.channels, channel)
	s.mu.Unlock()
	for _, bot := range bots {
		s.Join(channel.ID, bot)
	}
	return channel.ID
}

// Join adds bot to channel, and a channel_join message to its history.
func (s *Slack) Join(channel string, bot Bot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := must(s.channelLocked(channel), channel)
	if b := s.botLocked(bot); !c.has(b) {
		c.bots = append(c.bots, b)
		s.publishLocked(c, &slackMessage{Subtype: channelJoin, User: bot.User, Text: "<@" + bot.User + "> has joined the channel"})
	}
}

// Direct returns the channel of the direct messages of user and bot.
func (s *Slack) Direct(user string, bot Bot) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.directLocked(must(s.users[user], user), s.botLocked(bot)).ID
}

// Revoke makes the bot's tokens stop working, and closes its sockets.
func (s *Slack) Revoke(bot Bot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.botLocked(bot)
	b.revoked = true
	for _, socket := range b.sockets {
		_ = socket.conn.Close()
	}
	b.sockets = nil
}

// DropScope takes a scope, and the events that need it, from bot.
func (s *Slack) DropScope(bot Bot, scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.botLocked(bot)
	b.scopes = slices.DeleteFunc(b.scopes, func(held string) bool { return held == scope })
}

// Backdate gives what happens from now on a timestamp of that long ago. Timestamps never go back, so a test must make
// the oldest messages first.
func (s *Slack) Backdate(ago time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lag = ago
}

func (s *Slack) idLocked(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

func (s *Slack) timestampLocked() string {
	s.lastMicros = max(s.lastMicros+1, time.Now().Add(-s.lag).UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastMicros/1e6, s.lastMicros%1e6)
}

func (s *Slack) addUserLocked(name string) *slackUser {
	user := &slackUser{ID: s.idLocked("U"), Team: slackTeam, Name: strings.ToLower(name), RealName: name}
	user.Profile.DisplayName = name
	user.Profile.RealName = name
	s.users[user.ID] = user
	return user
}

func (s *Slack) botLocked(bot Bot) *slackBot { return must(s.botOfUserLocked(bot.User), bot.Name) }

func (s *Slack) botOfUserLocked(user string) *slackBot {
	return find(s.bots, func(b *slackBot) bool { return b.User == user })
}

func (s *Slack) channelLocked(id string) *slackChannel {
	return find(s.channels, func(c *slackChannel) bool { return c.ID == id })
}

func (s *Slack) directLocked(user *slackUser, bot *slackBot) *slackChannel {
	channel := find(s.channels, func(c *slackChannel) bool { return c.User == user.ID && c.has(bot) })
	if channel == nil {
		channel = &slackChannel{ID: s.idLocked("D"), IsIM: true, User: user.ID, bots: []*slackBot{bot}}
		s.channels = append(s.channels, channel)
	}
	return channel
}
