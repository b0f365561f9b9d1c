package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pantheon/internal/chat"
)

// noPreview is the fallback that Slack gives to an attachment that has only blocks.
const noPreview = "[no preview available]"

var unsafeInKind = regexp.MustCompile(`[^a-zA-Z0-9_.-]+`)

// content gathers what a message holds, from all the fields in which Slack may put it.
type content struct {
	// said holds the words of the message's text, which its blocks and attachments often repeat.
	said       wordSet
	paragraphs []string
	files      []chat.File
	forwarded  []chat.Inbound
	unreadable string
}

// contentOf reads a message, or the attachment that holds a forwarded one.
func contentOf(m value, blocks []value, fromBot bool) *content {
	text := escapedText(m.get("text"))
	c := &content{said: wordsOf(text)}
	c.addBody(text, blocks, fromBot)
	for _, attachment := range m.list("attachments") {
		c.addAttachment(attachment)
	}
	c.addFiles(m.list("files"))
	return c
}

// fill sets an Inbound's content. A message that yields nothing is unreadable, so that it is not lost in silence.
func (c *content) fill(inbound *chat.Inbound, whenEmpty string) {
	inbound.Text = strings.Join(c.paragraphs, "\n\n")
	inbound.Files = c.files
	inbound.Forwarded = c.forwarded
	inbound.Unreadable = c.unreadable
	if !inbound.HasContent() {
		inbound.Unreadable = whenEmpty
	}
}

func (c *content) add(text string) {
	if strings.TrimSpace(text) != "" {
		c.paragraphs = append(c.paragraphs, text)
	}
}

// repeats reports whether the message's text has every word of another text.
func (c *content) repeats(text string) bool {
	return len(c.paragraphs) > 0 && c.said.covers(wordsOf(text))
}

// addBody adds a message's text, and the blocks that say something which the text does not. In a bot's message, and
// beside rich text, the text is only a fallback for the blocks. It is then left out if the blocks have all its words and
// more.
func (c *content) addBody(text string, blocks []value, fromBot bool) {
	hasText := strings.TrimSpace(text) != ""
	isStandIn := fromBot
	var all, fresh []string
	for _, block := range blocks {
		kind := block.str("type")
		shown := c.readBlock(block)
		all = append(all, shown)
		words := shown
		if kind == "rich_text" {
			words = unnumbered(block)
		}
		if shown != "" && (!hasText || kind == "table" || !c.said.covers(wordsOf(words))) {
			fresh = append(fresh, shown)
			isStandIn = isStandIn || kind == "rich_text"
		}
	}
	body := append([]string{text}, fresh...)
	if len(fresh) > 0 && isStandIn && wordsOf(strings.Join(all, " ")).covers(c.said) {
		body = all
	}
	for _, paragraph := range body {
		c.add(paragraph)
	}
}

// unnumbered returns a rich_text block without the numbers of its lists, for which a message's text may have letters.
func unnumbered(block value) string {
	var lines []value
	for _, element := range block.list("elements") {
		if element.str("type") == "rich_text_list" {
			lines = append(lines, element.list("elements")...)
		} else {
			lines = append(lines, element)
		}
	}
	return joinTexts(lines, "\n")
}

// readBlock returns a block's text, and notes a block that has none although it is no decoration.
func (c *content) readBlock(block value) string {
	text := strings.TrimRight(blockText(block), "\n")
	kind := block.str("type")
	isDecoration := kind == "divider" || kind == "actions" || block.kind == absent
	isInText := kind == "rich_text" && len(c.said) > 0
	if strings.TrimSpace(text) == "" && !isDecoration && !isInText {
		c.unreadable = cmp.Or(c.unreadable, ofKind("a block", kind))
	}
	return text
}

func (c *content) addAttachment(a value) {
	hasLink := a.str("from_url") != "" || a.str("original_url") != "" || a.str("app_unfurl_url") != ""
	switch {
	case a.is("is_share"), a.is("is_msg_unfurl"), hasLink && a.str("author_id") != "":
		c.addForward(a)
	case hasLink, a.is("is_app_unfurl"):
		// The preview of a web link holds a page's words, and not the sender's.
	case a.kind != object:
		c.add(blockText(a))
	default:
		c.addCard(a)
	}
}

