package slack

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/testkit/property"
)

// A shape is a piece of JSON with a place for a text: TYPED where Slack gives it as it was typed, and ESCAPED where
// Slack escapes it. BLOCK is the place for a block.
var (
	blockShapes = []string{
		section("ESCAPED"),
		richText(leaf("text", "TYPED")),
		richText(`{"type": "text", "text": "TYPED", "style": {"bold": true, "code": true}}`),
		richText(`{"type": "link", "url": "https://x.test", "text": "TYPED"}`),
		richText(leaf("not_yet_invented", "TYPED")),
		node("rich_text", node("rich_text_list", node("rich_text_section", leaf("text", "TYPED")))),
		node("rich_text", node("rich_text_quote", leaf("text", "TYPED"))),
		node("rich_text", node("rich_text_preformatted", leaf("text", "TYPED"))),
		node("context", leaf("plain_text", "ESCAPED")),
		leaf("markdown", "TYPED"),
		`{"type": "header", "text": ` + leaf("plain_text", "ESCAPED") + `}`,
		`{"type": "image", "alt_text": "TYPED"}`,
		`{"type": "table", "rows": [[], [` + leaf("raw_text", "TYPED") + `]]}`,
		`{"type": "table", "rows": [[` + richText(`{"type": "link", "url": "https://x.test", "text": "TYPED"}`) + `]]}`,
		`{"type": "not_yet_invented", "inner": [{"title": "TYPED"}]}`,
	}
	attachmentShapes = []string{
		`{"color": 7, "blocks": [BLOCK]}`,
		`{"id": "a", "text": "ESCAPED"}`,
		`{"title": "ESCAPED", "title_link": "https://x.test"}`,
		`{"fields": [{"value": "ESCAPED"}]}`,
		`{"fallback": "ESCAPED"}`,
		`{"is_share": true, "text": "ESCAPED"}`,
		`{"is_msg_unfurl": true, "message_blocks": [{"message": {"blocks": [BLOCK]}}]}`,
		`{"is_share": true, "attachments": [{"blocks": [BLOCK]}]}`,
	}
)

func filled(shape, text string) string {
	quoted := func(text string) string { return string(asJSON(text)) }
	return strings.NewReplacer(`"TYPED"`, quoted(text), `"ESCAPED"`, quoted(textEscapes.Replace(text))).Replace(shape)
}

func expectedWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// requireAllWords checks that every word of some texts can be read in a message that holds them.
func requireAllWords(t require.TestingT, read func(chat.Inbound) string, fields string, texts []string) {
	inbound, isMessage := decodePayload(payloadOf(`"type": "message", "user": "U1", "ts": "1.1", ` + fields))
	require.True(t, isMessage)
	shown := read(inbound)
	for _, forward := range inbound.Forwarded {
		shown += "\n" + read(forward)
	}
	for _, word := range expectedWords(strings.Join(texts, " ")) {
		require.Contains(t, shown, word, fields)
	}
}

// textReader reads with a bot that has no address, and so can look nothing up.
func textReader(t *testing.T) func(chat.Inbound) string {
	bot := New(config.Bot{})
	return func(inbound chat.Inbound) string { return bot.Read(t.Context(), chat.Inbound{Text: inbound.Text}).Text }
}

func TestNoWordOfAMessageIsLost(t *testing.T) {
	read := textReader(t)
	pieces := rapid.OneOf(
		rapid.SampledFrom([]string{"disk", "full", "승인", "12. ", " ", "\n", "|", "<", ">", "&", "&lt;", "`", "*", `\`, "<@U2>", "<a|b>"}),
		rapid.StringMatching(`[a-z0-9]{1,6} `),
	)
	property.Check(t, func(t *rapid.T) {
		var texts []string
		fill := func(shapes []string) string {
			text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "text"), "")
			texts = append(texts, text)
			shape := rapid.SampledFrom(shapes).Draw(t, "shape")
			return filled(strings.Replace(shape, "BLOCK", rapid.SampledFrom(blockShapes).Draw(t, "block"), 1), text)
		}
		several := func(shapes []string) string {
			items := make([]string, rapid.IntRange(0, 4).Draw(t, "count"))
			for i := range items {
				items[i] = fill(shapes)
			}
			return strings.Join(items, ",")
		}
		text := fill([]string{`"text": "ESCAPED"`, `"bot_id": "B1", "text": "ESCAPED"`})
		fields := fmt.Sprintf(`%s, "blocks": [%s], "attachments": [%s]`, text, several(blockShapes), several(attachmentShapes))
		requireAllWords(t, read, fields, texts)
	})
}

func FuzzDecode(f *testing.F) {
	for i, shape := range attachmentShapes {
		f.Add(`"attachments": [`+strings.Replace(shape, "BLOCK", blockShapes[i], 1)+`]`, "a|b <@U1>\n1. c", uint8(i), uint8(2*i))
	}
	f.Fuzz(func(t *testing.T, arbitrary, text string, attachment, block uint8) {
		payload := payloadOf(`"type": "message", "user": "U1", "ts": "1.1", ` + arbitrary)
		if inbound, isMessage := decodePayload(payload); isMessage && inbound.Change != chat.Deleted {
			require.True(t, inbound.HasContent())
		}
		if text == noPreview {
			text = "" // as a fallback, those words are Slack's own
		}
		shape := strings.Replace(attachmentShapes[int(attachment)%len(attachmentShapes)], "BLOCK", blockShapes[int(block)%len(blockShapes)], 1)
		requireAllWords(t, textReader(t), `"attachments": [`+filled(shape, text)+`]`, []string{text})
	})
}
