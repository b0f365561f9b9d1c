package main

import (
	"fmt"
	"regexp"
	"sync"
	"time"

	"pantheon/internal/message"
)

// token names a letter in its text and in its answer.
type token string

var tokenPattern = regexp.MustCompile(`soak-\d+-x`)

func tokenIn(text string) token { return token(tokenPattern.FindString(text)) }

// answer is the sentence of the final text that answers a letter, and passage the end of a long letter's earlier text.
func (t token) answer() string  { return "Answer to " + string(t) + "." }
func (t token) passage() string { return "Passage for " + string(t) + "." }

// editedMark is in the new wording of an edited letter.
func (t token) editedMark() string { return string(t) + " is edited" }

// letter is one try to send an order. One that has met a dying watchdog is not accepted, and may still be stored.
// Only the goroutine that sends the letters uses the fields below sentAt.
type letter struct {
	order
	token  token
	to     string
	sentAt time.Time

	accepted bool
	id       message.ID // empty until it is seen in the store
	// chatChannel and chatID are the service's ids for a letter in a chat.
	chatChannel, chatID string
}

func (l *letter) text() string { return fmt.Sprintf("안녕하세요. This is %s.", l.token) }
func (l *letter) editedText() string {
	return fmt.Sprintf("다시 씁니다. %s.", l.token.editedMark())
}

func (l *letter) String() string {
	return fmt.Sprintf("%s (%s from the %s to %s, message %s)", l.token, l.via, l.from, l.to, l.id)
}

// ledger holds every letter. The scripted model reads it to learn what to do about a token.
type ledger struct {
	mu      sync.Mutex // guards the fields below
	letters []*letter
	byToken map[token]*letter
}

func (d *ledger) add(o order, to string) *letter {
	d.mu.Lock()
	defer d.mu.Unlock()
	l := &letter{order: o, token: token(fmt.Sprintf("soak-%d-x", len(d.letters))), to: to, sentAt: time.Now()}
	d.letters = append(d.letters, l)
	d.byToken[l.token] = l
	return l
}

// namedIn returns the letters whose tokens are in text.
func (d *ledger) namedIn(text string) []*letter {
	d.mu.Lock()
	defer d.mu.Unlock()
	var named []*letter
	for _, found := range tokenPattern.FindAllString(text, -1) {
		named = append(named, d.byToken[token(found)])
	}
	return named
}
