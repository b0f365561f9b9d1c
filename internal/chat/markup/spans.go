package markup

import (
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

var escape = regexp.MustCompile(`\\[[:punct:]]|&(?:#\d{1,7}|#[xX][[:xdigit:]]{1,6}|[[:alnum:]]+);`)

// spans returns the inline content of block.
func spans(source []byte, block ast.Node, style Style) Text {
	w := spanWriter{source: source, inCell: block.Kind() == extast.KindTableCell}
	w.children(block, style)
	w.flush()
	return w.done
}

// spanWriter joins neighbouring text of one style.
type spanWriter struct {
	source []byte
	inCell bool

	done    Text
	pending strings.Builder
	style   Style // of pending
	shown   int   // the bytes written, not counting blank writes
}

func (w *spanWriter) write(text string, style Style) {
	if text == "" {
		return
	}
	if style != w.style {
		w.flush()
		w.style = style
	}
	if visible(text) {
		w.shown += len(text)
	}
	w.pending.WriteString(text)
}

func (w *spanWriter) flush() {
	if w.pending.Len() > 0 {
		w.done = append(w.done, linkify(Span{w.pending.String(), w.style})...)
		w.pending.Reset()
	}
}

func (w *spanWriter) children(parent ast.Node, style Style) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.inline(n, style)
	}
}

func (w *spanWriter) inline(node ast.Node, style Style) {
	switch n := node.(type) {
	case *ast.Text:
		w.write(w.literal(n, style), style)
	case *ast.CodeSpan:
		style.Code = true
		w.children(n, style)
	case *ast.Emphasis:
		switch n.Level {
		case 1:
			style.Italic = true
		case 2:
			style.Bold = true
		}
		w.children(n, style)
	case *extast.Strikethrough:
		style.Strike = true
		w.children(n, style)
	case *ast.Link:
		w.link(n, resolve(n.Destination), resolve(n.Title), style)
	case *ast.Image:
		w.link(n, resolve(n.Destination), resolve(n.Title), style)
	case *ast.AutoLink:
		w.autoLink(n, style)
	case *extast.TaskCheckBox:
		box := "☐ "
		if n.IsChecked {
			box = "☑ "
		}
		w.write(box, style)
	}
}

func (w *spanWriter) literal(n *ast.Text, style Style) string {
	text := n.Value(w.source)
	switch {
	case style.Code && w.inCell:
		return strings.ReplaceAll(string(text), `\|`, "|")
	case style.Code:
		return string(text)
	case n.SoftLineBreak() || n.HardLineBreak():
		return resolve(text) + "\n"
	}
	return resolve(text)
}

func (w *spanWriter) link(n ast.Node, address, title string, style Style) {
	switch {
	case style.Link == "" && linkable(address):
		linked := style
		linked.Link = address
		if w.label(n, linked) == 0 {
			w.write(address, linked)
		}
	case n.Pos() > 0 && asciiWord(rune(w.source[n.Pos()-1])): // a call, such as handlers[i](event)
		w.write("[", style)
		w.children(n, style)
		w.write("]("+address+")", style)
	default:
		length := w.label(n, style)
		spelled := length == len(address) && strings.HasSuffix(w.pending.String(), address)
		if length == 0 {
			w.write(address, style)
		} else if address != "" && !spelled {
			w.write(" ("+address+")", style)
		}
	}
	if title != "" {
		w.write(" ("+title+")", style)
	}
}

// label writes a link's label, and returns how much that added to shown.
func (w *spanWriter) label(link ast.Node, style Style) int {
	before := w.shown
	w.children(link, style)
	return w.shown - before
}

func (w *spanWriter) autoLink(n *ast.AutoLink, style Style) {
	label := string(n.Label(w.source))
	address := label
	if n.AutoLinkType == ast.AutoLinkEmail {
		address = "mailto:" + label
	}
	if style.Link == "" && linkable(address) {
		style.Link = address
	} else {
		label = "<" + label + ">"
	}
	w.write(label, style)
}

// resolve replaces escapes and entities in one pass, so that the result of one replacement is never replaced again.
func resolve(text []byte) string {
	return escape.ReplaceAllStringFunc(string(text), func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		if _, known := util.LookUpHTML5EntityByName(match[1 : len(match)-1]); known || match[1] == '#' {
			return printable(html.UnescapeString(match))
		}
		return match
	})
}
