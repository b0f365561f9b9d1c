package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
)

// home is a sandbox whose personas are p1, p2 and so on.
type home struct {
	*testhome.TestHome
	ctx  context.Context
	seen int // requests
	// personaKeys go into each persona's table.
	personaKeys string
}

// newHome makes one that lasts to the end of the part.
func (b *bench) newHome() (*home, error) {
	root, err := os.MkdirTemp("", "pantheon-bench-")
	if err != nil {
		return nil, err
	}
	box, err := testhome.New(root, b.pantheon, b.claude, growthScript)
	if err != nil {
		return nil, err
	}
	box.Remembers = true
	b.closers = append(b.closers, box.Close)
	return &home{TestHome: box, ctx: b.ctx}, os.WriteFile(filepath.Join(box.Project, "harness.md"), []byte("Answer briefly.\n"), 0o600)
}

// runningHome makes one with so many personas, and starts them.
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
	h.personaKeys = "delivery = 'keys'\n"
	return h, h.up(personas, "")
}

// checkUsesMod keeps a figure for the keys from passing as one for the mod.
func (h *home) checkUsesMod() error {
	status, err := h.Status(h.ctx, "p1")
	if err == nil && status.Delivery != agent.ByMod {
		return errors.New("the persona went by keys, because " + status.WhyKeys)
	}
	return err
}

// up adds more to the configuration, where it goes on from the last persona's table.
func (h *home) up(personas int, more string) error {
	var tables string
	for i := range personas {
		tables += fmt.Sprintf("[personas.p%d]\nharness = 'harness.md'\n%s", i+1, h.personaKeys)
	}
	if err := h.Configure(tables + more); err != nil {
		return err
	}
	return h.run("up")
}

func (h *home) run(args ...string) error {
	_, err := h.Run(h.ctx, args...)
	return err
}

func (h *home) send(text string) error { return h.run("send", "p1", text) }

func (h *home) awaitRequest(text string) (scripted.Request, error) {
	for start := time.Now(); time.Since(start) < time.Minute && h.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		for _, request := range h.Model.Requests()[h.seen:] {
			if h.seen++; strings.Contains(request.Turn().Prompt, text) {
				return request, nil
			}
		}
	}
	return scripted.Request{}, errors.New("the model never had " + text)
}
