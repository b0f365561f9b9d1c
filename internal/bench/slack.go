package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"pantheon/internal/fakechat"
)

// slackWay is a direct message to the persona on a fake Slack.
type slackWay struct {
	fake   *fakechat.Slack
	bot    fakechat.Bot
	owner  string
	posted chan struct{}
}

// startSlack returns the table that puts the persona on it.
func (s *subjects) startSlack() (table string, err error) {
	w := &s.slack
	if w.fake, err = fakechat.StartSlack(); err != nil {
		return "", err
	}
	w.bot, w.owner, w.posted = w.fake.AddBot("pm"), w.fake.AddUser("Owner"), make(chan struct{}, 1)
	w.fake.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "chat.postMessage" {
			w.posted <- struct{}{}
		}
		return fakechat.Fault{}
	})
	err = os.WriteFile(s.box.Home.Secrets(), fmt.Appendf(nil, "PM_BOT_TOKEN=%s\nPM_APP_TOKEN=%s\n", w.bot.Token, w.bot.AppToken), 0o600)
	return fmt.Sprintf("[slack]\napi_url = %q\nowners = [%q]\n", w.fake.URL(), w.owner), err
}

func (w *slackWay) ask(text string) error {
	w.fake.Say(fakechat.Saying{User: w.owner, Channel: w.fake.Direct(w.owner, w.bot), Text: text})
	select {
	case <-w.posted:
		return nil
	case <-time.After(time.Minute):
		return errors.New("no answer was posted")
	}
}
