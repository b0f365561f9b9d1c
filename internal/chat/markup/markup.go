// Package markup parses a model's Markdown into blocks that any chat service
// can show, and splits them into parts that each fit in one post.
package markup

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is what a Block shows.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading        // its spans are bold
	Item           // of a list; a task's box is the start of its Text
	Code
	Table
	Rule // its Text draws the line
)

// Align is where a table's column puts its text.
type Align int

// The alignments of a column.
const (
	Left Align = iota
	Center
	Right
)

// Block is one step of a flattened document: what follows the first paragraph
// of a list item, or lies inside a quote, is a block of its own.
type Block struct {
	Kind   Kind
	Quoted bool
	Text   Text // of all but a Table

	Depth   int // of an Item, from 0
	Ordered bool
	Number  int

	Language string // of Code; it holds nothing that needs escaping

	Columns []Align
	Rows    []Row // the header first
}

// Row is a table's cells, never more than its columns but maybe fewer.
type Row []Text

// Text is a run of spans, none of them empty.
type Text []Span

// Span is text in one style.
type Span struct {
	Text string
	Style
}

// Style is how a Span looks. Link is empty or an http, https or mailto address.
type Style struct {
	Bold, Italic, Strike, Code bool
	Link                       string
}

// Part is the blocks of one post.
type Part []Block

const (
	cellGap  = " | "
	blockGap = "\n\n"
)

// Plain returns the part without styles.
func (p Part) Plain() string {
	var out strings.Builder
	for i, b := range p {
		out.WriteString(p.Gap(i) + b.lead() + b.Text.Plain())
		for j, row := range b.Rows {
			if j > 0 {
				out.WriteByte('\n')
			}
			out.WriteString(strings.Join(row.plain(), cellGap))
		}
	}
	return out.String()
}

// Gap returns the line ends that go before block i.
func (p Part) Gap(i int) string {
	switch {
	case i == 0:
		return ""
	case p[i-1].Kind == Item && p[i].Kind == Item:
		return "\n"
	}
	return blockGap
}

// Marker returns an Item's indent and its bullet or number, and "" for any
// other block.
func (b Block) Marker() string {
	if b.Kind != Item {
		return ""
	}
	indent := strings.Repeat("    ", b.Depth)
	if b.Ordered {
		return indent + strconv.Itoa(b.Number) + ". "
	}
	return indent + "• "
}

// lead returns what goes before a block's text in plain form: its quote mark and its Marker.
func (b Block) lead() string {
	if b.Quoted {
		return "> " + b.Marker()
	}
	return b.Marker()
}

// Plain returns the text without styles, with each link's address after its label.
func (t Text) Plain() string {
	var out strings.Builder
	start := 0
	for i, s := range t {
		if t.StartsLink(i) {
			start = out.Len()
		}
		out.WriteString(s.Text)
		if t.EndsLink(i) && !spells(out.String()[start:], s.Link) {
			out.WriteString(" (" + s.Link + ")")
		}
	}
	return out.String()
}

// StartsLink reports whether span i is the first of a link's label.
func (t Text) StartsLink(i int) bool {
	return t[i].Link != "" && (i == 0 || t[i-1].Link != t[i].Link)
}

// EndsLink reports whether span i is the last of a link's label.
func (t Text) EndsLink(i int) bool {
	return t[i].Link != "" && (i == len(t)-1 || t[i+1].Link != t[i].Link)
}

func (t Text) visible() bool {
	return slices.ContainsFunc(t, func(s Span) bool { return visible(s.Text) })
}

func (r Row) visible() bool { return slices.ContainsFunc(r, Text.visible) }

func (r Row) plain() []string {
	cells := make([]string, len(r))
	for i, cell := range r {
		cells[i] = cell.Plain()
	}
	return cells
}

func unstyled(text string) Text { return Text{{Text: text}} }
