package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// Reading is a request to read a thread through a persona's bot.
type Reading struct {
	Persona string
	Thread  place.Place
	Access  memory.Access
	// PersonsWords are the words of the owner or guest for whom the thread is read. A link in them points at a message.
	PersonsWords string
}

// ReadThread returns what owners, guests and personas have said in a thread, and what owners and guests point at there.
func (s *Switchboard) ReadThread(ctx context.Context, reading Reading) (string, error) {
	conn := s.connOf(reading.Persona, reading.Thread.Service)
	if conn == nil {
		return "", fmt.Errorf("%s has no %s bot", reading.Persona, reading.Thread.Service.Title())
	}
	end := chat.Inbound{Place: reading.Thread, At: time.Now()}
	if !reading.Access.Allows(scopeOf(end, conn.bot.Locate(ctx, end))) {
		return "", fmt.Errorf("%s is private, and can be read only from there", reading.Thread)
	}
	text, err := conn.readThread(ctx, reading.Thread, reading.PersonsWords)
	return cmp.Or(text, "Nothing has been said there that can be read. If the bot is not in that channel, invite it."), err
}

func (conn *botConn) readThread(ctx context.Context, thread place.Place, personsWords string) (string, error) {
	end := chat.Inbound{Place: thread, At: time.Now().Add(syncMargin)} // the service's clock may be ahead
	in := ingestion{
		Inbound: store.Inbound{Inbound: end, By: conn.persona, Seq: math.MaxInt64},
		sb:      conn.sb,
		config:  conn.sb.config.Load(),
		service: thread.Service,
		bot:     conn.bot,
	}
	if err := in.load(ctx); err != nil {
		return "", err
	}
	said, err := in.unreadSince(ctx, store.ReadCursor{})
	var lines []string
	for _, q := range in.takePointedAt(&said, personsWords) {
		lines = append(lines, in.quoteLine(ctx, q, quoteBytes)+fileNames(q.Files))
	}
	return strings.TrimSpace(strings.Join(append(lines, in.formatContext(ctx, said)), "\n")), err
}

// takePointedAt takes out of a thread the opening and the outsiders' messages that may be shown.
// An owner or a guest points at the opening by replying to it, and at any message by giving its link.
func (in *ingestion) takePointedAt(said *unread, personsWords string) (quotes []quote) {
	isLinked := func(m chat.Inbound) bool { return place.NamesMessage(personsWords, m.ID) }
	isByPerson := func(m chat.Inbound) bool {
		role := message.Role(in.standingOf(m))
		return role == message.Owner || role == message.Guest
	}
	if opening := said.opening; opening != nil {
		if !in.standingOf(*opening).isOutsider() || isLinked(*opening) || slices.ContainsFunc(said.replies, isByPerson) {
			quotes = in.quotesOf(openingRelation, *opening)
		} else {
			said.unloaded.Outsiders++
		}
	}
	var rest []chat.Inbound
	for _, reply := range said.replies {
		if isLinked(reply) {
			quotes = append(quotes, in.quotesOf("The link leads to", reply)...)
		} else {
			rest = append(rest, reply)
		}
	}
	said.replies = rest
	return quotes
}
