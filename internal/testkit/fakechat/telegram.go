package fakechat

import (
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const (
	privateChat = "private"
	basicGroup  = "group"
	supergroup  = "supergroup"
)

// Telegram is a Bot API server.
type Telegram struct {
	server
	changed *sync.Cond // on mu; wakes the waiting polls
	serial  int64
	bots    map[string]*telegramBot  // by token
	users   map[string]*telegramUser // by id, bots included
	chats   map[string]*telegramChat // by channel
	files   map[string]*File         // by the id that every bot shares
}

type telegramUser struct {
	ID       int64  `json:"id"`
	IsBot    bool   `json:"is_bot"`
	Name     string `json:"first_name"`
	Username string `json:"username,omitempty"`
	ReadsAll bool   `json:"can_read_all_group_messages,omitempty"`
}

type telegramBot struct {
	Bot
	revoked, webhook bool
	privacy          bool
	lastMessage      int // one sequence of ids for all its private chats and basic groups
	lastUpdate       int64
	updates          []telegramUpdate // not yet confirmed
	allowed          []string         // kinds of update; empty allows all
	clicks           []string         // the ids of callback queries not yet answered
	polls            int              // how many have begun; only the latest may wait
	waiting          int              // how many polls wait now
	maxWaiting       int
}

type telegramChat struct {
	ID      int64  `json:"id"`
	Type    string `json:"type"`
	Title   string `json:"title,omitempty"`
	Name    string `json:"first_name,omitempty"`
	IsForum bool   `json:"is_forum,omitempty"`

	channel    string
	bots       []*telegramBot
	admins     []*telegramBot
	records    []*record
	migratedTo int64
}

// StartTelegram serves the Bot API on a free loopback port.
func StartTelegram() (*Telegram, error) {
	t := &Telegram{
		serial: 5_000_000_000, // ids need more than 32 bits
		bots:   map[string]*telegramBot{},
		users:  map[string]*telegramUser{},
		chats:  map[string]*telegramChat{},
		files:  map[string]*File{},
	}
	t.changed = sync.NewCond(&t.mu)
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", t.serveAPI)
	mux.HandleFunc("GET /file/{bot}/files/{file}", t.serveDownload)
	if err := t.start(mux); err != nil {
		return nil, err
	}
	return t, nil
}

// URL is the base of the Bot API.
func (t *Telegram) URL() string { return t.origin }

var usernameStem = regexp.MustCompile(`^[A-Za-z]\w*$`)

// AddBot makes a bot whose privacy mode is off.
func (t *Telegram) AddBot(name string) Bot {
	t.mu.Lock()
	defer t.mu.Unlock()
	id, user := t.addUserLocked(name)
	user.IsBot = true
	user.Username = name + "_bot"
	if !usernameStem.MatchString(name) {
		user.Username = "b" + id + "_bot"
	}
	bot := &telegramBot{
		Bot:        Bot{Name: name, User: id, Handle: user.Username, Token: id + ":AA" + strings.Repeat("fake", 8) + "_"},
		lastUpdate: 100_000_000 + rand.Int64N(800_000_000),
	}
	t.bots[bot.Token] = bot
	return bot.Bot
}

// AddUser returns the id of a new person.
func (t *Telegram) AddUser(name string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	id, _ := t.addUserLocked(name)
	return id
}

// Direct returns a channel that names bot as well as user, because the chat id
// is the user's id for every bot.
func (t *Telegram) Direct(user string, bot Bot) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	channel := directChannel(user, bot)
	if t.chats[channel] == nil {
		person := must(t.users[user], user)
		t.chats[channel] = &telegramChat{
			ID: person.ID, Type: privateChat, Name: person.Name, channel: channel, bots: []*telegramBot{t.botLocked(bot)},
		}
	}
	return channel
}

// Revoke makes the bot's token stop working, for a waiting poll too.
func (t *Telegram) Revoke(bot Bot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.botLocked(bot).revoked = true
	t.changed.Broadcast()
}

func directChannel(user string, bot Bot) string { return user + "@" + bot.Handle }

func (t *Telegram) idLocked() int64 {
	t.serial++
	return t.serial
}

func (t *Telegram) addUserLocked(name string) (string, *telegramUser) {
	user := &telegramUser{ID: t.idLocked(), Name: name}
	id := strconv.FormatInt(user.ID, 10)
	t.users[id] = user
	return id, user
}

func (t *Telegram) botLocked(bot Bot) *telegramBot { return must(t.bots[bot.Token], bot.Name) }

func (t *Telegram) botsLocked(bots []Bot) []*telegramBot {
	var found []*telegramBot
	for _, bot := range bots {
		found = append(found, t.botLocked(bot))
	}
	return found
}
