package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

// poison has the API refuse each request with the word "broken-pair" in it, and returns a directive that puts that word
// into a tool's result. Like the real error, this one names a position that changes from request to request.
func (w *world) poison() string {
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		text := fmt.Sprintf("The request body is not valid JSON: no low surrogate in string: line 1 column %d", len(request.Text()))
		return scripted.Reply{Status: http.StatusBadRequest, Text: text}, strings.Contains(request.Text(), "broken-pair")
	})
	return "RUN echo broken-'pair'"
}

func TestAPoisonedConversationHoldsMessagesAndIsOfferedAFreshOne(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	telegram.command(telegram.owner, "pm", "!help")
	w.configureWith(`alert_delay = "1s"`, telegram.table(), w.persona("pm"))
	w.ok("up")
	for range 3 {
		assert.Equal(t, "failed", w.awaitEnd(w.send("pm", "FAIL 400")).State)
	}
	assert.Equal(t, "healthy", w.ask("pm", "SAY healthy"), "those errors were the messages' own")

	first := w.send("pm", w.poison())
	second := w.send("pm", "SAY second")
	third := w.send("pm", "SAY third")
	assert.Regexp(t, "(?s)Every request in pm's conversation is refused.*no low surrogate.*!fresh pm", telegram.awaitPost("Every request").Text)
	assert.Equal(t, "failed", w.message(first).State)
	assert.Equal(t, "failed", w.message(second).State)
	assert.Equal(t, 1, w.awaitState("pm", persona.StatusBlocked).Queued)

	w.run("restart", "pm")
	w.awaitHold("pm", persona.HoldPoisoned)
	assert.Empty(t, w.turns(third), "a restart resumes the same conversation")
	telegram.command(telegram.owner, "pm", "!fresh")
	assert.Equal(t, "third", w.awaitEnd(third).Reply)
	assert.Empty(t, w.status("pm").Warnings)
	assert.Len(t, telegram.posts("Otherwise start a new conversation"), 1)
}

func TestAPoisonedThreadHoldsOnlyItsOwnMessages(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", `conversation = "per-thread"`))
	w.ok("up")
	w.ok("send", "pm", w.poison(), "--thread", "bad")
	w.ok("send", "pm", "SAY second", "--thread", "bad")
	waiting := w.ok("send", "pm", "SAY third", "--thread", "bad")
	assert.Contains(t, w.awaitWarning("pm", "poisoned"), "send:bad")
	assert.Equal(t, "fine", w.ok("send", "pm", "SAY fine", "--thread", "good", "--wait"))
	assert.Equal(t, "queued", w.message(waiting).State)

	w.ok("restart", "pm", "--fresh")
	assert.Equal(t, "third", w.awaitEnd(waiting).Reply)
	assert.Empty(t, w.status("pm").Warnings)
}
