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

// storeEpisodes gives a persona its past, before the watchdog starts.
func (s *subjects) storeEpisodes(persona string) error {
	db, err := store.Open(s.ctx, s.box.Home.Database())
	if err != nil {
		return err
	}
	episodes := make([]memory.Episode, episodeCount)
	for i := range episodes {
		episodes[i] = memory.Episode{Persona: persona, At: time.Now(), From: "Ann (owner)", Prompt: s.prose.sentence(12), Reply: s.prose.sentence(30)}
	}
	return errors.Join(db.AddEpisodes(s.ctx, episodes), db.Close())
}

// question sends words that a search has work to do for.
func (s *subjects) question(persona string) func(string) error {
	return func(text string) error {
		_, err := s.box.Run(s.ctx, "send", persona, s.prose.sentence(12)+" "+text)
		return err
	}
}
