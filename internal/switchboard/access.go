package switchboard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

const (
	codeLife = 10 * time.Minute
	// codeLetters are 32 that cannot be taken for each other.
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	codeLength  = 8
)

// A code may come in marks that a copy brought along, or after a word such as /start.
var codeText = regexp.MustCompile(`(?i)^\W*(?:(?:start|pair)\s+)?\W*([a-z0-9]{8})\W*$`)

// people are those who may speak on a service.
type people struct{ owners, guests []string }

func (s *Switchboard) people(ctx context.Context, service place.Service) (people, error) {
	settings := s.config.Load().Chats[service]
	known := people{owners: slices.Clone(settings.Owners), guests: settings.Guests}
	paired, err := s.Store.Pairings(ctx)
	for _, pairing := range paired {
		if pairing.Service == service {
			known.owners = append(known.owners, pairing.User)
		}
	}
	return known, err
}

// role is empty for a stranger. Without an owner there are no guests either.
func (p people) role(user string) message.Role {
	switch {
	case slices.Contains(p.owners, user):
		return message.Owner
	case slices.Contains(p.guests, user) && len(p.owners) > 0:
		return message.Guest
	}
	return ""
}

// receive is the one way in. It calls no service, as an acknowledgement is waiting for it.
func (s *Switchboard) receive(ctx context.Context, l *botConn, said chat.Inbound) error {
	if said.FromBot || said.User == "" {
		return nil
	}
	heard := store.Inbound{Inbound: said, By: l.persona}
	if paired, err := s.pair(ctx, l, heard); paired || err != nil {
		return err
	}
	known, err := s.people(ctx, l.service)
	if err != nil {
		return err
	}
	if known.role(said.User) == "" {
		added, err := s.Store.Ignore(ctx, time.Now(), heard)
		if added && said.Direct {
			l.log.Info("ignored a direct message from someone who is neither an owner nor a guest", "user", said.User)
		}
		return err
	}
	if heard.Quoted != nil && !heard.Quoted.FromBot && known.role(heard.Quoted.User) == "" {
		heard.Quoted = nil
	}
	added, err := s.Store.Receive(ctx, time.Now(), heard)
	if added {
		s.wake.notify()
	}
	return err
}

// NewCode returns a code that makes an owner of whoever first sends it by direct message, and when it expires.
func (s *Switchboard) NewCode(ctx context.Context) (string, time.Time, error) {
	code := make([]byte, codeLength)
	_, _ = rand.Read(code) // never fails
	for i, random := range code {
		code[i] = codeLetters[int(random)%len(codeLetters)]
	}
	expires := time.Now().Add(codeLife).Truncate(time.Second)
	return string(code), expires, s.Store.AddCode(ctx, digest(string(code)), expires)
}

func (s *Switchboard) pair(ctx context.Context, l *botConn, heard store.Inbound) (bool, error) {
	code := codeText.FindStringSubmatch(heard.Text)
	if code == nil || !heard.Direct {
		return false, nil
	}
	welcome := store.OutboundPost{Kind: store.Notice, Persona: l.persona, Post: chat.Post{
		Place: heard.Place.WithoutThread(), Text: message.Notice(fmt.Sprintf("You are now an owner. Write here to talk to %s.", l.persona)),
	}}
	paired, err := s.Store.Pair(ctx, time.Now(), digest(strings.ToUpper(code[1])), heard, welcome)
	if paired {
		l.log.Info("paired an owner", "user", heard.User)
		l.posts.notify()
		s.running.Go(func() {
			// The name only makes a list easier to read.
			_ = s.Store.NamePairing(ctx, l.service, heard.User, message.SafeName(l.bot.Read(ctx, heard.Inbound).Speaker))
		})
	}
	return paired, err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
