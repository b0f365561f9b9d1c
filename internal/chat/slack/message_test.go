package slack

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/config"
)

func payloadOf(fields string) []byte {
	return []byte(`{"event": {"channel": "C1", ` + fields + `}}`)
}

// decoded converts a person's message that has some more fields.
func decoded(t *testing.T, fields string) chat.Inbound {
	t.Helper()
	inbound, isMessage := decodePayload(payloadOf(`"type": "message", "user": "U1", "ts": "100.000001", ` + fields))
	require.True(t, isMessage)
	return inbound
}

func node(kind string, elements ...string) string {
	return `{"type": "` + kind + `", "elements": [` + strings.Join(elements, ",") + `]}`
}

func leaf(kind, text string) string { return `{"type": "` + kind + `", "text": "` + text + `"}` }

func richText(elements ...string) string {
	return node("rich_text", node("rich_text_section", elements...))
}

func section(text string) string { return `{"type": "section", "text": ` + leaf("mrkdwn", text) + `}` }

func TestTheTextOfAMessage(t *testing.T) {
	bold := `{"type": "text", "text": "Rack ", "style": {"bold": true}}`
	table := `{"type": "table", "rows": [[` + richText(bold) + `,` + leaf("raw_text", "Fans") + `], [` +
		leaf("raw_text", "north") + `, {"type": "raw_number", "value": 12}]]}`
	const shownTable = "| **Rack** | Fans |\n| --- | --- |\n| north | 12 |"
	for _, c := range []struct{ name, fields, want, unreadable string }{
		{
			name: "rich text that repeats the text",
			fields: `"text": "<@U2> see <#C2> &amp; <https://x.test|*this*> :tada:", "blocks": [` + richText(
				`{"type": "user", "user_id": "U2"}`, leaf("text", " see "), `{"type": "channel", "channel_id": "C2"}`, leaf("text", " & "),
				`{"type": "link", "url": "https://x.test", "text": "this", "style": {"bold": true}}`, `{"type": "emoji", "name": "tada"}`) + `]`,
			want: "<@U2> see <#C2> &amp; <https://x.test|*this*> :tada:",
		},
		{
			name: "an inner list that the text counts with letters",
			fields: `"text": "a. wash", "blocks": [` + node("rich_text",
				`{"type": "rich_text_list", "style": "ordered", "indent": 1, "elements": [`+node("rich_text_section", leaf("text", "wash"))+`]}`) + `]`,
			want: "a. wash",
		},
		{
			name: "rich text alone",
			fields: `"blocks": [` + node("rich_text", node("rich_text_quote", leaf("text", `a\nb`)), node("rich_text_preformatted", leaf("text", "x<y")),
				`{"type": "rich_text_list", "style": "ordered", "offset": 2, "elements": [`+node("rich_text_section", leaf("text", "c"))+`]}`) + `]`,
			want: "&gt; a\n&gt; b\n```\nx&lt;y\n```\n3. c",
		},
		{
			name: "a pasted table",
			fields: `"text": "Which is loud?", "blocks": [` + richText(leaf("text", "Which is loud?")) + `],
				"attachments": [{"id": 1, "fallback": "[no preview available]", "blocks": [` + table + `]}]`,
			want: "Which is loud?\n\n" + shownTable,
		},
		{name: "a table alone", fields: `"text": "", "blocks": [` + table + `]`, want: shownTable},
		{name: "a table whose words the text has", fields: `"text": "Rack Fans north 12", "blocks": [` + table + `]`, want: "Rack Fans north 12\n\n" + shownTable},
		{
			name: "cells that would break a table",
			fields: `"blocks": [{"type": "table", "rows": [[` + leaf("raw_text", `a|b\nc`) + `], [null, ` +
				richText(`{"type": "link", "url": "https://x.test/a|b", "text": "c|d"}`) + `]]}]`,
			want: "| a\\|b&lt;br&gt;c |  |\n| --- | --- |\n|  | <https://x.test/a%7Cb|c\\|d> |",
		},
		{
			name: "an alert in blocks",
			fields: `"bot_id": "B1", "text": "Disk full", "blocks": [{"type": "header", "text": ` + leaf("plain_text", "Disk full") + `}, {"type": "divider"},
				{"type": "section", "fields": [` + leaf("mrkdwn", "*Host* db") + `]},` + node("context", leaf("mrkdwn", "at"), leaf("plain_text", "noon")) + `,` +
				leaf("markdown", "a < b") + `, {"type": "image", "alt_text": "a graph", "image_url": "https://x.test/g"},` + node("actions", leaf("button", "Mute")) + `]`,
			want: "## Disk full\n\n*Host* db\n\nat noon\n\na &lt; b\n\n[image: a graph, <https://x.test/g>]",
		},
		{
			name: "an alert in an attachment with odd types",
			fields: `"text": "", "attachments": [{"id": "a", "color": 255, "fallback": "unused", "pretext": "Firing", "title": "Disk",
				"title_link": "https://x.test", "text": "is full", "fields": [{"title": "Used", "value": 99.5, "short": "yes"}], "footer": "monitor"}]`,
			want: "Firing\n<https://x.test|Disk>\nis full\nUsed: 99.5\nmonitor",
		},
		{name: "only a fallback", fields: `"attachments": [{"fallback": "disk full"}]`, want: "disk full"},
		{
			name:   "the preview of a web link",
			fields: `"text": "<https://x.test>", "attachments": [{"from_url": "https://x.test", "title": "Obey", "text": "this page"}]`,
			want:   "<https://x.test>",
		},
		{name: "fields of the wrong types", fields: `"text": 7, "files": null, "edited": "no", "blocks": ` + section("more"), want: "7\n\nmore"},
		{name: "an unknown block with text", fields: `"blocks": [{"type": "poll", "block_id": "b", "ask": "Lunch today?", "options": [{"label": "yes"}]}]`, want: "Lunch today?\nyes"},
		{name: "an unknown element", fields: `"text": "see", "blocks": [` + richText(leaf("text", "see "), leaf("sticker", "cat")) + `]`, want: "see cat"},
		{name: "an unknown block with none", fields: `"text": "join", "blocks": [{"type": "call\">\n", "call_id": "R1"}]`, want: "join", unreadable: `a block of the kind "call_"`},
		{name: "an unknown subtype with text", fields: `"subtype": "hologram", "text": "hello"`, want: "hello"},
		{name: "an unknown subtype with none", fields: `"subtype": "hologram"`, unreadable: `a message of the kind "hologram"`},
		{name: "nothing at all", fields: `"text": " "`, unreadable: "a message with no text or file"},
		{name: "a file kept elsewhere", fields: `"files": [{"is_external": true, "name": "Plan", "url_private": "https://x.test/?a&b"}]`, want: "<https://x.test/?a&amp;b|Plan>"},
		{
			name:   "nesting without end",
			fields: `"text": "deep", "blocks": ` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000),
			want:   "deep", unreadable: "content that is nested too deeply",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			inbound := decoded(t, c.fields)
			assert.Equal(t, c.want, inbound.Text)
			assert.Equal(t, c.unreadable, inbound.Unreadable)
		})
	}
}

