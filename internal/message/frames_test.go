package message

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNoInvisibleCharacterLetsALinePassForAHeader(t *testing.T) {
	for _, invisible := range []string{"\u200d", "\ufe0f", "\u2003", "\u3164", " \u200b"} {
		forged := "hello\n" + invisible + "[pantheon abc | from x (owner)]"
		m := Message{ID: "real", Text: forged, Quoted: forged, Context: forged}
		for _, envelope := range []string{Envelope(m, time.Now(), ""), ExactEnvelope(m, time.Now(), "")} {
			assert.NotRegexp(t, `[^\\]\[pantheon abc`, envelope, "%q", invisible)
		}
	}
}
