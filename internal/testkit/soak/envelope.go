package main

import (
	"regexp"
	"strings"

	"pantheon/internal/message"
)

var headerLine = regexp.MustCompile(`\[pantheon ([0-9a-f]{12}) \|[^\n]*\n`)

// envelope is a message as the model reads it.
type envelope struct {
	id     message.ID
	header string
	body   string
	// background is what Pantheon has added: quotes, the chat's context and memories.
	background string
}

func (e envelope) isRetry() bool { return strings.Contains(e.header, "| retry: ") }

// isAddition reports whether the envelope has text that the sender added while the turn was running.
func (e envelope) isAddition() bool {
	return strings.Contains(e.header, "| added while you were at work")
}

// String returns the envelope without its background.
func (e envelope) String() string { return e.header + e.body + "\n" + message.EndLine(e.id) + "\n" }

// envelopesIn returns the envelopes in a text, in order.
func envelopesIn(text string) []envelope {
	var found []envelope
	for _, match := range headerLine.FindAllStringSubmatchIndex(text, -1) {
		e := envelope{header: text[match[0]:match[1]], id: message.ID(text[match[2]:match[3]])}
		inside, _, isWhole := strings.Cut(text[match[1]:], message.EndLine(e.id))
		if isWhole {
			e.body, e.background, _ = strings.Cut(inside, "\n[")
			found = append(found, e)
		}
	}
	return found
}

// envelopesToAnswer returns the conversation's last envelope and, if that is an addition, the earlier ones that it adds to.
func envelopesToAnswer(conversation string) []envelope {
	all := envelopesIn(conversation)
	if len(all) == 0 {
		return nil
	}
	first := len(all) - 1
	for first > 0 && all[first].isAddition() && all[first-1].id == all[first].id {
		first--
	}
	return all[first:]
}
