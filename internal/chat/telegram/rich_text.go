package telegram

import (
	"cmp"
	"strings"
)

// maxDepth is how deep formatting is followed. Below it only the words are kept, which keeps the cost linear.
const maxDepth = 32

var richStyles = map[string]style{
	"bold": bold, "italic": italic, "strikethrough": struck, "subscript": subscript, "superscript": superscript, "code": code,
}

// richTextReader flattens rich text, which nests, into text with spans.
type richTextReader struct {
	out    strings.Builder
	styled styledText
}

// richText reads a string, a list of rich texts, or an object that formats one.
func richText(n node) styledText {
	var r richTextReader
	r.read(n, 0)
	r.styled.text = r.out.String()
	return r.styled
}

func (r *richTextReader) read(n node, depth int) {
	switch {
	case depth > maxDepth:
		r.out.WriteString(n.words())
	case n.shape == object:
		r.readObject(n, depth+1)
	case n.shape == array:
		for _, child := range n.children {
			r.read(child, depth+1)
		}
	default:
		r.out.WriteString(n.value)
	}
}

func (r *richTextReader) readObject(n node, depth int) {
	start := r.out.Len()
	kind := n.kind()
	if style, marked := richStyles[kind]; marked {
		r.read(n.field("text"), depth)
		r.styled.spans = append(r.styled.spans, span{style: style, start: start, end: r.out.Len()})
		return
	}
	switch kind {
	case "underline", "spoiler", "marked", "date_time", "hashtag", "cashtag", "anchor_link", "reference", "reference_link":
		r.read(n.field("text"), depth)
	case "url", "email_address", "phone_number", "bank_card_number":
		r.readLink(n.field("text"), n.field(kind).value, depth)
	case "ton_address":
		r.readLink(n.field("text"), n.field("address").value, depth)
	case "button":
		r.readLink(n.field("button").field("text"), n.field("button").field("url").value, depth)
	case "mention", "bot_command":
		r.read(n.field("text"), depth)
		username := strings.TrimPrefix(n.field("username").value, "@")
		r.styled.mention(cmp.Or(strings.ToLower(username), handleIn(r.out.String()[start:])), start)
	case "text_mention":
		r.read(n.field("text"), depth)
		r.styled.mention(n.field("user").field("id").value, start)
	case "custom_emoji":
		r.out.WriteString(n.field("alternative_text").value)
	case "mathematical_expression":
		r.out.WriteString("$" + n.field("expression").value + "$")
	case "anchor":
	default:
		r.salvage(n, depth)
	}
}

// readLink reads a label, and adds the address unless the label shows it.
func (r *richTextReader) readLink(label node, address string, depth int) {
	start := r.out.Len()
	r.read(label, depth)
	if address != "" && address != r.out.String()[start:] {
		r.styled.spans = append(r.styled.spans, span{link, start, r.out.Len(), address})
	}
}

// salvage reads whatever may be words in an object of an unknown kind.
func (r *richTextReader) salvage(n node, depth int) {
	start := r.out.Len()
	for _, child := range n.children {
		if child.isWordless() || child.shape == literal || child.shape == absent {
			continue
		}
		if r.out.Len() > start {
			r.out.WriteString(" ")
		}
		r.read(child, depth)
	}
}
