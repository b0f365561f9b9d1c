package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The functions in this file write blocks as Markdown in Slack's escaped form: &, < and > are entities, except in
// references such as <@U1>, which Read writes out.

var (
	// textKeys are the fields that hold something to read, even in a kind of block that is not known.
	textKeys = []string{
		"text", "title", "subtitle", "label", "name", "description", "caption", "body", "content", "details", "summary",
		"value", "alt_text", "fallback", "url", "title_url", "video_url", "image_url", "elements", "fields", "rows", "items",
	}
	styleMarks  = []struct{ style, mark string }{{"code", "`"}, {"strike", "~~"}, {"italic", "_"}, {"bold", "**"}}
	targetSafe  = strings.NewReplacer("|", "%7C", "\n", "%0A", "\r", "%0D")
	cellSafe    = strings.NewReplacer("|", `\|`, "\r\n", "&lt;br&gt;", "\n", "&lt;br&gt;", "\r", "&lt;br&gt;")
	cellPortion = regexp.MustCompile(`<[^<>|\r\n]+\||[^<]+|<`)
)

// blockText returns what a block, or any element of one, says.
func blockText(v value) string {
	switch v.kind {
	case scalar:
		return textEscapes.Replace(v.text)
	case array:
		return joinTexts(v.children, "\n")
	default:
	}
	switch v.str("type") {
	case "divider", "actions":
		return ""
	case "mrkdwn":
		return escapedText(v.get("text"))
	case "plain_text":
		// Slack escapes some of these and not others.
		return textEscapes.Replace(unescape.Replace(escapedText(v.get("text"))))
	case "text":
		return styled(blockText(v.get("text")), v.get("style"))
	case "raw_number":
		return cmp.Or(blockText(v.get("text")), blockText(v.get("value")))
	case "header":
		return prefixLines("## ", blockText(v.get("text")))
	case "context":
		return joinTexts(v.list("elements"), " ")
	case "rich_text_section":
		return joinTexts(v.list("elements"), "")
	case "rich_text_quote":
		return prefixLines("&gt; ", joinTexts(v.list("elements"), ""))
	case "rich_text_preformatted":
		return "```\n" + joinTexts(v.list("elements"), "") + "\n```"
	case "rich_text_list":
		return listText(v)
	case "table":
		if table := tableText(v.list("rows")); table != "" {
			return table
		}
	case "image":
		return imageText(blockText(v.get("title")), blockText(v.get("alt_text")), referenceTo("", v.str("image_url")))
	case "link":
		return styled(linkText(v.str("url"), blockText(v.get("text"))), v.get("style"))
	case "emoji":
		return ":" + textEscapes.Replace(v.str("name")) + ":"
	case "user":
		return referenceTo("@", v.str("user_id"))
	case "usergroup":
		return referenceTo("!subteam^", v.str("usergroup_id"))
	case "channel":
		return referenceTo("#", v.str("channel_id"))
	case "broadcast":
		return referenceTo("!", v.str("range"))
	}
	return salvage(v)
}

// escapedText returns a field that Slack has already escaped.
func escapedText(v value) string {
	if v.kind == scalar {
		return v.text
	}
	return blockText(v)
}

// salvage returns the text in an object without knowing its kind. A string counts if its field has one of the usual
// names, or if it has a space in it, which no setting has. Ids never count.
func salvage(v value) string {
	var texts []string
	for _, child := range v.children {
		switch {
		case child.key == "type", strings.HasSuffix(child.key, "_id"):
			continue
		case child.kind == array:
			texts = append(texts, salvage(child))
		case child.kind == object, slices.Contains(textKeys, child.key), strings.ContainsFunc(child.text, unicode.IsSpace):
			texts = append(texts, blockText(child))
		}
	}
	return joinFilled("\n", texts...)
}

func joinTexts(values []value, separator string) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, blockText(v))
	}
	return joinFilled(separator, texts...)
}

// joinFilled joins those texts that are not empty.
func joinFilled(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

func prefixLines(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

// styled marks text with its styles. Markdown allows no space just inside a mark, so that stays outside.
func styled(text string, style value) string {
	core := strings.TrimSpace(text)
	if core == "" {
		return text
	}
	before, after, _ := strings.Cut(text, core)
	for _, s := range styleMarks {
		if style.is(s.style) {
			core = s.mark + core + s.mark
		}
	}
	return before + core + after
}

// referenceTo returns a reference that its target cannot end early, or "" if there is no target.
func referenceTo(sigil, target string) string {
	if target == "" {
		return ""
	}
	return "<" + sigil + targetSafe.Replace(textEscapes.Replace(target)) + ">"
}

// linkText returns a link with a label that is already escaped.
func linkText(address, label string) string {
	link := referenceTo("", address)
	if link == "" || label == "" || strings.ContainsAny(label, "<>") {
		return joinFilled(" ", label, link)
	}
	return strings.TrimSuffix(link, ">") + "|" + label + ">"
}

func imageText(descriptions ...string) string {
	if text := joinFilled(", ", descriptions...); text != "" {
		return "[image: " + text + "]"
	}
	return ""
}

func listText(list value) string {
	const maxIndent = 8
	indent, _ := strconv.Atoi(list.str("indent"))
	offset, _ := strconv.Atoi(list.str("offset"))
	margin := strings.Repeat("    ", min(max(indent, 0), maxIndent))
	ordered := list.str("style") == "ordered"
	var lines []string
	for i, item := range list.list("elements") {
		marker := "- "
		if ordered {
			marker = strconv.Itoa(offset+i+1) + ". "
		}
		lines = append(lines, margin+marker+blockText(item))
	}
	return strings.Join(lines, "\n")
}

// tableText takes the first row for the header, which it widens to the longest row, as Markdown drops the cells
// beyond a header's.
func tableText(rows []value) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.items()))
	}
	if width == 0 {
		return ""
	}
	var lines []string
	for _, row := range rows {
		line := []string{"|"}
		for _, cell := range row.items() {
			line = append(line, cellText(cell), "|")
		}
		lines = append(lines, strings.Join(line, " "))
	}
	lines[0] += strings.Repeat("  |", width-len(rows[0].items())) + "\n|" + strings.Repeat(" --- |", width)
	return strings.Join(lines, "\n")
}

// cellText keeps a cell on one line and in one column. The bar in a reference stays, since Read takes it away.
func cellText(cell value) string {
	return cellPortion.ReplaceAllStringFunc(strings.TrimSpace(blockText(cell)), func(portion string) string {
		if portion[0] == '<' {
			return portion
		}
		return cellSafe.Replace(portion)
	})
}
