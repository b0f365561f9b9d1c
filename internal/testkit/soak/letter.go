package main

import (
	"context"
	"fmt"
	"regexp"

	"pantheon/internal/testkit/fakechat"
)

// token names a letter in its text and in its answer.
type token string

var tokenPattern = regexp.MustCompile(`soak-\d+-x`)

func tokenIn(text string) token { return token(tokenPattern.FindString(text)) }

func (t token) answer() string { return "answer to " + string(t) }

// letter is one try to send an order. One that met a dying watchdog is not accepted, and may still be stored.
type letter struct {
	order
	token    token
	accepted bool
	thread   string // on Slack
}

func (l letter) text() string {
	text := fmt.Sprintf("This is %s.\nSLEEP %s\n", l.token, l.delay)
	if l.status != 0 {
		text += fmt.Sprintf("ONCE %d\n", l.status)
	}
	if l.asks {
		text += fmt.Sprintf("RUN touch %s%s\n", l.token, approvedSuffix)
	}
	return text + "SAY " + l.token.answer()
}

// send reports whether the message was accepted.
func (s *soak) send(ctx context.Context, o order) bool {
	l := letter{order: o, token: token(fmt.Sprintf("soak-%d-x", len(s.letters)))}
	var err error
	switch o.way {
	case byCLI:
		_, err = s.Run(ctx, "send", o.to, l.text())
	case byJob:
		_, err = s.Run(ctx, "jobs", "add", o.to, l.text(), "--in", "2s")
	case bySlack:
		l.thread = s.slack.Say(fakechat.Saying{User: s.owner, Channel: s.slack.Direct(s.owner, s.bots[o.to]), Text: l.text()})
	}
	l.accepted = err == nil
	s.letters = append(s.letters, l)
	return l.accepted
}
