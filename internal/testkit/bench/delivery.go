package main

import (
	"syscall"
	"time"

	"pantheon/internal/proc"
)

// personaAndBare starts a home with one persona, and a bare Claude Code in the same workspace.
func (b *bench) personaAndBare() (*home, bare, error) {
	h, err := b.runningHome(1)
	if err != nil {
		return nil, bare{}, err
	}
	c, err := b.startBare(h)
	return h, c, err
}

// delivery compares `pantheon send` with a blind paste. The time by keys is printed too, but has no target.
func (b *bench) delivery() ([]ratio, error) {
	h, c, err := b.personaAndBare()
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

// recovery times a message that is sent just after the agent is killed, and compares that with a bare resume.
func (b *bench) recovery() ([]ratio, error) {
	// startUp lets the agent that the other way has just started finish starting, so that the two do not share the CPU.
	const startUp = time.Second
	h, c, err := b.personaAndBare()
	if err != nil {
		return nil, err
	}
	var agent proc.ID
	kill := &way{name: "kill -9, then pantheon send", home: h}
	kill.prepare = func() error {
		time.Sleep(startUp)
		// The restart clears the runner's backoff, which would delay the recovery from a second kill within a minute.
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
	resume := &way{name: "bare claude --resume", home: h, send: c.resume}
	resume.prepare = func() error {
		time.Sleep(startUp)
		return c.end()
	}
	if err := measure(max(b.rounds/3, 1), kill, resume); err != nil {
		return nil, err
	}
	return []ratio{kill.atMost(1.3, resume)}, h.checkUsesMod()
}
