package message_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/message"
)

func TestSilenceIsKnownHoweverItIsFormatted(t *testing.T) {
	for _, text := range []string{
		"NO_RESPONSE", " **NO_RESPONSE**.\n", "`no_response`", "```text\nNO_RESPONSE\n```", "> “NO\\_RESPONSE”", "[NO RESPONSE]",
		"<reply>NO_RESPONSE</reply>", "NO_RESPONSE (not for me)", "Nothing for me here.\n\nNO_RESPONSE", "NO_RESPONSE\n\n_Small talk._", "🤐 NO_RESPONSE",
		"NO_RESPONSE — nothing to add.", "**NO_RESPONSE.** This is for cto.", "Nothing to add. NO_RESPONSE", "Response: NO_RESPONSE", "Not mine.\n```\nNO_RESPONSE\n```",
	} {
		assert.True(t, message.Answer(text).Silent(), text)
	}
	for _, text := range []string{
		"...", "No response.", "Say NO_RESPONSE to be silent", "NO_RESPONSE means silence.", "The word is:\nNO_RESPONSE",
		"Status of db1\n**NO RESPONSE**", "`NO_RESPONSE` is the word.", "I stay silent with NO_RESPONSE.", "Reply with:\n```\nNO_RESPONSE\n```", "# NO_RESPONSE\nIt means silence.", "Words\n- OK\n- NO_RESPONSE", "NO_RESPONSE는 침묵입니다",
	} {
		assert.Equal(t, text, message.Answer(text).Reply)
	}
	report := strings.Repeat("A long report. ", 20) + "Done."
	assert.Equal(t, report, message.Answer(report+"\nNO_RESPONSE").Reply)
}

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
