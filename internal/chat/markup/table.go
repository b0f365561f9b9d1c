package markup

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxPadded is the widest that a column is padded to. A longer cell sticks
// out, so that it does not stretch every other row.
const maxPadded = 40

var delimiterRow = regexp.MustCompile(`^\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?\s*$`)

// tables finds a table in a paragraph. goldmark's own transformer drops a row's surplus cells; here they stay in
// its last cell.
type tables struct{}

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines, parent := reader.Source(), paragraph.Lines(), paragraph.Parent()
	for i := 1; i < lines.Len(); i++ {
		line := lines.At(i)
		if !delimiterRow.Match(line.Value(source)) {
			continue
		}
		table := extast.NewTable()
		for _, cell := range cells(source, line, line.Len()) {
			table.Alignments = append(table.Alignments, alignment(string(cell.Value(source))))
		}
		for j := i - 1; j < lines.Len(); j++ {
			if j != i {
				table.AppendChild(table, tableRow(cells(source, lines.At(j), len(table.Alignments))))
			}
		}
		parent.InsertAfter(parent, paragraph, table)
		lines.SetSliced(0, i-1)
		if i == 1 {
			parent.RemoveChild(parent, paragraph)
		}
		return
	}
}

// cells splits a table's line at its unescaped bars, into no more than most cells.
func cells(source []byte, line text.Segment, most int) []text.Segment {
	trimmed := func(start, stop int) text.Segment {
		s := text.NewSegment(start, stop)
		s = s.TrimLeftSpace(source)
		return s.TrimRightSpace(source)
	}
	line = trimmed(line.Start, line.Stop)
	var found []text.Segment
	start := line.Start
	for i := line.Start; i < line.Stop; i++ {
		switch {
		case source[i] == '\\':
			i++
		case source[i] != '|':
			continue
		case i == line.Start:
			start++
		case len(found) < most-1 || i == line.Stop-1:
			found = append(found, trimmed(start, i))
			start = i + 1
		}
	}
	if start < line.Stop {
		found = append(found, trimmed(start, line.Stop))
	}
	return found
}

func tableRow(cells []text.Segment) ast.Node {
	row := extast.NewTableRow(nil)
	for _, segment := range cells {
		cell := extast.NewTableCell()
		cell.Lines().Append(segment)
		row.AppendChild(row, cell)
	}
	return row
}

func alignment(delimiter string) extast.Alignment {
	switch {
	case !strings.HasSuffix(delimiter, ":"):
		return extast.AlignLeft
	case strings.HasPrefix(delimiter, ":"):
		return extast.AlignCenter
	}
	return extast.AlignRight
}

// grid draws a table for a fixed-width font. Each line of head ends in a newline.
func grid(table Block) (head, body string) {
	rows := make([][]string, len(table.Rows))
	widths := make([]int, len(table.Columns))
	for i, row := range table.Rows {
		rows[i] = row.plain()
		for j, cell := range rows[i] {
			widths[j] = max(widths[j], min(displayWidth(cell), maxPadded))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		for j, cell := range row {
			row[j] = pad(cell, widths[j], table.Columns[j])
		}
		lines[i] = strings.TrimRight(strings.Join(row, cellGap), " ")
	}
	dashes := make([]string, len(widths))
	for j, width := range widths {
		dashes[j] = strings.Repeat("-", max(width, 1))
	}
	return lines[0] + "\n" + strings.Join(dashes, "-+-") + "\n", strings.Join(lines[1:], "\n")
}

func pad(cell string, width int, align Align) string {
	spare := max(max(width, 1)-displayWidth(cell), 0)
	left := [...]int{Left: 0, Center: spare / 2, Right: spare}[align]
	return strings.Repeat(" ", left) + cell + strings.Repeat(" ", spare-left)
}
