package main

import (
	"fmt"
	"strings"

	"pantheon/internal/config"
	"pantheon/internal/testkit/fakechat"
)

// room is a fake chat service with an owner, a guest, a bot for each persona, and one group that has them all.
type room struct {
	fakechat.Chat
	service channel
	users   map[person]string
	bots    map[string]fakechat.Bot
	group   string
}

func newRoom(service channel, fake fakechat.Chat, personas []string) *room {
	r := &room{Chat: fake, service: service, bots: map[string]fakechat.Bot{}}
	r.users = map[person]string{owner: fake.AddUser("Owner"), guest: fake.AddUser("Guest")}
	var members []fakechat.Bot
	for _, name := range personas {
		r.bots[name] = fake.AddBot(name)
		members = append(members, r.bots[name])
	}
	r.group = fake.AddChannel("general", members...)
	return r
}

// table returns the service's table for pantheon.toml.
func (r *room) table() string {
	return fmt.Sprintf("[%s]\napi_url = %q\nowners = [%q]\nguests = [%q]\n", strings.ToLower(string(r.service)), r.URL(), r.users[owner], r.users[guest])
}

// secrets returns the service's lines for secrets.env.
func (r *room) secrets() (lines string) {
	for name, bot := range r.bots {
		variables := config.TokensOf(name)
		if r.service == bySlack {
			lines += fmt.Sprintf("%s=%s\n%s=%s\n", variables.SlackBot, bot.Token, variables.SlackApp, bot.AppToken)
		} else {
			lines += fmt.Sprintf("%s=%s\n", variables.Telegram, bot.Token)
		}
	}
	return lines
}

func (r *room) isConnected() bool {
	for _, bot := range r.bots {
		if !r.Connected(bot) {
			return false
		}
	}
	return true
}

// direct returns the channel of a person's direct messages with a persona.
func (r *room) direct(from person, to string) string { return r.Direct(r.users[from], r.bots[to]) }

// say returns the ids of the channel and of the new message.
func (r *room) say(by speaker, to, text string) (channel, id string) {
	saying := fakechat.Saying{User: r.users[by.from], Channel: r.direct(by.from, to), Text: text}
	if by.inGroup {
		saying.Channel = r.group
		saying.Mentions = []fakechat.Bot{r.bots[to]}
	}
	return saying.Channel, r.Say(saying)
}
