package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"pantheon/internal/testkit/fakechat"
)

// telegram times a direct message on a fake Telegram until its answer is posted.
func (b *bench) telegram() ([]ratio, error) {
	h, err := b.newHome()
	if err != nil {
		return nil, err
	}
	fake, err := fakechat.StartTelegram()
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() error { fake.Close(); return nil })
	bot, owner := fake.AddBot("p1"), fake.AddUser("Owner")
	posted := make(chan struct{}, 1)
	fake.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "sendMessage" {
			posted <- struct{}{}
		}
		return fakechat.Fault{}
	})
	if err := os.WriteFile(h.Home.Secrets(), fmt.Appendf(nil, "P1_TELEGRAM_TOKEN=%s\n", bot.Token), 0o600); err != nil {
		return nil, err
	}
	if err := h.up(1, fmt.Sprintf("[telegram]\napi_url = %q\nowners = [%q]\n", fake.URL(), owner)); err != nil {
		return nil, err
	}
	stream, err := b.startStream(h)
	if err != nil {
		return nil, err
	}
	bridge := &way{name: "bare claude -p, stream-json", whole: true, send: stream.ask}
	chat := &way{name: "Telegram in to Telegram out", whole: true, send: func(text string) error {
		fake.Say(fakechat.Saying{User: owner, Channel: fake.Direct(owner, bot), Text: text})
		return awaitPost(posted)
	}}
	if err := measure(b.rounds, chat, bridge); err != nil {
		return nil, err
	}
	return []ratio{chat.atMost(5, bridge)}, h.checkUsesMod()
}

func awaitPost(posted <-chan struct{}) error {
	select {
	case <-posted:
		return nil
	case <-time.After(time.Minute):
		return errors.New("no answer was posted")
	}
}

// stream is a Claude Code without a terminal, which reads prompts and writes events as lines of JSON.
type stream struct {
	prompts io.Writer
	events  *json.Decoder
}

func (b *bench) startStream(h *home) (stream, error) {
	c := bare{h}
	command := c.command(c.claude("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")...)
	prompts, inErr := command.StdinPipe()
	events, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return stream{}, err
	}
	b.closers = append(b.closers, func() error { return errors.Join(prompts.Close(), command.Wait()) })
	return stream{prompts: prompts, events: json.NewDecoder(bufio.NewReader(events))}, nil
}

// ask returns when the turn's result has been written.
func (s stream) ask(text string) error {
	if _, err := fmt.Fprintf(s.prompts, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", text); err != nil {
		return err
	}
	for {
		var event struct {
			Type string `json:"type"`
		}
		if err := s.events.Decode(&event); err != nil || event.Type == "result" {
			return err
		}
	}
}