// addCard adds an attachment that an app has made, or that holds a pasted table.
func (c *content) addCard(a value) {
	lines := slices.Concat(
		[]string{escapedText(a.get("pretext")), escapedText(a.get("author_name")), titleOf(a), escapedText(a.get("text"))},
		detailsOf(a),
		[]string{escapedText(a.get("footer"))},
	)
	isBlank := strings.TrimSpace(strings.Join(lines, "")) == "" && len(a.list("files")) == 0
	c.add(joinFilled("\n", slices.DeleteFunc(lines, c.repeats)...))
	for _, block := range a.list("blocks") {
		text := c.readBlock(block)
		isBlank = isBlank && text == ""
		if block.str("type") == "table" || !c.repeats(text) {
			c.add(text)
		}
	}
	c.addFiles(a.list("files"))
	if fallback := escapedText(a.get("fallback")); isBlank && fallback != noPreview && !c.repeats(fallback) {
		c.add(fallback)
	}
}

func titleOf(a value) string { return linkText(a.str("title_link"), escapedText(a.get("title"))) }

// detailsOf returns the lines for an attachment's fields and its picture.
func detailsOf(a value) []string {
	var lines []string
	for _, field := range a.list("fields") {
		lines = append(lines, cmp.Or(joinFilled(": ", escapedText(field.get("title")), escapedText(field.get("value"))), blockText(field)))
	}
	return append(lines, imageText(referenceTo("", a.str("image_url"))))
}

// addForward adds a forwarded message, and after it any that this one forwards in its turn.
func (c *content) addForward(a value) {
	blocks := slices.Clone(a.list("blocks"))
	for _, wrapper := range a.list("message_blocks") {
		if message := wrapper.get("message"); message.kind == object {
			blocks = append(blocks, message.list("blocks")...)
		} else {
			blocks = append(blocks, wrapper)
		}
	}
	inner := contentOf(a, blocks, false)
	lines := append([]string{escapedText(a.get("pretext")), titleOf(a)}, detailsOf(a)...)
	inner.add(joinFilled("\n", slices.DeleteFunc(lines, inner.repeats)...))
	if fallback := escapedText(a.get("fallback")); len(inner.paragraphs)+len(inner.files) == 0 && fallback != noPreview {
		inner.add(fallback)
	}
	forward := chat.Inbound{
		User:     a.str("author_id"),
		UserName: cmp.Or(a.str("author_name"), a.str("author_subname")),
		Link:     cmp.Or(a.str("from_url"), a.str("original_url")),
	}
	inner.fill(&forward, "a message that Slack does not show to the bot")
	forward.Forwarded = nil
	c.forwarded = append(c.forwarded, forward)
	c.forwarded = append(c.forwarded, inner.forwarded...)
}

// addFiles adds files. One that is kept outside Slack cannot be fetched, so it becomes a link.
func (c *content) addFiles(files []value) {
	for _, file := range files {
		if address := file.str("url_private"); file.is("is_external") && address != "" {
			c.add(linkText(address, textEscapes.Replace(file.str("name"))))
		} else if file.kind != absent {
			c.files = append(c.files, fileOf(file))
		}
	}
}

// ofKind returns a phrase such as `a block of the kind "x"`. A stranger's app may have chosen the kind, so it is cut
// down to one short word.
func ofKind(noun, kind string) string {
	const maxKind = 40
	kind = unsafeInKind.ReplaceAllString(kind, "_")
	if kind == "" {
		return noun + " of an unknown kind"
	}
	return fmt.Sprintf("%s of the kind %q", noun, kind[:min(len(kind), maxKind)])
}

// wordSet holds words without their markup, which differs between a text and the blocks that say the same.
type wordSet map[string]struct{}

func wordsOf(escaped string) wordSet {
	words := wordSet{}
	isGap := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.So) }
	for word := range strings.FieldsFuncSeq(unescape.Replace(escaped), isGap) {
		words[word] = struct{}{}
	}
	return words
}

func (s wordSet) covers(other wordSet) bool {
	for word := range other {
		if _, has := s[word]; !has {
			return false
		}
	}
	return true
}
