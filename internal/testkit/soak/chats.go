package main

import (
	"fmt"
	"strings"

	"pantheon/internal/config"
	"pantheon/internal/testkit/fakechat"
)

// chatService is a fake chat service with an owner, a guest, a bot for each persona, and one group that has them all.
type chatService struct {
	fakechat.Chat
	service transport
	users   map[person]string
	bots    map[string]fakechat.Bot
	group   string
}

func newChatService(service transport, fake fakechat.Chat, personas []string) *chatService {
	c := &chatService{Chat: fake, service: service, bots: map[string]fakechat.Bot{}}
	c.users = map[person]string{owner: fake.AddUser("Owner"), guest: fake.AddUser("Guest")}
	var members []fakechat.Bot
	for _, name := range personas {
		c.bots[name] = fake.AddBot(name)
		members = append(members, c.bots[name])
	}
	c.group = fake.AddChannel("general", members...)
	return c
}

// table returns the service's table for pantheon.toml.
func (c *chatService) table() string {
	return fmt.Sprintf("[%s]\napi_url = %q\nowners = [%q]\nguests = [%q]\n", strings.ToLower(string(c.service)), c.URL(), c.users[owner], c.users[guest])
}

// secrets returns the service's lines for secrets.env.
func (c *chatService) secrets() (lines string) {
	for name, bot := range c.bots {
		variables := config.TokensOf(name)
		if c.service == bySlack {
			lines += fmt.Sprintf("%s=%s\n%s=%s\n", variables.SlackBot, bot.Token, variables.SlackApp, bot.AppToken)
		} else {
			lines += fmt.Sprintf("%s=%s\n", variables.Telegram, bot.Token)
		}
	}
	return lines
}

func (c *chatService) isConnected() bool {
	for _, bot := range c.bots {
		if !c.Connected(bot) {
			return false
		}
	}
	return true
}

// direct returns the channel of a person's direct messages with a persona.
func (c *chatService) direct(from person, to string) string {
	return c.Direct(c.users[from], c.bots[to])
}

// say writes to a persona as the speaker, and returns the ids of the channel and of the new message.
func (c *chatService) say(by speaker, to, text string) (channel, id string) {
	saying := fakechat.Saying{User: c.users[by.from], Channel: c.direct(by.from, to), Text: text}
	if by.inGroup {
		saying.Channel = c.group
		saying.Mentions = []fakechat.Bot{c.bots[to]}
	}
	return saying.Channel, c.Say(saying)
}
