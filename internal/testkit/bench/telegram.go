package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// telegram times a direct message on a fake Telegram until its answer is posted. It compares that with a whole turn of a
// stream, which is the least that any bridge to a chat must wait for.
func (b *bench) telegram() ([]ratio, error) {
	h, err := b.telegramHome()
	if err != nil {
		return nil, err
	}
	stream, err := b.startStream(h.home)
	if err != nil {
		return nil, err
	}
	bridge := &way{name: "bare claude -p, stream-json", untilReturn: true, send: stream.ask}
	chat := h.roundTrip("Telegram in to Telegram out", "sendMessage")
	if err := measure(b.rounds, chat, bridge); err != nil {
		return nil, err
	}
	return []ratio{chat.atMost(5, bridge)}, h.checkUsesMod()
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
	if err := errors.Join(inErr, outErr); err != nil {
		return stream{}, err
	}
	if err := command.Start(); err != nil {
		return stream{}, err
	}
	b.closers = append(b.closers, func() error {
		closeErr := prompts.Close() // the agent exits at the end of its input
		return errors.Join(closeErr, command.Wait())
	})
	return stream{prompts: prompts, events: json.NewDecoder(bufio.NewReader(events))}, nil
}

// ask sends a prompt, and returns when the turn's result has been written.
func (s stream) ask(text string) error {
	if _, err := fmt.Fprintf(s.prompts, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", text); err != nil {
		return err
	}
	for {
		var event struct {
			Type string `json:"type"`
		}
		err := s.events.Decode(&event)
		if err != nil || event.Type == "result" {
			return err
		}
	}
}
