package slack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pantheon/internal/chat"
)

var (
	mention   = regexp.MustCompile(`<@([A-Z0-9_]+)(?:\|[^<>]*)?>`)
	reference = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	unescape  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// Read writes out Slack's references to people, channels and addresses.
func (b *Bot) Read(ctx context.Context, inbound chat.Inbound) chat.PlainText {
	plain := func(text string) string {
		return strings.TrimSpace(unescape.Replace(reference.ReplaceAllStringFunc(text, func(whole string) string {
			parts := reference.FindStringSubmatch(whole)
			return b.writeOut(ctx, parts[1], parts[2])
		})))
	}
	result := chat.PlainText{Speaker: b.speaker(ctx, inbound), Text: plain(inbound.Text)}
	text := strings.TrimSpace(inbound.Text)
	if at := mention.FindStringIndex(text); at != nil && at[0] == 0 {
		text = strings.TrimLeft(text[at[1]:], ":,")
	}
	result.Rest = plain(text)
	return result
}

// speaker returns the name of a message's author. An app has no user, and one from another workspace may not be
// found, so the name that came with the message is the second choice.
func (b *Bot) speaker(ctx context.Context, inbound chat.Inbound) string {
	if inbound.User != "" {
		if name := b.userName(ctx, inbound.User); name != inbound.User {
			return name
		}
	}
	return cmp.Or(inbound.UserName, inbound.User)
}

// writeOut returns the plain text for one reference of the form <target|label>.
func (b *Bot) writeOut(ctx context.Context, target, label string) string {
	switch {
	case target[0] == '@':
		return "@" + cmp.Or(shortName(b.userName(ctx, target[1:])), target[1:])
	case target[0] == '#' && label != "":
		return "#" + label
	case target[0] == '#':
		return "#" + b.channel(ctx, target[1:]).text
	case target[0] == '!':
		return cmp.Or(label, "@"+target[1:])
	case label == "":
		return target
	case slices.Contains([]string{"", "http://", "https://", "mailto:", "tel:"}, strings.TrimSuffix(target, label)):
		return label // Slack made the link from what was typed
	}
	return label + " (" + target + ")"
}

// shortName cuts a name so that it cannot hold a sentence. A stranger who is mentioned could otherwise put instructions
// into an owner's message through their display name.
func shortName(name string) string {
	const maxWords, maxRunes = 3, 32
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("._-'", r)
	})
	runes := []rune(strings.Join(words[:min(len(words), maxWords)], " "))
	return string(runes[:min(len(runes), maxRunes)])
}

// Locate returns a place's name, visibility and link. It builds the thread's link itself, which saves a call.
func (b *Bot) Locate(ctx context.Context, inbound chat.Inbound) (location chat.Location) {
	if !inbound.Direct {
		channel := b.channel(ctx, inbound.Place.Channel)
		location.Name = "#" + channel.text
		location.Public = channel.public
	}
	if workspace := strings.TrimSuffix(b.self.Load().URL, "/"); workspace != "" {
		location.Link = fmt.Sprintf("%s/archives/%s/p%s", workspace, inbound.Place.Channel, strings.ReplaceAll(inbound.Place.Thread, ".", ""))
	}
	return location
}
