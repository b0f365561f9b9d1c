package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
)

// workLimit is far more time than any work that the bench waits for needs.
const workLimit = 10 * time.Minute

// byKeysSetting, in a persona's table, makes the persona go without the mod.
const byKeysSetting = "delivery = 'keys'\n"

// home is a test home whose personas are p1, p2 and so on.
type home struct {
	*testhome.TestHome
	ctx context.Context
	// requestsSeen is how many of the model's requests awaitRequest has read, so that it reads none twice.
	requestsSeen int
	// personaSettings go into each persona's table.
	personaSettings string
}

// newHome makes a home that lasts until the bench is next closed. Nothing runs in it yet.
func (b *bench) newHome() (*home, error) {
	root, err := os.MkdirTemp("", "pantheon-bench-")
	if err != nil {
		return nil, err
	}
	testHome, err := testhome.New(root, b.pantheon, b.claude, growthScript)
	if err != nil {
		return nil, err
	}
	testHome.Remembers = true
	b.closers = append(b.closers, testHome.Close)
	err = os.WriteFile(filepath.Join(testHome.Project, "harness.md"), []byte("Answer briefly.\n"), 0o600)
	return &home{TestHome: testHome, ctx: b.ctx}, err
}

// runningHome makes a home with that many personas, and starts them.
func (b *bench) runningHome(personas int) (*home, error) {
	h, err := b.newHome()
	if err != nil {
		return nil, err
	}
	return h, h.up(personas, "")
}

// runningKeysHome is like runningHome, but no persona has the mod.
func (b *bench) runningKeysHome(personas int) (*home, error) {
	h, err := b.newHome()
	if err != nil {
		return nil, err
	}
	h.personaSettings = byKeysSetting
	return h, h.up(personas, "")
}

// checkUsesMod fails if p1 has fallen back on the keys, because the figures would then pass for those of the mod.
func (h *home) checkUsesMod() error {
	status, err := h.Status(h.ctx, "p1")
	if err == nil && status.Delivery != agent.ByMod {
		return errors.New("the persona went by keys, because " + status.WhyKeys)
	}
	return err
}

// up configures that many personas and starts them. moreSettings follows the last persona's table, so it may add to that
// table or begin another.
func (h *home) up(personas int, moreSettings string) error {
	var tables string
	for i := range personas {
		tables += fmt.Sprintf("[personas.p%d]\nharness = 'harness.md'\n%s", i+1, h.personaSettings)
	}
	if err := h.Configure(tables + moreSettings); err != nil {
		return err
	}
	return h.run("up")
}

func (h *home) run(args ...string) error {
	_, err := h.Run(h.ctx, args...)
	return err
}

// send queues a message for p1, and does not wait for the answer.
func (h *home) send(text string) error { return h.run("send", "p1", text) }

// ask sends p1 a message, and waits for the answer.
func (h *home) ask(text string) error { return h.run("send", "p1", text, "--wait") }

func (h *home) wholeStatus() (control.Status, error) {
	var status control.Status
	out, err := h.Run(h.ctx, "status", "--json")
	if err != nil {
		return status, err
	}
	err = json.Unmarshal([]byte(out), &status)
	return status, err
}

// awaitRequest returns the model's next request whose prompt has text. A request carries its time of arrival, so the
// polling adds nothing to a measured time.
func (h *home) awaitRequest(text string) (scripted.Request, error) {
	for start := time.Now(); time.Since(start) < time.Minute && h.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		for _, request := range h.Model.Requests()[h.requestsSeen:] {
			h.requestsSeen++
			if strings.Contains(request.Turn().Prompt, text) {
				return request, nil
			}
		}
	}
	return scripted.Request{}, errors.New("the model received no prompt with " + text)
}

// await polls until isDone is true. what names the awaited thing in the error.
func (h *home) await(what string, isDone func() bool) error {
	for began := time.Now(); !isDone(); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > workLimit || h.ctx.Err() != nil {
			return errors.New("gave up waiting for " + what)
		}
	}
	return nil
}
