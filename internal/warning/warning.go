// Package warning keeps ongoing troubles as state, so that each is logged once and the owner is told once.
package warning

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// Warning is an ongoing trouble. One without a Text says that the trouble is absent.
type Warning struct {
	Code Code `json:"code"`
	// Text is for people: the problem, the remedy and any details. Programs must use the other fields, and never parse this one.
	Text  string    `json:"text"`
	Since time.Time `json:"since"`
	// Problem is one sentence.
	Problem string `json:"problem,omitempty"`
	// Remedy is the rest of Text. It may be empty.
	Remedy string `json:"remedy,omitempty"`
	// ChatText takes the place of Text in a chat. It is empty if Text will do there.
	ChatText string `json:"-"`
	// Servers names the MCP servers that the warning is about.
	Servers []string `json:"servers,omitempty"`
	// HasRequiredServer is true if messages wait for one of those servers.
	HasRequiredServer bool `json:"-"`
}

// New returns a warning. The problem is one sentence, and the remedy any number of them.
func New(code Code, problem, remedy string) Warning {
	return Warning{Code: code, Text: strings.TrimSpace(problem + " " + remedy), Problem: problem, Remedy: remedy}
}

// WithChatRemedy returns the warning with another remedy for a reader who is in a chat, and has no shell.
func (w Warning) WithChatRemedy(remedy string) Warning {
	w.ChatText = w.Problem + " " + remedy
	return w
}

// InChat returns the warning's text for a chat.
func (w Warning) InChat() string { return cmp.Or(w.ChatText, w.Text) }

// Absent says that there is no trouble with that code.
func Absent(code Code) Warning { return Warning{Code: code} }

// Join merges warnings with the same code into one, with a line for each. With no parts, it returns Absent(code).
func Join(code Code, parts []Warning) Warning {
	if len(parts) == 0 {
		return Absent(code)
	}
	joined := parts[0]
	for _, part := range parts[1:] {
		joined.ChatText = joined.InChat() + "\n" + part.InChat()
		joined.Text += "\n" + part.Text
		joined.Remedy += "\n" + part.Text
		joined.Servers = slices.Concat(joined.Servers, part.Servers)
		joined.HasRequiredServer = joined.HasRequiredServer || part.HasRequiredServer
	}
	return joined
}

// List holds the warnings that stand, oldest first.
type List []Warning

// Set raises, updates or clears a warning.
func (l *List) Set(log *slog.Logger, now time.Time, next Warning) {
	i := slices.IndexFunc(*l, func(standing Warning) bool { return standing.Code == next.Code })
	switch {
	case i < 0 && next.Text != "":
		log.Warn(next.Text, "code", next.Code)
		next.Since = now.Truncate(time.Second)
		*l = append(*l, next)
	case i >= 0 && next.Text == "":
		log.Info("a warning has cleared", "code", next.Code)
		*l = slices.Delete(*l, i, i+1)
	case i >= 0:
		next.Since = (*l)[i].Since
		(*l)[i] = next
	}
}

// Find returns the warning with a code, if it stands.
func (l List) Find(code Code) (Warning, bool) {
	for _, standing := range l {
		if standing.Code == code {
			return standing, true
		}
	}
	return Warning{}, false
}

// Has reports whether the warning with a code stands.
func (l List) Has(code Code) bool {
	_, found := l.Find(code)
	return found
}
