package claude

import (
	"strings"
	"unicode/utf8"
)

// cell is a character with the attributes that tell typed text from a hint.
type cell struct {
	char                   rune
	dim, reverse, coloured bool
}

type row []cell

func (r row) String() string {
	var text strings.Builder
	for _, c := range r {
		text.WriteRune(c.char)
	}
	return strings.TrimRight(text.String(), " ")
}

// parseRows reads the output of capture-pane -e, where attributes carry over from row to row.
func parseRows(capture string) []row {
	rows := []row{nil}
	var pen cell
	for capture != "" {
		if rest, ok := strings.CutPrefix(capture, "\x1b["); ok {
			var codes string
			codes, capture, _ = strings.Cut(rest, "m")
			pen.apply(strings.Split(codes, ";"))
			continue
		}
		if rest, ok := strings.CutPrefix(capture, "\x1b]"); ok { // a hyperlink
			_, capture, _ = strings.Cut(rest, "\x1b\\")
			continue
		}
		char, size := utf8.DecodeRuneInString(capture)
		capture = capture[size:]
		if pen.char = char; char == '\n' {
			rows = append(rows, nil)
		} else {
			rows[len(rows)-1] = append(rows[len(rows)-1], pen)
		}
	}
	return rows
}

func (c *cell) apply(codes []string) {
	for i := 0; i < len(codes); i++ {
		switch code := codes[i]; code {
		case "", "0":
			*c = cell{}
		case "2", "22":
			c.dim = code == "2"
		case "7", "27":
			c.reverse = code == "7"
		case "39":
			c.coloured = false
		case "38", "48", "58":
			c.coloured = c.coloured || code == "38"
			if i+1 < len(codes) && codes[i+1] == "2" {
				i += 2 // red, green and blue in place of one index
			}
			i += 2
		default:
			c.coloured = c.coloured || len(code) == 2 && (code[0] == '3' || code[0] == '9')
		}
	}
}
