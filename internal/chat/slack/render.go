package slack

import (
	"regexp"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat/markup"
)

var partLimits = markup.Limits{Units: 3800, Styles: 300, Escaping: escapeGrowth, TableRows: 100, TableColumns: 20}

var (
	textEscapes   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	bareBroadcast = regexp.MustCompile(`(?i)@(here|channel|everyone|group)`)
	// Short codes count only as a word of their own, unlike 10:30:45 or a:b:c.
	shortCodes = regexp.MustCompile(`(?:^|\s)((?::(?:[a-z][a-z0-9_+-]+|[+-]1|x):)+)[.,!?]*(?:\s|$)`)

	columnAligns = [...]slackapi.ColumnAlignment{
		markup.Left:   slackapi.ColumnAlignmentLeft,
		markup.Center: slackapi.ColumnAlignmentCenter,
		markup.Right:  slackapi.ColumnAlignmentRight,
	}
)

// part is one post. Slack parses nothing inside blocks, so they cannot ping.
// text says the same, escaped, for notifications and for when blocks are refused.
type part struct {
	blocks []slackapi.Block
	text   string
}

const ellipsis = "…"

// summary returns the text to send beside the blocks, where only a notification shows it. Slack counts its limit in
// bytes: beyond it chat.update fails, and chat.postMessage may split the message.
func (p part) summary() string {
	const maxBytes = 3000
	if len(p.text) <= maxBytes {
		return p.text
	}
	head := strings.ToValidUTF8(p.text[:maxBytes], "")
	if space := strings.LastIndexAny(head, " \n"); space > 0 {
		head = head[:space]
	} else if entity := strings.LastIndex(head, "&"); entity > strings.LastIndex(head, ";") {
		head = head[:entity]
	}
	return head + ellipsis
}

// render turns markdown into posts: none if it is blank, and none that is blank.
func render(markdown string) []part {
	var parts []part
	for _, p := range markup.Split(markup.Parse(markdown), partLimits) {
		text := bareBroadcast.ReplaceAllString(textEscapes.Replace(p.Plain()), "@\u200b$1")
		parts = append(parts, part{blocks: partBlocks(p), text: text})
	}
	return parts
}

func escapeGrowth(r rune) int {
	switch r {
	case '&':
		return len("amp;")
	case '<', '>':
		return len("lt;")
	case '@':
		return 1
	}
	return 0
}

// partBlocks returns at most a rich_text block and, after it, a table.
func partBlocks(p markup.Part) []slackapi.Block {
	var blocks []slackapi.Block
	var elements []slackapi.RichTextElement
	for len(p) > 0 && p[0].Kind != markup.Table {
		n := 1
		for n < len(p) && sharesElement(p[n-1], p[n]) {
			n++
		}
		elements = append(elements, richElement(p[:n]))
		p = p[n:]
	}
	if len(elements) > 0 {
		blocks = append(blocks, slackapi.NewRichTextBlock("", elements...))
	}
	if len(p) > 0 {
		blocks = append(blocks, tableBlock(p[0]))
	}
	return blocks
}

// listed reports whether a block is shown as an item of a Slack list. An item numbered 0 is not, since Slack's
// lists count from 1.
func listed(b markup.Block) bool { return b.Kind == markup.Item && (!b.Ordered || b.Number > 0) }

func prose(b markup.Block) bool { return b.Kind != markup.Code && b.Kind != markup.Table && !listed(b) }

// sharesElement reports whether two neighbouring blocks go into one rich text element.
func sharesElement(a, b markup.Block) bool {
	sameList := listed(a) && listed(b) && a.Depth == b.Depth && a.Ordered == b.Ordered && (!a.Ordered || b.Number == a.Number+1)
	return a.Quoted == b.Quoted && (sameList || prose(a) && prose(b))
}

func richElement(run markup.Part) slackapi.RichTextElement {
	first := run[0]
	border := 0
	if first.Quoted {
		border = 1
	}
	switch {
	case first.Kind == markup.Code:
		code := []slackapi.RichTextSectionElement{slackapi.NewRichTextSectionTextElement(first.Text.Plain(), nil)}
		return &slackapi.RichTextPreformatted{Type: slackapi.RTEPreformatted, Elements: code, Border: border, Language: first.Language}
	case listed(first):
		list := slackapi.NewRichTextList(slackapi.RTEListBullet, first.Depth)
		list.Border = border
		if first.Ordered {
			list.Style = slackapi.RTEListOrdered
			list.Offset = first.Number - 1
		}
		for _, item := range run {
			list.Elements = append(list.Elements, richSection(item.Text))
		}
		return list
	}
	var text markup.Text
	for i, b := range run {
		if lead := run.Gap(i) + b.Marker(); lead != "" {
			text = append(text, markup.Span{Text: lead})
		}
		text = append(text, b.Text...)
	}
	if first.Quoted {
		return &slackapi.RichTextQuote{Type: slackapi.RTEQuote, Elements: richSection(text).Elements}
	}
	return richSection(text)
}

func tableBlock(b markup.Block) *slackapi.TableBlock {
	table := slackapi.NewTableBlock("")
	for _, align := range b.Columns {
		table.ColumnSettings = append(table.ColumnSettings, slackapi.ColumnSetting{Align: columnAligns[align], IsWrapped: true})
	}
	for i, row := range b.Rows {
		cells := make([]slackapi.TableCell, len(b.Columns))
		for j := range cells {
			var text markup.Text
			if j < len(row) {
				text = slices.Clone(row[j])
			}
			if i == 0 { // the header
				for k := range text {
					text[k].Bold = true
				}
			}
			cells[j] = slackapi.NewTableRichTextCell(richSection(text))
		}
		table.AddRow(cells...)
	}
	return table
}

func richSection(text markup.Text) *slackapi.RichTextSection {
	if len(text) == 0 { // Slack refuses both an empty section and an empty text
		text = markup.Text{{Text: " "}}
	}
	section := slackapi.NewRichTextSection()
	for _, s := range text {
		section.Elements = append(section.Elements, spanElements(s)...)
	}
	return section
}

func spanElements(s markup.Span) []slackapi.RichTextSectionElement {
	var style *slackapi.RichTextSectionTextStyle
	if s.Bold || s.Italic || s.Strike || s.Code {
		style = &slackapi.RichTextSectionTextStyle{Bold: s.Bold, Italic: s.Italic, Strike: s.Strike, Code: s.Code}
	}
	if s.Link != "" {
		return []slackapi.RichTextSectionElement{slackapi.NewRichTextSectionLinkElement(s.Link, s.Text, style)}
	}
	var elements []slackapi.RichTextSectionElement
	rest := s.Text
	for !s.Code {
		at := shortCodes.FindStringSubmatchIndex(rest)
		if at == nil {
			break
		}
		if at[2] > 0 {
			elements = append(elements, slackapi.NewRichTextSectionTextElement(rest[:at[2]], style))
		}
		for name := range strings.SplitSeq(rest[at[2]+1:at[3]-1], "::") {
			elements = append(elements, slackapi.NewRichTextSectionEmojiElement(name, 0, nil))
		}
		rest = rest[at[3]:]
	}
	if rest != "" {
		elements = append(elements, slackapi.NewRichTextSectionTextElement(rest, style))
	}
	return elements
}
