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

// prose makes sentences in which a few words are common and most are rare, as in a language. The cost of a search
// depends on that.
type prose struct{ ranks *rand.Zipf }

func newProse() prose {
	const vocabulary = 20_000
	random := rand.New(rand.NewPCG(1, 2)) // a fixed seed gives each run the same words
	return prose{rand.NewZipf(random, 1.1, 8, vocabulary)}
}

func (p prose) sentence(length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = fmt.Sprintf("w%dq", p.ranks.Uint64())
	}
	return strings.Join(words, " ")
}

// recall compares a delivery to a persona that has 100,000 episodes with one to a persona whose memory is off.
func (b *bench) recall() ([]ratio, error) {
	h, err := b.newHome()
	if err != nil {
		return nil, err
	}
	h.Remembers = false // only p2 is given memory
	words := newProse()
	if err := h.storeEpisodes("p2", 100_000, words); err != nil {
		return nil, err
	}
	if err := h.up(2, "memory = true\n"); err != nil {
		return nil, err
	}
	sendTo := func(persona string) func(string) error {
		return func(text string) error { return h.run("send", persona, words.sentence(12)+" "+text) }
	}
	recall := &way{name: "send, recall over 100,000", home: h, send: sendTo("p2"), expect: "[recalled "}
	plain := &way{name: "send, memory off", home: h, send: sendTo("p1")}
	if err := measure(b.rounds, recall, plain); err != nil {
		return nil, err
	}
	return []ratio{recall.atMost(1.25, plain)}, nil
}

// storeEpisodes gives a persona that many episodes. No watchdog may run, since only one process may write the database.
func (h *home) storeEpisodes(persona string, count int, words prose) error {
	db, err := store.Open(h.ctx, h.Home.Database())
	if err != nil {
		return err
	}
	episodes := make([]memory.Episode, count)
	for i := range episodes {
		episodes[i] = memory.Episode{Persona: persona, At: time.Now(), From: "Ann (owner)", Prompt: words.sentence(12), Reply: words.sentence(30)}
	}
	err = db.AddEpisodes(h.ctx, episodes)
	return errors.Join(err, db.Close())
}
