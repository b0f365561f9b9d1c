package switchboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// The bounds of a message's context.
const (
	contextLines     = 30
	contextBytes     = 12_000
	contextLineBytes = 3000
)

// context returns what owners, guests and personas wrote before the message and after the persona's read cursor.
func (in *ingestion) context(ctx context.Context, persona string) (string, error) {
	var earlier []chat.Inbound
	if in.Follows {
		cursor, err := in.sb.Store.ReadCursor(ctx, in.Place, persona)
		if err != nil {
			return "", err
		}
		earlier, err = in.messagesSince(ctx, cursor)
		if err != nil {
			return "", err
		}
		// The persona knows its own answers, so they are left out. On its first read they stay, because it does not know
		// which of its posts began the thread.
		earlier = slices.DeleteFunc(earlier, func(m chat.Inbound) bool { return cursor.Seq != 0 && in.personaOf(m.User) == persona })
	}
	if in.Quoted != nil {
		isQuoted := func(m chat.Inbound) bool { return m.User == in.Quoted.User && m.Text == in.Quoted.Text }
		earlier = append(slices.DeleteFunc(earlier, isQuoted), *in.Quoted)
	}

	return in.formatContext(ctx, earlier), nil
}

// formatContext renders the newest messages that fit in the bounds, oldest first. A quoted message must come last.
func (in *ingestion) formatContext(ctx context.Context, earlier []chat.Inbound) string {
	var lines []string
	size := 0
	for i, inbound := range slices.Backward(earlier) {
		line := in.contextLine(ctx, inbound)
		if line == "" {
			continue
		}
		if in.Quoted != nil && i == len(earlier)-1 {
			line = "In reply to " + line
		}
		size += len(line)
		if len(lines) == contextLines || size > contextBytes {
			lines = append(lines, "(Earlier messages are left out.)")
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

// messagesSince returns the messages between a read cursor and this message. It prefers the service's history to the
// store, because that goes back to before any bot was there.
func (in *ingestion) messagesSince(ctx context.Context, cursor store.ReadCursor) ([]chat.Inbound, error) {
	earlier, err := in.bot.History(ctx, in.Place, cursor.At)
	if err == nil {
		return slices.DeleteFunc(earlier, func(m chat.Inbound) bool { return !m.At.After(cursor.At) || !m.At.Before(in.At) }), nil
	}
	if !errors.Is(err, errors.ErrUnsupported) {
		in.sb.Log.Warn("cannot read a thread, so its context is only what was heard", "place", in.Place, "error", err)
	}
	stored, err := in.sb.Store.Between(ctx, in.Place, cursor.Seq, in.Seq, contextLines+1)
	earlier = nil
	for _, inbound := range stored {
		// A person's direct messages have the same address with every bot, so only this bot's are kept.
		if inbound.By == in.By || !in.service.IsUser(in.Place.Channel) {
			earlier = append(earlier, inbound.Inbound)
		}
	}
	return earlier, err
}

// contextLine renders one message, or returns "" for a stranger's. Its later lines are indented, so that none can
// pass for another speaker's.
func (in *ingestion) contextLine(ctx context.Context, inbound chat.Inbound) string {
	name := in.personaOf(inbound.User)
	role := message.Persona
	if name == "" {
		role = in.people.role(inbound.User)
		if role == "" || inbound.FromBot {
			return ""
		}
	}
	plain := in.bot.Read(ctx, inbound)
	text := plain.Text
	if len(text) > contextLineBytes {
		text = strings.ToValidUTF8(text[:contextLineBytes], "") + " …"
	}
	for _, file := range inbound.Files {
		text += fmt.Sprintf(" (attached %s)", message.SafeName(file.Name))
	}
	lines := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) })
	return fmt.Sprintf("%s (%s): %s", cmp.Or(name, message.SafeName(plain.Speaker), inbound.User), role, strings.Join(lines, "\n    "))
}

// ReadThread returns what owners, guests and personas have said in a thread, as far as a persona's bot can see.
func (s *Switchboard) ReadThread(ctx context.Context, persona string, thread place.Place, access memory.Access) (string, error) {
	conn := s.connOf(persona, thread.Service)
	if conn == nil {
		return "", fmt.Errorf("%s has no %s bot", persona, thread.Service.Title())
	}
	inbound := chat.Inbound{Place: thread, At: time.Now(), Follows: true}
	in := ingestion{
		Inbound: store.Inbound{Inbound: inbound, By: persona, Seq: 1 << 62},
		sb:      s,
		config:  s.config.Load(),
		service: thread.Service,
		bot:     conn.bot,
	}
	if !access.Allows(scopeOf(inbound, conn.bot.Locate(ctx, inbound))) {
		return "", fmt.Errorf("%s is private, and can be read only from there", thread)
	}
	if err := in.load(ctx); err != nil {
		return "", err
	}
	text, err := in.context(ctx, "")
	return cmp.Or(text, "Nothing has been said there that can be read."), err
}
