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
	byKeys, err := b.runningKeysHome(1)
	if err != nil {
		return nil, err
	}
	send := &way{name: "pantheon send", home: h, send: h.send}
	keys := &way{name: "pantheon send, by keys", home: byKeys, send: byKeys.send}
	paste := &way{name: "blind paste, no hooks", home: h, send: c.paste}
	if err := measure(b.rounds, send, paste, keys); err != nil {
		return nil, err
	}
	return []ratio{send.atMost(1.5, paste)}, h.checkUsesMod()
}

// recovery is timed to the request of a message that is sent just after the kill.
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
	return []ratio{kill.atMost(1.3, resume)}, h.checkUsesMod()
}
