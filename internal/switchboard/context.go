package switchboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// The bounds of a message's context.
const (
	contextLines     = 30
	contextBytes     = 12_000
	contextLineBytes = 3000
)

// context returns what owners, guests and personas said before the message and since the persona last looked.
func (in *ingestion) context(ctx context.Context, persona string) (string, error) {
	var said []chat.Inbound
	if in.Follows {
		look, err := in.sb.Store.ReadCursor(ctx, in.Place, persona)
		if err != nil {
			return "", err
		}
		if said, err = in.saidSince(ctx, look); err != nil {
			return "", err
		}
		// It knows its own answers, but not which of its posts a thread hangs from.
		said = slices.DeleteFunc(said, func(h chat.Inbound) bool { return look.Seq != 0 && in.personaOf(h.User) == persona })
	}
	if in.Quoted != nil {
		isQuoted := func(h chat.Inbound) bool { return h.User == in.Quoted.User && h.Text == in.Quoted.Text }
		said = append(slices.DeleteFunc(said, isQuoted), *in.Quoted)
	}

	var lines []string
	size := 0
	for i, heard := range slices.Backward(said) {
		line := in.contextLine(ctx, heard)
		if line == "" {
			continue
		}
		if in.Quoted != nil && i == len(said)-1 {
			line = "In reply to " + line
		}
		if size += len(line); len(lines) == contextLines || size > contextBytes {
			lines = append(lines, "(Earlier messages are left out.)")
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n"), nil
}

// saidSince prefers the service's history, which goes back before any bot was there.
func (in *ingestion) saidSince(ctx context.Context, look store.ReadCursor) ([]chat.Inbound, error) {
	said, err := in.bot.History(ctx, in.Place, look.At)
	if err == nil {
		return slices.DeleteFunc(said, func(h chat.Inbound) bool { return !h.At.After(look.At) || !h.At.Before(in.At) }), nil
	}
	if !errors.Is(err, errors.ErrUnsupported) {
		in.sb.Log.Warn("cannot read a thread, so its context is only what was heard", "place", in.Place, "error", err)
	}
	stored, err := in.sb.Store.Between(ctx, in.Place, look.Seq, in.Seq, contextLines+1)
	said = nil
	for _, heard := range stored {
		// A person's direct messages with every bot have one address.
		if heard.By == in.By || !in.service.IsUser(in.Place.Channel) {
			said = append(said, heard.Inbound)
		}
	}
	return said, err
}

// contextLine is empty for a stranger. Later lines are indented, so that none can pass for another speaker's.
func (in *ingestion) contextLine(ctx context.Context, heard chat.Inbound) string {
	name, role := in.personaOf(heard.User), message.Persona
	if name == "" {
		if role = in.people.role(heard.User); role == "" || heard.FromBot {
			return ""
		}
	}
	reading := in.bot.Read(ctx, heard)
	text := reading.Text
	if len(text) > contextLineBytes {
		text = strings.ToValidUTF8(text[:contextLineBytes], "") + " …"
	}
	for _, file := range heard.Files {
		text += fmt.Sprintf(" (attached %s)", message.SafeName(file.Name))
	}
	lines := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) })
	return fmt.Sprintf("%s (%s): %s", cmp.Or(name, message.SafeName(reading.Speaker), heard.User), role, strings.Join(lines, "\n    "))
}
