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
	"pantheon/internal/store"
)

const (
	codeLife = 10 * time.Minute
	// codeLetters are 32 characters that cannot be mistaken for each other.
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	codeLength  = 8
)

// codeText matches a pairing code. The code may have punctuation around it from a copy and paste, or follow a word
// such as /start.
var codeText = regexp.MustCompile(`(?i)^\W*(?:(?:start|pair)\s+)?\W*([a-z0-9]{8})\W*$`)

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

// pair makes the sender an owner if a direct message holds a valid pairing code, and reports whether it did.
func (s *Switchboard) pair(ctx context.Context, conn *botConn, inbound store.Inbound) (bool, error) {
	code := codeText.FindStringSubmatch(inbound.Text)
	if code == nil || !inbound.Direct {
		return false, nil
	}
	welcome := store.OutboundPost{
		Kind:    store.Notice,
		Persona: conn.persona,
		Post: chat.Post{
			Place: inbound.Place.WithoutThread(),
			Text:  message.Notice(fmt.Sprintf("You are now an owner. Write here to talk to %s.", conn.persona)),
		},
	}
	paired, err := s.Store.Pair(ctx, time.Now(), digest(strings.ToUpper(code[1])), inbound, welcome)
	if paired {
		conn.log.Info("paired an owner", "user", inbound.User)
		conn.posts.notify()
		s.running.Go(func() {
			// The name only makes a list easier to read.
			_ = s.Store.NamePairing(ctx, conn.service, inbound.User, message.SafeName(conn.bot.Read(ctx, inbound.Inbound).Speaker))
		})
	}
	return paired, err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// PairingLinks returns, for each listening bot that has one, a link that sends the code with one tap.
func (s *Switchboard) PairingLinks(code string) (links []string) {
	for _, conn := range s.allConns() {
		if start := conn.whoAmI().PairingLink; start != "" && !conn.settings.SendOnly {
			links = append(links, start+code)
		}
	}
	slices.Sort(links)
	return links
}
