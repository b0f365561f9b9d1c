package message_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/message"
)

func TestOpenClawsWordsMeanSilenceToo(t *testing.T) {
	for _, word := range []string{"NO_REPLY", "HEARTBEAT_OK", `HEARTBEAT\_OK`, "no_reply"} {
		for _, form := range []string{"%s", "**%s**.\n", "```\n%s\n```", "All quiet. %s", "%s — nothing is due."} {
			assert.True(t, message.Answer(fmt.Sprintf(form, word)).Silent(), form, word)
		}
		for _, form := range []string{"Say %s to be silent", "%s means silence.", "The word is:\n%s", "%s@example.com wrote. Read it"} {
			text := fmt.Sprintf(form, word)
			assert.Equal(t, text, message.Answer(text).Reply)
		}
	}
	for _, text := range []string{"No reply.", "Heartbeat OK", "The backup's heartbeat is late."} {
		assert.Equal(t, text, message.Answer(text).Reply)
	}
}