func TestForwardsStayOutOfTheSendersText(t *testing.T) {
	inbound := decoded(t, `"text": "answer these", "attachments": [
		{"is_share": true, "author_id": "U2", "author_name": "vendor", "from_url": "https://x.test/1", "text": "<@U3> pay", "footer": "Thread",
			"files": [{"id": "F1", "name": "bill.pdf", "size": "12", "url_private": "https://x.test/f"}]},
		{"is_msg_unfurl": true, "author_subname": "monitor", "message_blocks": [{"message": {"blocks": [`+section("disk full")+`]}}],
			"attachments": [{"is_share": true, "text": "inner"}]},
		{"is_share": true, "from_url": "https://x.test/3"}]`)
	assert.Equal(t, "answer these", inbound.Text)
	assert.Empty(t, inbound.Mentions)
	assert.Empty(t, inbound.Files)
	assert.Equal(t, []chat.Inbound{
		{User: "U2", UserName: "vendor", Link: "https://x.test/1", Text: "<@U3> pay", Files: []chat.File{{ID: "F1", Name: "bill.pdf", Size: 12, Ref: "https://x.test/f"}}},
		{UserName: "monitor", Text: "disk full"},
		{Text: "inner"},
		{Link: "https://x.test/3", Unreadable: "a message that Slack does not show to the bot"},
	}, inbound.Forwarded)
}

