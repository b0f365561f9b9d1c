package telegram

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/chat"
)

func rich(blocks string) string { return `"rich_message":{"blocks":[` + blocks + `]}` }

func paragraph(words string) string { return `{"type":"paragraph","text":"` + words + `"}` }

func TestRichBlocksBecomeMarkdown(t *testing.T) {
	for blocks, want := range map[string]string{
		paragraph("Book:") + `,{"type":"list","items":[{"label":"1.","blocks":[` + paragraph("dentist") + `]}]}`: "Book:\n\n1. dentist",
		`{"type":"list","items":[{"label":"•","has_checkbox":true,"is_checked":true,"blocks":[` + paragraph("a") +
			`,{"type":"list","items":[{"label":"•","blocks":[` + paragraph("b") + `]}]}]}]}`: "- [x] a\n  \n  - b",

		`{"type":"heading","size":2,"text":"Plan"},{"type":"divider"},{"type":"anchor","name":"top"}`: "## Plan\n\n---",
		`{"type":"pre","language":"sh","text":"ls\npwd"}`:                                             "```sh\nls\npwd\n```",
		`{"type":"mathematical_expression","expression":"x^2"},{"type":"footer","text":"end"}`:        "$$x^2$$\n\nend",
		`{"type":"blockquote","blocks":[` + paragraph(`a\nb`) + `],"credit":"the manual"}`:            "> a\n> b\n> \n> — the manual",
		`{"type":"pullquote","text":"a"}`:                                                             "> a",
		`{"type":"details","summary":"More","blocks":[` + paragraph("hidden") + `]}`:                  "More\n\nhidden",
		`{"type":"map","location":{"latitude":1.5,"longitude":2},"caption":{"text":"here"}}`:          "(a location) 1.5, 2\n\nhere",
		`{"type":"buttons","buttons":[{"text":"Open","url":"https://a.example"}]}`:                    "(a button) Open (https://a.example)",

		`{"type":"table","caption":"Costs","cells":[[{"text":"a|b"}],[{"text":"1\n2"},{"align":"left"}]]}`:           "Costs\n\n| a\\|b |  |\n| --- | --- |\n| 1<br>2 |  |",
		`{"type":"table","cells":[[{"text":"a","rowspan":2},{"text":"b","colspan":2},{"text":"c"}],[{"text":"d"}]]}`: "| a | b |  | c |\n| --- | --- | --- | --- |\n|  | d |",

		`{"type":"carousel","speed":3,"title":"New","pages":[` + paragraph("one") + `]}`: "New\n\none",
		`{"type":"paragraph","body":"moved"},"bare"`:                                     "moved\n\nbare",
	} {
		assert.Equal(t, want, converted(t, rich(blocks)).Text, blocks)
	}
}

func TestRichTextBecomesMarkdown(t *testing.T) {
	for inline, want := range map[string]string{
		`["a ",{"type":"bold","text":["b ",{"type":"italic","text":"c"}]}]`:           "a **b *c***",
		`[{"type":"strikethrough","text":"a"}," ",{"type":"code","text":"b"}]`:        "~~a~~ `b`",
		`["10",{"type":"superscript","text":"2"}]`:                                    "10<sup>2</sup>",
		`{"type":"url","text":"docs","url":"https://a.example"}`:                      "docs (https://a.example)",
		`{"type":"email_address","text":"a@a.example","email_address":"a@a.example"}`: "a@a.example",
		`{"type":"custom_emoji","custom_emoji_id":"1","alternative_text":"👍"}`:        "👍",
		`{"type":"mathematical_expression","expression":"x"}`:                         "$x$",
		`{"type":"button","button":{"text":"Go","url":"https://a.example"}}`:          "Go (https://a.example)",
		`{"type":"sparkle","text":{"type":"spoiler","text":"new"},"hint":"shiny"}`:    "new shiny",
		`{"type":"bold","text":"@pm_bot hello"}`:                                      "@pm_bot **hello**",
	} {
		assert.Equal(t, want, converted(t, rich(`{"type":"paragraph","text":`+inline+`}`)).Text, inline)
	}
}

func TestMediaInARichMessageAreFiles(t *testing.T) {
	inbound := converted(t, rich(`{"type":"collage","caption":{"text":"Trip"},"blocks":[`+
		`{"type":"photo","photo":[{"file_id":"r","file_unique_id":"u","width":9,"height":9},{"file_id":"s","width":1,"height":1}]}]},`+
		`{"type":"model","mesh":{"file_id":"m","file_unique_id":"n","file_name":"cup.obj"}}`))
	assert.Equal(t, "(attached: photo-u.jpg)\n\nTrip\n\n(attached: cup.obj)", inbound.Text)
	assert.Equal(t, []chat.File{{Ref: "r", ID: "u", Name: "photo-u.jpg", Type: "image/jpeg"}, {Ref: "m", ID: "n", Name: "cup.obj"}}, inbound.Files)
}
