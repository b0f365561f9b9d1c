package telegram

import (
	"slices"
	"strings"
)

// maxColumns is more columns than Telegram allows a table. No merged cell reaches beyond it.
const maxColumns = 32

var cellText = strings.NewReplacer(`\|`, `\\\|`, "|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

// table writes a Markdown table, whose first row is its header. A merged cell is followed by empty ones, so that
// every cell stays in its column.
func (c *content) table(rows []node) string {
	var table [][]string
	var coveredUntil [maxColumns]int64 // for each column, the first row that no merged cell reaches
	width := 0
	for y, row := range rows {
		var cells []string
		for _, cell := range row.list() {
			for len(cells) < maxColumns && coveredUntil[len(cells)] > int64(y) {
				cells = append(cells, "")
			}
			columns := int(min(max(cell.field("colspan").number(), 1), maxColumns))
			for x := len(cells); x < min(len(cells)+columns, maxColumns); x++ {
				coveredUntil[x] = int64(y) + max(cell.field("rowspan").number(), 1)
			}
			cells = append(cells, cellText.Replace(c.cell(cell)))
		}
		width = max(width, len(cells))
		table = append(table, cells)
	}
	if width == 0 {
		return ""
	}
	// Markdown fills up a short row, but cuts off what goes beyond the header.
	header := slices.Concat(table[0], make([]string, width-len(table[0])))
	var lines []string
	for _, cells := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, width)}, table[1:]) {
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

func (c *content) cell(cell node) string {
	if words := cell.field("text"); words.shape != absent {
		return c.inline(words)
	}
	return c.inline(cell)
}
