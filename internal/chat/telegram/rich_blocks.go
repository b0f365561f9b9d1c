package telegram

import (
	"cmp"
	"slices"
	"strings"
)

// readRich adds a rich message.
func (c *content) readRich(rich node) {
	blocks := rich.field("blocks").list()
	if len(blocks) == 0 {
		c.add(c.salvage(rich, 0))
		return
	}
	if first := blocks[0].field("text"); blocks[0].kind() == "paragraph" && first.shape != absent {
		c.addTyped(richText(first))
		blocks = blocks[1:]
	}
	c.add(c.blocks(node{shape: array, children: blocks}, 0))
}

// blocks returns the Markdown of a block or a list of them, and collects their files and mentions.
func (c *content) blocks(n node, depth int) string {
	if depth > maxDepth {
		return n.words()
	}
	var written []string
	for _, block := range n.list() {
		markdown := c.block(block, depth+1)
		if markdown == "" && block.kind() != "anchor" {
			// A known kind may keep its words in a field that is new.
			markdown = block.words()
		}
		written = append(written, markdown)
	}
	return paragraphs(written...)
}

func (c *content) block(n node, depth int) string {
	if n.shape != object {
		return c.inline(n)
	}
	switch kind := n.kind(); kind {
	case "paragraph", "footer", "thinking":
		return c.inline(n.field("text"))
	case "heading":
		level := min(max(n.field("size").number(), 1), 6)
		return labelled(strings.Repeat("#", int(level)), oneLine(c.inline(n.field("text"))))
	case "pre":
		source := richText(n.field("text")).onlyLinks().markdown()
		return styledText{text: source, spans: []span{{codeBlock, 0, len(source), n.field("language").value}}}.markdown()
	case "mathematical_expression":
		return "$$" + n.field("expression").value + "$$"
	case "divider":
		return "---"
	case "anchor":
		return ""
	case "list":
		return c.list(n.field("items").list(), depth)
	case "table":
		return paragraphs(c.inline(n.field("caption")), c.table(n.field("cells").list()))
	case "blockquote", "expandable_blockquote", "pullquote":
		quoted := paragraphs(c.inline(n.field("text")), c.blocks(n.field("blocks"), depth), c.credit(n))
		return indented("> ", "> ", quoted)
	case "details":
		return paragraphs(c.inline(n.field("summary")), c.blocks(n.field("blocks"), depth))
	case "collage", "slideshow":
		return paragraphs(c.blocks(n.field("blocks"), depth), c.caption(n))
	case "map":
		at := n.field("location")
		return paragraphs("(a location) "+at.field("latitude").value+", "+at.field("longitude").value, c.caption(n))
	case "buttons":
		return c.buttons(n.field("buttons").list())
	case "photo", "animation", "audio", "document", "video", "voice_note":
		return paragraphs(c.embedded(n.field(kind)), c.caption(n))
	}
	return c.salvage(n, depth)
}

// salvage reads the files and whatever may be words in a block of an unknown kind.
func (c *content) salvage(n node, depth int) string {
	if n.shape != object {
		return c.inline(n)
	}
	var written []string
	for _, child := range n.children {
		file := c.embedded(child)
		switch {
		case file != "":
			written = append(written, file)
		case child.isWordless() || child.shape == literal:
		case child.name == "text":
			written = append(written, c.inline(child))
		default:
			written = append(written, c.blocks(child, depth))
		}
	}
	return paragraphs(written...)
}

func (c *content) inline(n node) string {
	styled := richText(n)
	c.noteMentions(styled)
	return styled.markdown()
}

func (c *content) credit(n node) string { return labelled("—", c.inline(n.field("credit"))) }

func (c *content) caption(block node) string {
	caption := block.field("caption")
	if caption.shape != object || caption.kind() != "" {
		return c.inline(caption)
	}
	return paragraphs(c.inline(caption.field("text")), c.credit(caption))
}

// embedded attaches the file in a block's field, and returns a placeholder for it in the text. It returns "" if there is
// no file.
func (c *content) embedded(field node) string {
	var versions []attachment
	for _, n := range field.list() {
		versions = append(versions, attachment{
			Ref: n.field("file_id").value, ID: n.field("file_unique_id").value, Name: n.field("file_name").value,
			Type: n.field("mime_type").value, Size: n.field("file_size").number(),
			Width: n.field("width").number(), Height: n.field("height").number(),
		})
	}
	file := fileOf(fileKind(field.name), largest(versions))
	if file.Ref == "" {
		return ""
	}
	c.attach(file)
	return "(" + oneLine("attached: "+cmp.Or(file.Name, "a file")) + ")"
}

func (c *content) buttons(buttons []node) string {
	var lines []string
	for _, button := range buttons {
		line := "(a button) " + c.inline(button.field("text"))
		if address := button.field("url").value; address != "" {
			line += " (" + address + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (c *content) list(items []node, depth int) string {
	var lines []string
	for _, item := range items {
		marker := listMarker(item.field("label").value) + " "
		// The indentation is bounded, as it is repeated on every line.
		indent := strings.Repeat(" ", min(len(marker), 8))
		if item.field("has_checkbox").isTrue() {
			marker += checkbox(item.field("is_checked").isTrue()) + " "
		}
		body := item.field("blocks")
		if body.shape == absent {
			body = item
			body.children = slices.DeleteFunc(slices.Clone(item.children), func(n node) bool { return n.name == "label" })
		}
		lines = append(lines, cmp.Or(indented(marker, indent, c.blocks(body, depth)), strings.TrimSpace(marker)))
	}
	return strings.Join(lines, "\n")
}

// listMarker keeps a label that counts, such as "2." or "b.", and turns a bullet into Markdown's.
func listMarker(label string) string {
	label = oneLine(label)
	if strings.Trim(label, "•◦▪‣·*-") == "" {
		return "-"
	}
	return label
}
