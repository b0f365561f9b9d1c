// Package table lays out the tables that commands print. It measures in terminal columns, of which a Korean letter takes two.
package table

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Width is how many columns a table takes at most.
const Width = 80

// NoteWidth is the room for a line of a row's note.
const NoteWidth = Width - len(noteIndent)

const (
	gap        = "  "
	noteIndent = "    "
)

// Table is a heading and its rows.
type Table struct{ rows []row }

type row struct {
	cells []string
	notes []string
}

// New returns a table with these columns.
func New(headings ...string) *Table {
	var t Table
	t.Add(headings...)
	return &t
}

// Add appends a row, with one cell for each column. An empty cell shows as a dash.
func (t *Table) Add(cells ...string) {
	var added row
	for _, cell := range cells {
		cell = oneLine(cell)
		if cell == "" {
			cell = "-"
		}
		added.cells = append(added.cells, cell)
	}
	t.rows = append(t.rows, added)
}

// Note puts a text under the last row, unless it is empty. The text is broken only between words, so that a link stays whole.
func (t *Table) Note(text string) {
	if text = oneLine(text); text != "" {
		last := &t.rows[len(t.rows)-1]
		last.notes = append(last.notes, wrapWords(text, NoteWidth)...)
	}
}

// String returns the table's lines. A cell that is too wide goes on in the next line, so nothing is lost.
func (t *Table) String() string {
	widths := t.columnWidths()
	var out strings.Builder
	for _, r := range t.rows {
		for _, line := range r.lines(widths) {
			out.WriteString(line + "\n")
		}
		for _, note := range r.notes {
			out.WriteString(noteIndent + note + "\n")
		}
	}
	return out.String()
}

// columnWidths narrows the widest columns until all fit.
func (t *Table) columnWidths() []int {
	widths := make([]int, len(t.rows[0].cells))
	total := len(gap) * (len(widths) - 1)
	for i := range widths {
		for _, r := range t.rows {
			widths[i] = min(max(widths[i], ansi.StringWidth(r.cells[i])), Width)
		}
		total += widths[i]
	}
	for ; total > Width; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func (r row) lines(widths []int) []string {
	columns := make([][]string, len(r.cells))
	height := 0
	for i, cell := range r.cells {
		for _, line := range wrapWords(cell, widths[i]) {
			columns[i] = append(columns[i], strings.Split(ansi.Hardwrap(line, widths[i], false), "\n")...)
		}
		height = max(height, len(columns[i]))
	}
	lines := make([]string, height)
	for n := range lines {
		var parts []string
		for i, column := range columns {
			part := ""
			if n < len(column) {
				part = column[n]
			}
			parts = append(parts, part+strings.Repeat(" ", max(widths[i]-ansi.StringWidth(part), 0)))
		}
		lines[n] = strings.TrimRight(strings.Join(parts, gap), " ")
	}
	return lines
}

// wrapWords breaks a line at its spaces. Package ansi would also break a name or a link at a hyphen.
func wrapWords(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		if last >= 0 && ansi.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Shorten puts a text on one line of at most that many columns.
func Shorten(text string, width int) string { return ansi.Truncate(oneLine(text), width, "…") }

// oneLine also removes control characters, so that somebody else's text cannot send commands to the terminal.
func oneLine(text string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(ansi.Strip(text), isBlank), " ")
}
