package main

import (
	"errors"
	"fmt"
	"os"

	"pantheon/internal/testkit/fakechat"
)

// slack times a direct message on a fake Slack until its answer is posted.
func (b *bench) slack() ([]ratio, error) {
	h, err := b.newHome()
	if err != nil {
		return nil, err
	}
	fake, err := fakechat.StartSlack()
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() error { fake.Close(); return nil })
	bot, owner, posted := fake.AddBot("p1"), fake.AddUser("Owner"), make(chan struct{}, 1)
	fake.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "chat.postMessage" {
			posted <- struct{}{}
		}
		return fakechat.Fault{}
	})
	err = errors.Join(os.WriteFile(h.Home.Secrets(), fmt.Appendf(nil, "P1_BOT_TOKEN=%s\nP1_APP_TOKEN=%s\n", bot.Token, bot.AppToken), 0o600),
		h.up(1, fmt.Sprintf("[slack]\napi_url = %q\nowners = [%q]\n", fake.URL(), owner)))
	if err != nil {
		return nil, err
	}
	wait := &way{name: "send --wait", whole: true, send: func(text string) error { return h.run("send", "p1", text, "--wait") }}
	chat := &way{name: "Slack in to Slack out", whole: true, send: func(text string) error {
		fake.Say(fakechat.Saying{User: owner, Channel: fake.Direct(owner, bot), Text: text})
		return awaitPost(posted)
	}}
	if err := measure(b.rounds, wait, chat); err != nil {
		return nil, err
	}
	return []ratio{chat.atMost(1.25, wait)}, nil
}
