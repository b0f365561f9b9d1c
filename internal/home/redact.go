package home

import (
	"slices"
	"strconv"
	"strings"
)

const (
	shortestSecret = 4 // a shorter one would be found in any text
	shortestPiece  = 8
)

// Redact replaces each secret in a text with its name. It does the same for each piece of a secret that a screen has wrapped or cut.
func (s Spec) Redact(text string) string {
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains(s.Secrets, name) {
			continue
		}
		quoted := strconv.Quote(value) // as it stands in JSON
		for secret := range strings.SplitSeq(value+"\n"+quoted[1:len(quoted)-1], "\n") {
			if len(secret) >= shortestSecret {
				text = mask(text, secret, "["+name+"]")
			}
		}
	}
	return text
}

// mask replaces each piece of secret in text with mark. A piece is the whole secret, or at least shortestPiece bytes of it.
func mask(text, secret, mark string) string {
	var masked strings.Builder
	least := min(len(secret), shortestPiece)
	for text != "" {
		length := 0
		for next := least; next <= len(text) && strings.Contains(secret, text[:next]); next++ {
			length = next
		}
		if length > 0 {
			masked.WriteString(mark)
			text = text[length:]
		} else {
			masked.WriteByte(text[0])
			text = text[1:]
		}
	}
	return strings.ToValidUTF8(masked.String(), "")
}
