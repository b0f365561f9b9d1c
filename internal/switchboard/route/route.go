// Package route decides who answers a message in a chat.
package route

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Rule is the reason why a persona was chosen.
type Rule int

// The rules, in the order in which they are tried.
const (
	Prefix Rule = iota
	Mention
	Direct
	Thread
	Overheard
	Router
	Nobody
)

// Persona is a persona as one service knows it.
type Persona struct {
	Name, DisplayName string
	Handle            string // empty if it has no bot there
	Overhears         bool   // the channel is one of its auto_channels
}

// Message holds the facts about a message that decide who answers it.
type Message struct {
	Text     string
	Mentions []string // handles
	// Addressee is the handle with which the text begins, if it does.
	Addressee string
	// RepliesToOther is true for a reply to another person's message.
	RepliesToOther bool
	DirectTo       string
	ThreadOwner    string
	Routed         bool // the channel is one of routed_channels
}

// Choice is who answers a message. If Rule is Router, To is empty and the caller must ask the router.
type Choice struct {
	Rule Rule
	To   []string
	// Text is the message without its prefix.
	Text string
	// MayBeForOthers is true if the persona was not named, and another person was.
	MayBeForOthers bool
}

// Choose applies the first rule that matches.
func Choose(m Message, personas []Persona) Choice {
	if name, rest := prefixed(m.Text, personas); name != "" {
		return Choice{Rule: Prefix, To: []string{name}, Text: rest}
	}
	// withBot returns the personas that fit and that have a bot on this service.
	withBot := func(fits func(Persona) bool) (names []string) {
		for _, p := range personas {
			if p.Handle != "" && fits(p) {
				names = append(names, p.Name)
			}
		}
		return names
	}
	var mentioned []string
	for _, handle := range m.Mentions {
		isNewMention := func(p Persona) bool { return p.Handle == handle && !slices.Contains(mentioned, p.Name) }
		mentioned = append(mentioned, withBot(isNewMention)...)
	}
	// A line that is aimed at another person is no request, although it may be overheard.
	isForOthers := m.Addressee != "" || m.RepliesToOther
	namesOthers := len(m.Mentions) > 0
	for _, choice := range []Choice{
		{Rule: Mention, To: mentioned},
		{Rule: Direct, To: withBot(func(p Persona) bool { return p.Name == m.DirectTo })},
		{Rule: Thread, To: withBot(func(p Persona) bool { return p.Name == m.ThreadOwner && !isForOthers }), MayBeForOthers: namesOthers},
		{Rule: Overheard, To: withBot(func(p Persona) bool { return p.Overhears })},
	} {
		if len(choice.To) > 0 {
			choice.Text = m.Text
			return choice
		}
	}
	if m.Routed && !isForOthers {
		return Choice{Rule: Router, Text: m.Text, MayBeForOthers: namesOthers}
	}
	return Choice{Rule: Nobody}
}

// prefixed returns the persona that a leading "!" names, and the text after the name. It takes the longest match,
// since a display name may have spaces.
func prefixed(text string, personas []Persona) (name, rest string) {
	start := strings.TrimSpace(text)
	mark, size := utf8.DecodeRuneInString(start)
	if mark != '!' && mark != '！' {
		return "", ""
	}
	start = start[size:]
	separates := func(r rune) bool { return unicode.IsSpace(r) || r == ':' || r == ',' }
	const maxName = 400 // in bytes, with room for a name in decomposed Unicode
	for end, r := range start[:min(len(start), maxName)] + " " {
		if !separates(r) || end == 0 || end == maxName {
			continue
		}
		if named := Named(start[:end], personas); named != "" {
			name = named
			rest = strings.TrimSpace(strings.TrimLeft(start[end:], ":,"))
		}
	}
	if rest == "" {
		rest = text
	}
	return name, rest
}

// Named returns the persona with this name, or else with this display name, in any case.
func Named(word string, personas []Persona) string {
	word = norm.NFC.String(word)
	i := slices.IndexFunc(personas, func(p Persona) bool { return strings.EqualFold(p.Name, word) })
	if i < 0 {
		i = slices.IndexFunc(personas, func(p Persona) bool { return strings.EqualFold(norm.NFC.String(p.DisplayName), word) })
	}
	if i < 0 {
		return ""
	}
	return personas[i].Name
}
