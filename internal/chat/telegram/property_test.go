package telegram

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pantheon/internal/testkit/property"
)

// The templates hold a place for a word (W), rich text (T) and blocks (B).
var (
	textTemplates = []string{
		`[T," | \n",T]`, `{"type":"bold","text":T}`, `{"type":"italic","text":T}`, `{"type":"code","text":T}`,
		`{"type":"strikethrough","text":T}`, `{"type":"spoiler","text":T}`, `{"type":"url","text":T,"url":W}`,
		`{"type":"mention","text":T}`, `{"type":"custom_emoji","alternative_text":W}`, `{"type":"novel","text":T,"extra":{"deep":[W]}}`,
		`{"type":"mathematical_expression","expression":W}`, `{"type":"button","button":{"text":T,"url":W}}`,
	}
	blockTemplates = []string{
		`{"type":"paragraph","text":T}`, `{"type":"heading","size":99,"text":T}`, `{"type":"pre","text":T,"language":W}`,
		`{"type":"list","items":[{"label":W,"blocks":B},{"text":T},W]}`, `{"type":"blockquote","blocks":B,"credit":T}`,
		`{"type":"table","caption":T,"cells":[[{"text":T,"colspan":3,"rowspan":2}],[{"text":T},{"text":T}],W]}`,
		`{"type":"details","summary":T,"blocks":B}`, `{"type":"slideshow","blocks":B,"caption":{"text":T,"credit":T}}`,
		`{"type":"document","document":{"file_id":"r","file_name":W},"caption":{"text":T}}`, `{"type":"novel","title":T,"pages":B}`,
	}
	messageTemplates = []string{
		`"rich_message":{"blocks":B}`, `"checklist":{"title":W,"tasks":[{"text":W},{"text":W}]}`, `"venue":{"title":W,"address":W}`,
		`"poll":{"question":W,"description":W,"explanation":W,"options":[{"text":W},{"text":W}]}`,
		`"contact":{"first_name":W,"last_name":W,"phone_number":W,"vcard":W}`, `"game":{"title":W,"description":W,"text":W}`,
	}
	entityKinds = strings.Fields("code pre blockquote strikethrough text_link mention text_mention bot_command bold novel")
)

// drawing fills templates, and remembers the words that it has put in.
type drawing struct {
	t     *rapid.T
	words []string
}

func (d *drawing) fill(template string, depth int) string {
	var out strings.Builder
	for _, r := range template {
		switch {
		case r == 'W' || depth == 0 && (r == 'T' || r == 'B'):
			word := fmt.Sprintf("w%dw", len(d.words))
			d.words = append(d.words, word)
			out.WriteString(`"` + word + `"`)
		case r == 'T':
			out.WriteString(d.fill(rapid.SampledFrom(textTemplates).Draw(d.t, "text"), depth-1))
		case r == 'B':
			out.WriteString("[" + d.fill(rapid.SampledFrom(blockTemplates).Draw(d.t, "block"), depth-1) + "]")
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func TestNoWordOfAMessageIsLost(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		d := drawing{t: t}
		fields := d.fill(rapid.SampledFrom(messageTemplates).Draw(t, "kind"), rapid.IntRange(1, 5).Draw(t, "depth"))
		inbound := converted(t, fields)
		for _, word := range d.words {
			require.Contains(t, inbound.Text, word, fields)
		}
		require.Empty(t, inbound.Unreadable)
	})
}

// requireKept checks that got has every character of sent that is not a space, in order. A mark may stand within a word.
func requireKept(t require.TestingT, sent, got string) {
	rest := got
	for _, r := range strings.Join(strings.Fields(sent), "") {
		var found bool
		_, rest, found = strings.Cut(rest, string(r))
		require.True(t, found, "%q has become %q", sent, got)
	}
}

func TestNoEntitiesLoseAnyText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"word", "😀", "가", " ", "\n", "`", "@pm_bot ", "!stop ", "/go"}))
	entities := rapid.SliceOf(rapid.Custom(func(t *rapid.T) string {
		return entity(rapid.SampledFrom(entityKinds).Draw(t, "kind"), rapid.IntRange(-1, 20).Draw(t, "offset"), rapid.IntRange(-1, 20).Draw(t, "length"))
	}))
	property.Check(t, func(t *rapid.T) {
		sent := strings.Join(pieces.Draw(t, "text"), "")
		got := converted(t, typed(sent, strings.Join(entities.Draw(t, "entities"), ","))).Text
		requireKept(t, sent, got)
		require.True(t, utf8.ValidString(got))
	})
}

func FuzzMessage(f *testing.F) {
	for _, template := range messageTemplates {
		f.Add("some words", strings.NewReplacer("W", `"w"`, "T", `"t"`, "B", `[]`).Replace("{"+template+"}"))
	}
	for _, template := range slices.Concat(blockTemplates, textTemplates) {
		f.Add("a | b\n`c`", strings.NewReplacer("W", `"w"`, "T", `"t"`, "B", `[]`).Replace(template))
	}
	f.Add("😀 @pm_bot", entity("pre", 1, 4))
	f.Fuzz(func(t *testing.T, words, value string) {
		// Any bytes as a whole message give content, and anything beside some words leaves those words.
		require.True(t, new(Bot).convert(decode(json.RawMessage(value))).HasContent())
		if !json.Valid([]byte(value)) || len(value) > 5000 {
			value = "null"
		}
		words = strings.ToValidUTF8(words, "")
		quoted, err := json.Marshal(words)
		require.NoError(t, err)
		requireKept(t, words, converted(t, typed(words, value)+`,"reply_to_message":`+value+`,"external_reply":`+value+`,"quote":`+value).Text)
		requireKept(t, words, converted(t, rich(value+`,{"type":"table","cells":[[`+value+`,{"text":[`+value+`,`+string(quoted)+`]}]]}`)).Text)
	})
}
