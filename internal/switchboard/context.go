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
	"pantheon/internal/switchboard/signin"
)

// The bounds of a message's context.
const (
	contextLines     = 30
	contextBytes     = 12_000
	contextLineBytes = 3000
)

// unread is what was said in a place between a read cursor and a message.
type unread struct {
	// opening is the post that the thread hangs from, if it is among the unread messages. Anybody may have written it.
	opening *chat.Inbound
	// replies are the other messages, oldest first. They may be anybody's too.
	replies []chat.Inbound
	// unloaded counts the messages that are not among the replies.
	unloaded store.Unloaded
	// isPartial is true if the service's history could not be read.
	isPartial bool
}

// unreadFor returns what was said before the message and after a persona's read cursor.
func (in *ingestion) unreadFor(ctx context.Context, persona string) (unread, error) {
	if !in.Follows {
		return unread{}, nil
	}
	var cursor store.ReadCursor
	var err error
	if in.isRevision() {
		cursor, err = in.sb.Store.ReadCursorBefore(ctx, in.Place, persona, in.Batch) // the stored cursor has passed this message
	} else {
		cursor, err = in.sb.Store.ReadCursor(ctx, in.Place, persona)
	}
	if err != nil {
		return unread{}, err
	}
	said, err := in.unreadSince(ctx, cursor)
	said.replies = slices.DeleteFunc(said.replies, func(m chat.Inbound) bool {
		isOwnAnswer := cursor.Seq != 0 && in.personaOf(m.User) == persona // a first read keeps the persona's own posts, which it may not know
		isQuoted := in.Quoted != nil && m.User == in.Quoted.User && m.Text == in.Quoted.Text && m.Text != ""
		return isOwnAnswer || isQuoted
	})
	return said, err
}

// unreadSince returns what was said after the cursor and before the message. It prefers the service's history, which
// goes back to before any bot joined, and falls back on the messages in the store.
func (in *ingestion) unreadSince(ctx context.Context, cursor store.ReadCursor) (unread, error) {
	history, err := in.bot.History(ctx, in.Place, cursor.At)
	for i, m := range history {
		history[i] = signin.RedactMessage(m) // the service's history still has the sign-in addresses
	}
	said := unread{replies: slices.DeleteFunc(history, func(m chat.Inbound) bool { return !m.At.After(cursor.At) || !m.At.Before(in.At) })}
	if err != nil {
		said.isPartial = !errors.Is(err, errors.ErrUnsupported)
		if said.isPartial {
			in.sb.Log.Warn("cannot read a thread, so its context is only what was heard", "place", in.Place, "error", err)
		}
		said.replies, said.unloaded, err = in.heardSince(ctx, cursor)
	}
	if len(said.replies) > 0 && in.Place.Thread != "" && said.replies[0].ID == in.Place.Thread {
		said.opening = new(said.replies[0])
		said.replies = said.replies[1:]
	}
	return said, err
}

func (in *ingestion) heardSince(ctx context.Context, cursor store.ReadCursor) ([]chat.Inbound, store.Unloaded, error) {
	between := store.Between{Place: in.Place, After: cursor.Seq, Before: in.Seq, Limit: contextLines}
	if in.service.IsUser(in.Place.Channel) {
		between.By = in.By // a person's direct messages have the same address with every bot
	}
	return in.sb.Store.Heard(ctx, between)
}

// formatContext renders the newest replies of owners, guests and personas that fit in the bounds, and counts the rest.
func (in *ingestion) formatContext(ctx context.Context, said unread) string {
	var lines []string
	leftOut := said.unloaded
	size := 0
	for _, inbound := range slices.Backward(said.replies) {
		if in.standingOf(inbound).isOutsider() {
			leftOut.Outsiders++
			continue
		}
		if len(lines) < contextLines && size <= contextBytes {
			line := in.contextLine(ctx, inbound)
			size += len(line)
			if size <= contextBytes {
				lines = append(lines, line)
				continue
			}
		}
		leftOut.Earlier++
	}
	if leftOut.Outsiders > 0 {
		lines = append(lines, fmt.Sprintf("(Messages of other people and of bots that are left out: %d.)", leftOut.Outsiders))
	}
	if leftOut.Earlier > 0 {
		lines = append(lines, fmt.Sprintf("(Earlier messages that are left out: %d.)", leftOut.Earlier))
	}
	if said.isPartial {
		lines = append(lines, "(The thread could not be read, so its first post and other messages may be missing.)")
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

// contextLine renders a message with what it forwards. It names the files, which are not fetched.
func (in *ingestion) contextLine(ctx context.Context, inbound chat.Inbound) string {
	const maxForwarded = 3
	line := in.speech(ctx, inbound, contextLineBytes) + fileNames(inbound.Files)
	for i, forwarded := range inbound.Forwarded {
		if i == maxForwarded {
			return line + indent(fmt.Sprintf("\n(Further forwards that are left out: %d.)", len(inbound.Forwarded)-i))
		}
		line += indent("\nForwarded from " + in.speech(ctx, forwarded, contextLineBytes/maxForwarded) + fileNames(forwarded.Files))
	}
	return line
}

func fileNames(files []chat.File) (text string) {
	for _, file := range files {
		text += fmt.Sprintf(" (attached %s)", cmp.Or(message.SafeName(file.Name), "a file"))
	}
	return text
}
