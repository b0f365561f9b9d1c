package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"pantheon/internal/memory"
	"pantheon/internal/store"
)

const episodeCount = 100_000

// prose makes sentences whose words are as unevenly common as a language's.
type prose struct{ ranks *rand.Zipf }

func newProse() prose {
	const vocabulary = 20_000
	return prose{rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 8, vocabulary)}
}

func (p prose) sentence(length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = fmt.Sprintf("w%dq", p.ranks.Uint64())
	}
	return strings.Join(words, " ")
}

func (b *bench) recall() ([]ratio, error) {
	h, err := b.newHome()
	if err != nil {
		return nil, err
	}
	h.Remembers = false // only p2 is given memory
	words := newProse()
	if err := errors.Join(h.storeEpisodes("p2", words), h.up(2, "memory = true\n")); err != nil {
		return nil, err
	}
	ask := func(persona string) func(string) error {
		return func(text string) error { return h.run("send", persona, words.sentence(12)+" "+text) }
	}
	recall := &way{name: "send, recall over 100,000", home: h, send: ask("p2"), expect: "[recalled "}
	plain := &way{name: "send, memory off", home: h, send: ask("p1")}
	if err := measure(b.rounds, recall, plain); err != nil {
		return nil, err
	}
	return []ratio{recall.atMost(1.25, plain)}, nil
}

// storeEpisodes gives a persona its past, before the watchdog starts.
func (h *home) storeEpisodes(persona string, words prose) error {
	db, err := store.Open(h.ctx, h.Home.Database())
	if err != nil {
		return err
	}
	episodes := make([]memory.Episode, episodeCount)
	for i := range episodes {
		episodes[i] = memory.Episode{Persona: persona, At: time.Now(), From: "Ann (owner)", Prompt: words.sentence(12), Reply: words.sentence(30)}
	}
	return errors.Join(db.AddEpisodes(h.ctx, episodes), db.Close())
}
