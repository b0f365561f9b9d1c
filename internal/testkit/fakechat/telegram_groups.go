package fakechat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// memberChange tells a bot what it has become in a group.
type memberChange struct {
	Chat *telegramChat `json:"chat"`
	From *telegramUser `json:"from"`
	Date int64         `json:"date"`
	Old  member        `json:"old_chat_member"`
	New  member        `json:"new_chat_member"`
}

type member struct {
	Status string        `json:"status"`
	User   *telegramUser `json:"user"`
}

// AddChannel returns the id of a new forum supergroup.
func (t *Telegram) AddChannel(name string, bots ...Bot) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := t.addGroupLocked(supergroup, name)
	chat.IsForum = true
	t.addBotsLocked(chat, bots)
	return chat.channel
}

// AddBasicGroup returns the id of a new group in which each bot has its own id
// for a message. The fake's methods and Posts use the first bot's ids.
func (t *Telegram) AddBasicGroup(name string, bots ...Bot) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := t.addGroupLocked(basicGroup, name)
	t.addBotsLocked(chat, bots)
	return chat.channel
}

// Migrate turns a basic group into a supergroup, and returns its new id. Each of the two gets a service message.
func (t *Telegram) Migrate(channel string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	old := must(t.chats[channel], channel)
	chat := t.addGroupLocked(supergroup, old.Title)
	chat.bots = slices.Clone(old.bots)
	chat.admins = slices.Clone(old.admins)
	old.migratedTo = chat.ID
	t.publishLocked(old, telegramMessage{From: groupOwner, MigrateTo: chat.ID}, nil)
	t.publishLocked(chat, telegramMessage{From: anonymousSender, SenderChat: chat, MigrateFrom: old.ID}, nil)
	return chat.channel
}

// SetPrivacy switches a bot's privacy mode. It holds at once in every group, as if the bot had been added to each again.
func (t *Telegram) SetPrivacy(bot Bot, on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.botLocked(bot).privacy = on
}

// MakeAdministrator promotes a bot that is in a group, so that it gets every message there.
func (t *Telegram) MakeAdministrator(channel string, bot Bot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[channel], channel)
	promoted := chat.member(bot)
	before := chat.status(promoted)
	chat.admins = append(chat.admins, promoted)
	t.announceStatusLocked(chat, promoted, before)
}

// RemoveBot takes a bot out of a group.
func (t *Telegram) RemoveBot(channel string, bot Bot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[channel], channel)
	removed := chat.member(bot)
	before := chat.status(removed)
	chat.bots = slices.DeleteFunc(chat.bots, func(b *telegramBot) bool { return b == removed })
	t.announceStatusLocked(chat, removed, before)
}

func (t *Telegram) addGroupLocked(kind, title string) *telegramChat {
	chat := &telegramChat{ID: -t.idLocked(), Type: kind, Title: title}
	if kind == supergroup {
		chat.ID -= 1_000_000_000_000
	}
	chat.channel = fmt.Sprint(chat.ID)
	t.chats[chat.channel] = chat
	return chat
}

func (t *Telegram) addBotsLocked(chat *telegramChat, bots []Bot) {
	chat.bots = t.botsLocked(bots)
	for _, bot := range chat.bots {
		t.announceStatusLocked(chat, bot, "left")
	}
}

func (t *Telegram) announceStatusLocked(chat *telegramChat, bot *telegramBot, before string) {
	user := t.users[bot.User]
	bot.offer("my_chat_member", telegramUpdate{Member: &memberChange{
		Chat: chat, From: groupOwner, Date: time.Now().Unix(), Old: member{before, user}, New: member{chat.status(bot), user},
	}})
	t.changed.Broadcast()
}

func (c *telegramChat) member(bot Bot) *telegramBot {
	return must(find(c.bots, func(b *telegramBot) bool { return b.Token == bot.Token }), bot.Name)
}

func (c *telegramChat) status(bot *telegramBot) string {
	switch {
	case !slices.Contains(c.bots, bot):
		return "left"
	case slices.Contains(c.admins, bot):
		return "administrator"
	}
	return "member"
}

var leadingCommand = regexp.MustCompile(`^/\w+(?:@(\w+))?`)

// showsTo reports whether bot gets a message. In privacy mode a plain member gets only service messages, replies to
// itself, commands that name it, and commands that name nobody if it was the last bot to write.
func (c *telegramChat) showsTo(bot *telegramBot, message *record) bool {
	switch {
	case !bot.privacy || c.Type == privateChat || slices.Contains(c.admins, bot):
		return true
	case message.MigrateTo != 0 || message.MigrateFrom != 0 || message.TopicCreated.Name != "":
		return true
	case message.parent != nil && message.parent.isFrom(bot):
		return true
	}
	command := leadingCommand.FindStringSubmatch(message.Text)
	if command == nil {
		return false
	}
	if named := command[1]; named != "" {
		return strings.EqualFold(named, bot.Handle)
	}
	for _, earlier := range slices.Backward(c.records) {
		if earlier.From.IsBot && earlier.SenderChat == nil {
			return earlier.isFrom(bot)
		}
	}
	return false
}
