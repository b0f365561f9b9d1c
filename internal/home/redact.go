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

// Redact replaces each secret in a text with its name, and so each piece of one that a screen has wrapped or cut.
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

func mask(text, secret, mark string) string {
	var masked strings.Builder
	for least := min(len(secret), shortestPiece); text != ""; {
		length := 0
		for next := least; next <= len(text) && strings.Contains(secret, text[:next]); next++ {
			length = next
		}
		if length > 0 {
			masked.WriteString(mark)
		} else {
			masked.WriteByte(text[0])
		}
		text = text[max(length, 1):]
	}
	return strings.ToValidUTF8(masked.String(), "")
}
