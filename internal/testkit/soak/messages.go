package main

import (
	"fmt"
	"regexp"
	"sync"
	"time"

	"pantheon/internal/message"
)

// token identifies a test message. It is in the text of the message, and in the answer.
type token string

var tokenPattern = regexp.MustCompile(`soak-\d+-x`)

func tokenIn(text string) token { return token(tokenPattern.FindString(text)) }

// answer is the sentence that answers the message, in the turn's final text.
func (t token) answer() string { return "Answer to " + string(t) + "." }

// passage is the last sentence of the long passage that the model writes before a tool call.
func (t token) passage() string { return "Passage for " + string(t) + "." }

// editedMark is in the new wording of an edited message.
func (t token) editedMark() string { return string(t) + " is edited" }

// testMessage is one try to send a planned message. If the watchdog dies during the try, the message is not accepted,
// but may still have been stored. Only the goroutine that sends the messages uses the fields below sentAt.
type testMessage struct {
	messagePlan
	token  token
	to     string
	sentAt time.Time

	accepted bool
	id       message.ID // empty until it is seen in the store
	// chatChannel and chatID are the service's ids for a message in a chat.
	chatChannel, chatID string
}

func (sent *testMessage) text() string {
	return fmt.Sprintf("안녕하세요. This is %s.", sent.token)
}

func (sent *testMessage) editedText() string {
	return fmt.Sprintf("다시 씁니다. %s.", sent.token.editedMark())
}

func (sent *testMessage) String() string {
	return fmt.Sprintf("%s (%s from the %s to %s, message %s)", sent.token, sent.via, sent.from, sent.to, sent.id)
}

// sentLog holds every test message. The scripted model looks up a token there to find the message's plan.
type sentLog struct {
	mu       sync.Mutex // guards the fields below
	messages []*testMessage
	byToken  map[token]*testMessage
}

func (log *sentLog) add(planned messagePlan, to string) *testMessage {
	log.mu.Lock()
	defer log.mu.Unlock()
	sent := &testMessage{messagePlan: planned, token: token(fmt.Sprintf("soak-%d-x", len(log.messages))), to: to, sentAt: time.Now()}
	log.messages = append(log.messages, sent)
	log.byToken[sent.token] = sent
	return sent
}

// namedIn returns the test messages whose tokens are in text.
func (log *sentLog) namedIn(text string) []*testMessage {
	log.mu.Lock()
	defer log.mu.Unlock()
	var named []*testMessage
	for _, found := range tokenPattern.FindAllString(text, -1) {
		named = append(named, log.byToken[token(found)])
	}
	return named
}
