package main

import (
	"syscall"
	"time"

	"pantheon/internal/proc"
)

// pair is a persona, and a bare Claude Code beside it.
func (b *bench) pair() (*home, bare, error) {
	h, err := b.runningHome(1)
	if err != nil {
		return nil, bare{}, err
	}
	c, err := b.startBare(h)
	return h, c, err
}

func (b *bench) delivery() ([]ratio, error) {
	h, c, err := b.pair()
	if err != nil {
		return nil, err
	}
	if err := c.spawn("--session-id", "hello"); err != nil {
		return nil, err
	}
	send := &way{name: "pantheon send", home: h, send: h.send}
	paste := &way{name: "blind paste, no hooks", home: h, send: c.paste}
	keys := &way{name: "keys, 500 ms, Enter", home: h, send: c.typeAndPause}
	spawn := &way{name: "claude -p --resume", home: h, send: func(text string) error { return c.spawn("--resume", text) }}
	if err := measure(b.rounds, send, paste, keys, spawn); err != nil {
		return nil, err
	}
	return []ratio{send.atMost(1.6, paste), spawn.atLeast(6, send), keys.atLeast(6, send)}, nil
}

// recovery is timed to the message's request, so it includes the init prompt's whole turn.
func (b *bench) recovery() ([]ratio, error) {
	const startUp = time.Second // for the other side's to finish
	h, c, err := b.pair()
	if err != nil {
		return nil, err
	}
	var agent proc.ID
	kill := &way{name: "kill -9, then pantheon send", home: h}
	kill.prepare = func() error {
		time.Sleep(startUp)
		// This clears the backoff, which a second kill within a minute would meet.
		if err := h.run("restart", "p1"); err != nil {
			return err
		}
		status, err := h.Status(h.ctx, "p1")
		agent = proc.Identify(status.PID)
		return err
	}
	kill.send = func(text string) error {
		agent.Signal(syscall.SIGKILL)
		return h.send(text)
	}
	resume := &way{name: "bare claude --resume", home: h, send: c.resume, prepare: func() error {
		time.Sleep(startUp)
		return c.end()
	}}
	if err := measure(max(b.rounds/3, 1), kill, resume); err != nil {
		return nil, err
	}
	return []ratio{kill.atMost(1.5, resume)}, nil
}
