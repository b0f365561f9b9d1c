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
	b.closers = append(b.closers, func() error { fake.Close(); return nil })
	bot := fake.AddBot("p1")
	return b.startChatHome("slack", fake, bot, fmt.Sprintf("P1_BOT_TOKEN=%s\nP1_APP_TOKEN=%s\n", bot.Token, bot.AppToken))
}

func (b *bench) telegramHome() (*chatHome, error) {
	fake, err := fakechat.StartTelegram()
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() error { fake.Close(); return nil })
	bot := fake.AddBot("p1")
	return b.startChatHome("telegram", fake, bot, fmt.Sprintf("P1_TELEGRAM_TOKEN=%s\n", bot.Token))
}

func (b *bench) startChatHome(service string, chat fakechat.Chat, bot fakechat.Bot, secrets string) (*chatHome, error) {
	plain, err := b.newHome()
	if err != nil {
		return nil, err
	}
	h := &chatHome{home: plain, chat: chat, bot: bot, owner: chat.AddUser("Owner")}
	if err := os.WriteFile(h.Home.Secrets(), []byte(secrets), 0o600); err != nil {
		return nil, err
	}
	if err := h.up(1, fmt.Sprintf("[%s]\napi_url = %q\nowners = [%q]\n", service, chat.URL(), h.owner)); err != nil {
		return nil, err
	}
	return h, h.await("the bot's connection", func() bool { return chat.Connected(bot) })
}

// sayDirectly returns the id of the owner's new direct message to the bot.
func (h *chatHome) sayDirectly(text string) string {
	return h.chat.Say(fakechat.Saying{User: h.owner, Channel: h.chat.Direct(h.owner, h.bot), Text: text})
}

// roundTrip is the way from a direct message to the bot's call of postMethod.
func (h *chatHome) roundTrip(name, postMethod string) *way {
	posted := make(chan struct{}, 1)
	h.chat.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == postMethod {
			posted <- struct{}{}
		}
		return fakechat.Fault{}
	})
	return &way{name: name, whole: true, send: func(text string) error {
		h.sayDirectly(text)
		select {
		case <-posted:
			return nil
		case <-time.After(time.Minute):
			return errors.New("no answer was posted")
		}
	}}
}
