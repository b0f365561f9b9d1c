package message

import (
	"fmt"
	"strings"
)

// Speaker is a person in a place of a chat. What one speaker says in a row is answered together.
// It is zero for a message that always gets a turn of its own.
type Speaker struct {
	User  string `json:"user,omitempty"`
	Place string `json:"place,omitempty"`
	// DirectChannel is set for a message at the top level of direct messages in which each message begins a thread.
	DirectChannel string `json:"direct_channel,omitempty"`
}

// Is reports whether both are the same person in the same place.
func (s Speaker) Is(other Speaker) bool {
	samePlace := s.Place == other.Place || s.DirectChannel != "" && s.DirectChannel == other.DirectChannel
	return s.User != "" && s.User == other.User && samePlace
}

// ChatFacts are what decides a message's Speaker.
type ChatFacts struct {
	Role              Role
	Origin            Origin
	Asker, ChatID     string
	Direct, Overheard bool
}

// Speaker is zero unless an owner or a guest has addressed the persona in a chat.
func (f ChatFacts) Speaker() Speaker {
	if f.Role != Owner && f.Role != Guest || f.Origin.Route != ToChat || f.Overheard {
		return Speaker{}
	}
	at := f.Origin.Place()
	speaker := Speaker{User: f.Asker, Place: at.String()}
	if f.Direct && at.Thread != "" && at.Thread == f.ChatID {
		speaker.DirectChannel = at.WithoutThread().String()
	}
	return speaker
}

// Join returns first with its text, quotes and context replaced by those of all the parts. Its own are kept only if it
// is among the parts.
func Join(first Message, parts []Message) Message {
	var texts, quotes, contexts []string
	for _, part := range parts {
		texts = appendNew(texts, part.Text, false)
		quotes = appendNew(quotes, part.Quoted, true)
		contexts = appendNew(contexts, part.Context, true)
	}
	first.Text = strings.Join(texts, "\n\n")
	first.Quoted = strings.Join(quotes, "\n")
	first.Context = strings.Join(contexts, "\n")
	return first
}

// appendNew appends a text unless it is empty or, if skipsRepeat is true, the same as the last one.
func appendNew(texts []string, text string, skipsRepeat bool) []string {
	if text == "" || skipsRepeat && len(texts) > 0 && texts[len(texts)-1] == text {
		return texts
	}
	return append(texts, text)
}

// InARow returns the envelope's message for several that one speaker has sent, of which the model has seen none.
func InARow(messages []Message) Message {
	joined := Join(messages[0], messages)
	if len(messages) > 1 {
		joined.Note += fmt.Sprintf(" | %d messages in a row: give one answer to all", len(messages))
	}
	return joined
}

// Addition returns the envelope's message for what a speaker has added to first while the model worked on that.
func Addition(first Message, added []Message) Message {
	addition := Join(first, added)
	addition.Retry = false
	addition.Note += " | added while you were at work: take it in, go on from where you were, and give one answer to all"
	if len(added) == 0 {
		addition.Text = "(The sender has taken their addition back.)"
		return addition
	}
	addition.SentAt = added[len(added)-1].SentAt
	return addition
}
