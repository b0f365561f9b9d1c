package markup

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

const ruleLine = "──────────"

var (
	language = regexp.MustCompile(`^[\w+#.-]{1,32}$`)
	aligns   = map[extast.Alignment]Align{extast.AlignCenter: Center, extast.AlignRight: Right}
)

// Parse returns the blocks of markdown: at least one if it has a visible
// character, and none that is blank.
func Parse(markdown string) []Block {
	markdown = printable(markdown)
	var d document
	if len(markdown) <= maxSource {
		// goldmark misreads some last lines that have no line end.
		d.source = []byte(markdown + "\n")
		d.children(syntax.Parse(text.NewReader(d.source)), nesting{})
	}
	if len(d.blocks) == 0 {
		d.add(Block{Text: unstyled(strings.TrimSpace(markdown))}, nesting{})
	}
	return d.blocks
}

// document flattens a syntax tree.
type document struct {
	source []byte
	blocks []Block
}

// nesting says whether a node is inside a quote, and inside how many lists.
type nesting struct {
	quoted bool
	lists  int
}

// add appends a block unless it is blank. A blank list item is kept.
func (d *document) add(b Block, at nesting) {
	b.Quoted = at.quoted
	if b.Kind == Item || b.Text.visible() || slices.ContainsFunc(b.Rows, Row.visible) {
		d.blocks = append(d.blocks, b)
	}
}

func (d *document) children(parent ast.Node, at nesting) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		d.block(n, at)
	}
}

func (d *document) block(node ast.Node, at nesting) {
	switch n := node.(type) {
	case *ast.Blockquote:
		at.quoted = true
		d.children(n, at)
	case *ast.List:
		d.list(n, at)
	case *ast.Heading:
		d.add(Block{Kind: Heading, Text: spans(d.source, n, Style{Bold: true})}, at)
	case *ast.ThematicBreak:
		d.add(Block{Kind: Rule, Text: unstyled(ruleLine)}, at)
	case *ast.CodeBlock:
		d.code(n, "", at)
	case *ast.FencedCodeBlock:
		info := ""
		if n.Info != nil {
			info = string(n.Info.Value(d.source))
		}
		d.code(n, info, at)
	case *extast.Table:
		d.table(n, at)
	default:
		d.add(Block{Text: spans(d.source, n, Style{})}, at)
	}
}

func (d *document) list(list *ast.List, at nesting) {
	item := Block{Kind: Item, Depth: at.lists, Ordered: list.IsOrdered(), Number: list.Start}
	at.lists++
	counting := true // while every item repeats the first number
	for n := list.FirstChild(); n != nil; n = n.NextSibling() {
		attribute, _ := n.AttributeString(numberAttribute)
		if written, ok := attribute.(int); ok && (written != list.Start || !counting) {
			item.Number = written
			counting = false
		}
		child := n.FirstChild()
		item.Text = nil
		if child != nil && slices.Contains([]ast.NodeKind{ast.KindParagraph, ast.KindTextBlock, ast.KindHeading}, child.Kind()) {
			item.Text = spans(d.source, child, Style{Bold: child.Kind() == ast.KindHeading})
			child = child.NextSibling()
		}
		d.add(item, at)
		for ; child != nil; child = child.NextSibling() {
			d.block(child, at)
		}
		if item.Ordered {
			item.Number++
		}
	}
}

// code adds a code block. Whatever follows the opening fence and is not a language becomes a paragraph before it.
func (d *document) code(n ast.Node, info string, at nesting) {
	b := Block{Kind: Code, Text: unstyled(strings.Trim(string(n.Lines().Value(d.source)), "\n"))}
	first, rest, _ := strings.Cut(info, " ")
	if language.MatchString(first) && b.Text.visible() {
		b.Language = first
		info = rest
	}
	d.add(Block{Text: unstyled(info)}, at)
	d.add(b, at)
}

func (d *document) table(table *extast.Table, at nesting) {
	b := Block{Kind: Table}
	for _, a := range table.Alignments {
		b.Columns = append(b.Columns, aligns[a])
	}
	for n := table.FirstChild(); n != nil; n = n.NextSibling() {
		var row Row
		for cell := n.FirstChild(); cell != nil; cell = cell.NextSibling() {
			row = append(row, spans(d.source, cell, Style{}))
		}
		if len(b.Rows) == 0 || row.visible() {
			b.Rows = append(b.Rows, row)
		}
	}
	d.add(b, at)
}
