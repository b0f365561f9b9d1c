package usage

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pantheon/internal/control"
)

// column is one figure of a sum.
type column struct {
	title string
	width int
	cell  func(Sum) string
}

func tokenColumn(title string, count func(Sum) int) column {
	const widestCount = len("999.9k")
	return column{title: title, width: max(len(title), widestCount), cell: func(sum Sum) string {
		if sum.Unsplit > 0 && count(sum) == 0 {
			return "?"
		}
		return control.Count(count(sum))
	}}
}

var totalColumn = tokenColumn("TOTAL", func(s Sum) int { return s.Total })

// layout is the shape of a table. Widths are in terminal columns, of which a Korean letter takes two.
type layout struct {
	nameWidth, barWidth int
	columns             []column
}

var (
	// terminalLayout fits 80 columns.
	terminalLayout = layout{nameWidth: 26, barWidth: 8, columns: []column{
		{title: "TURNS", width: 5, cell: func(s Sum) string { return strconv.Itoa(s.Turns) }},
		tokenColumn("INPUT", func(s Sum) int { return s.Input }),
		tokenColumn("OUTPUT", func(s Sum) int { return s.Output }),
		tokenColumn("CACHE W", func(s Sum) int { return s.CacheWrite }),
		tokenColumn("CACHE R", func(s Sum) int { return s.CacheRead }),
		totalColumn,
	}}
	// phoneLayout fits 36 columns.
	phoneLayout = layout{nameWidth: 16, barWidth: 4, columns: []column{
		tokenColumn("CACHED", func(s Sum) int { return s.CacheWrite + s.CacheRead }),
		totalColumn,
	}}
)

type row struct {
	name string
	Sum
	isTotal bool
}

// table renders rows, each with a bar for its total.
func (l layout) table(title string, rows []row) string {
	highest := 0
	for _, row := range rows {
		if !row.isTotal {
			highest = max(highest, row.Total)
		}
	}
	lines := []string{l.line(title, func(c column) string { return c.title })}
	for _, row := range rows {
		line := l.line(row.name, func(c column) string { return c.cell(row.Sum) })
		if row.Unsplit > 0 {
			line += "*"
		} else {
			line += " "
		}
		if !row.isTotal {
			line += " " + bar(row.Total, highest, l.barWidth)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}

func (l layout) line(name string, cell func(column) string) string {
	name = ansi.Truncate(strings.Join(strings.Fields(ansi.Strip(name)), " "), l.nameWidth, "…")
	line := name + strings.Repeat(" ", l.nameWidth-ansi.StringWidth(name))
	for _, column := range l.columns {
		line += fmt.Sprintf(" %*s", column.width, cell(column))
	}
	return line
}

// bar draws value in eighths of a column. It rounds up, so that any use shows.
func bar(value, highest, width int) string {
	if value == 0 {
		return ""
	}
	partial := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	eighths := (value*width*8 + highest - 1) / highest
	return strings.Repeat("█", eighths/8) + partial[eighths%8]
}