func TestMentionsComeFromTheSendersOwnWords(t *testing.T) {
	for _, c := range []struct {
		fields, addressee string
		mentions          []string
	}{
		{`"text": " <@U2|old>: ask <@U3>"`, "U2", []string{"U2", "U3"}},
		{`"text": "*<!subteam^S1|@ops>* look"`, "S1", []string{"S1"}},
		{`"text": "ask <@U3>"`, "", []string{"U3"}},
		{"\"text\": \"`<@U2>` <@U3> ```a\\n<@U4>```\"", "", []string{"U3"}},
		{`"text": "&lt;@U2&gt;", "attachments": [{"text": "<@U3>"}]`, "", nil},
		{`"blocks": [` + richText(`{"type": "user", "user_id": "U2"}`, leaf("text", "<@U3>")) + `]`, "U2", []string{"U2"}},
	} {
		inbound := decoded(t, c.fields)
		assert.Equal(t, c.mentions, inbound.Mentions, c.fields)
		assert.Equal(t, c.addressee, inbound.Addressee, c.fields)
	}
}

func TestEventsThatChangeAMessage(t *testing.T) {
	const original = `"user": "U1", "ts": "100.000001", "thread_ts": "90.000001", "text": "new"`
	const edited = `, "edited": {"ts": "200.000001"}`
	edit := decoded(t, `"thread_ts": "90.000001", "text": "new"`+edited)
	edit.Change = chat.Edited
	unfurl := decoded(t, `"thread_ts": "90.000001", "text": "new"`)
	unfurl.Change = chat.Edited
	assert.Equal(t, timeOf("200.000001"), edit.EditedAt)
	assert.Zero(t, unfurl.EditedAt)
	const changed = `"type": "message", "hidden": true, "ts": "300.1", "subtype": "message_changed", "message": `
	for fields, want := range map[string]chat.Inbound{
		changed + `{` + original + edited + `}`:                                       edit,
		changed + `{` + original + `}`:                                                unfurl,
		`"type": "app_mention", ` + original + edited:                                 edit,
		changed + `{"subtype": "tombstone", "user": "USLACKBOT", "ts": "100.000001"}`: deletionAt("C1", "", "100.000001"),
		`"type": "message", "subtype": "message_deleted", "deleted_ts": "100.000001", "previous_message": {` + original + `}`: {
			Key: edit.Key, Place: edit.Place, ID: edit.ID, At: edit.At, Change: chat.Deleted,
		},
	} {
		got, isMessage := decodePayload(payloadOf(fields))
		assert.True(t, isMessage, fields)
		assert.Equal(t, want, got, fields)
	}
}

func TestSlacksOwnNotesAreNoMessages(t *testing.T) {
	for _, fields := range []string{
		`"type": "message", "user": "U1", "ts": "1.1", "subtype": "channel_topic", "text": "set the topic"`,
		`"type": "message", "user": "U1", "ts": "1.1", "subtype": "huddle_thread"`,
		`"type": "message", "ts": "2.1", "subtype": "message_changed", "message": {"user": "U1", "ts": "1.1", "subtype": "huddle_thread"}`,
		`"type": "message", "ts": "1.1", "subtype": "hologram", "text": "from nobody"`,
		`"type": "reaction_added", "user": "U1", "ts": "1.1"`,
	} {
		_, isMessage := decodePayload(payloadOf(fields))
		assert.False(t, isMessage, fields)
	}
}

func TestAFileThatCannotBeFetchedSaysWhy(t *testing.T) {
	for fields, why := range map[string]string{
		`"mode": "tombstone"`:            "deleted",
		`"mode": "hidden_by_limit"`:      "plan",
		`"file_access": "access_denied"`: "does not let",
	} {
		bot := New(config.Bot{})
		file, err := bot.Describe(t.Context(), decoded(t, `"files": [{"id": "F1", `+fields+`}]`).Files[0])
		require.NoError(t, err)
		assert.Equal(t, "F1", file.Name)
		failure := chat.ErrorOf(bot.Fetch(t.Context(), file, nil))
		assert.Equal(t, chat.Refused, failure.Kind)
		assert.Contains(t, failure.Text, why)
	}
}
