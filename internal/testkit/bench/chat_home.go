package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"pantheon/internal/testkit/fakechat"
)

// chatHome is a running home whose one persona has a bot on a fake chat.
type chatHome struct {
	*home
	chat  fakechat.Chat
	bot   fakechat.Bot
	owner string
}

func (b *bench) slackHome() (*chatHome, error) {
	fake, err := fakechat.StartSlack()
	if err != nil {
		return nil, err
	}
	bot := fake.AddBot("p1")
	return b.startChatHome("slack", fake, bot, fmt.Sprintf("P1_BOT_TOKEN=%s\nP1_APP_TOKEN=%s\n", bot.Token, bot.AppToken))
}

func (b *bench) telegramHome() (*chatHome, error) {
	fake, err := fakechat.StartTelegram()
	if err != nil {
		return nil, err
	}
	bot := fake.AddBot("p1")
	return b.startChatHome("telegram", fake, bot, fmt.Sprintf("P1_TELEGRAM_TOKEN=%s\n", bot.Token))
}

// startChatHome starts a home whose persona has bot, and waits until the bot is connected. The chat ends with the home.
func (b *bench) startChatHome(service string, chat fakechat.Chat, bot fakechat.Bot, secrets string) (*chatHome, error) {
	b.closers = append(b.closers, func() error {
		chat.Close()
		return nil
	})
	plain, err := b.newHome()
	if err != nil {
		return nil, err
	}
	owner := chat.AddUser("Owner")
	h := &chatHome{home: plain, chat: chat, bot: bot, owner: owner}
	if err := os.WriteFile(h.Home.Secrets(), []byte(secrets), 0o600); err != nil {
		return nil, err
	}
	if err := h.up(1, fmt.Sprintf("[%s]\napi_url = %q\nowners = [%q]\n", service, chat.URL(), h.owner)); err != nil {
		return nil, err
	}
	return h, h.await("the bot's connection", func() bool { return chat.Connected(bot) })
}

// sayDirectly has the owner send the bot a direct message, and returns the message's id.
func (h *chatHome) sayDirectly(text string) string {
	return h.chat.Say(fakechat.Saying{User: h.owner, Channel: h.chat.Direct(h.owner, h.bot), Text: text})
}

// roundTrip returns the way from a direct message to the bot's call of postMethod.
func (h *chatHome) roundTrip(name, postMethod string) *way {
	posted := make(chan struct{}, 1)
	h.chat.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == postMethod {
			posted <- struct{}{}
		}
		return fakechat.Fault{}
	})
	return &way{name: name, untilReturn: true, send: func(text string) error {
		h.sayDirectly(text)
		select {
		case <-posted:
			return nil
		case <-time.After(time.Minute):
			return errors.New("no answer was posted")
		}
	}}
}
