package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pantheon/internal/chat"
	"pantheon/internal/message"
)

// standing says whose words a message holds, as the persona reads it beside the speaker's name.
// It is a message.Role, or one of the two standings of an outsider.
type standing string

const (
	otherPerson standing = "someone else, untrusted"
	otherBot    standing = "a bot, untrusted"
)

func (s standing) isOutsider() bool { return s == otherPerson || s == otherBot }

func (in *ingestion) standingOf(inbound chat.Inbound) standing {
	switch {
	case in.personaOf(inbound.User) != "":
		return standing(message.Persona)
	case inbound.FromBot:
		return otherBot
	}
	return cmp.Or(standing(in.people.role(inbound.User)), otherPerson)
}

// speech renders who has said what, in at most about maxBytes of their words.
func (in *ingestion) speech(ctx context.Context, inbound chat.Inbound, maxBytes int) string {
	plain := in.bot.Read(ctx, inbound)
	text := shorten(plain.Text, maxBytes)
	if inbound.Unreadable != "" {
		text += fmt.Sprintf(" (with %s, which Pantheon cannot read)", inbound.Unreadable)
	}
	name := cmp.Or(in.personaOf(inbound.User), message.SafeName(plain.Speaker), message.SafeName(inbound.User), "unknown")
	return fmt.Sprintf("%s (%s): %s", name, in.standingOf(inbound), indent(strings.TrimSpace(text)))
}

var indenter = strings.NewReplacer("\r\n", "\n    ", "\n", "\n    ", "\r", "\n    ", "\u0085", "\n    ", "\u2028", "\n    ", "\u2029", "\n    ")

// indent indents every line but the first, so that none can pass for another speaker's.
func indent(text string) string { return indenter.Replace(text) }

// shorten cuts a text that is too long, and says how much is missing.
func shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + fmt.Sprintf(" … (%d more bytes are left out)", len(text)-maxBytes)
}
