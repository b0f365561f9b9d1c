// Package screen is what the agents' packages share in reading a pane.
package screen

import (
	"strings"
	"unicode/utf8"
)

// Cell is a character with the attributes that tell typed text from a hint.
type Cell struct {
	Char                   rune
	Dim, Reverse, Coloured bool
}

// Row is one line of the pane.
type Row []Cell

func (r Row) String() string {
	var text strings.Builder
	for _, c := range r {
		text.WriteRune(c.Char)
	}
	return strings.TrimRight(text.String(), " ")
}

// Typed is the row from a margin on, without a hint: dim text, whose first letter may be under the cursor.
func (r Row) Typed(margin int) string {
	var kept Row
	for i := margin; i < len(r); i++ {
		startsHint := r[i].Reverse && i+1 < len(r) && r[i+1].Dim
		if !r[i].Dim && !startsHint {
			kept = append(kept, r[i])
		}
	}
	return kept.String()
}

// Parse reads the output of capture-pane -e, where attributes carry over from row to row.
func Parse(capture string) []Row {
	rows := []Row{nil}
	var pen Cell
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
		pen.Char = char
		if char == '\n' {
			rows = append(rows, nil)
		} else {
			rows[len(rows)-1] = append(rows[len(rows)-1], pen)
		}
	}
	return rows
}

// apply sets the attributes from the parameters of one SGR escape sequence.
func (c *Cell) apply(codes []string) {
	for i := 0; i < len(codes); i++ {
		switch code := codes[i]; code {
		case "", "0":
			*c = Cell{}
		case "2", "22":
			c.Dim = code == "2"
		case "7", "27":
			c.Reverse = code == "7"
		case "39":
			c.Coloured = false
		case "38", "48", "58":
			if code == "38" {
				c.Coloured = true
			}
			if i+1 < len(codes) && codes[i+1] == "2" {
				i += 2 // red, green and blue in place of one index
			}
			i += 2
		default:
			isForeground := len(code) == 2 && (code[0] == '3' || code[0] == '9')
			if isForeground {
				c.Coloured = true
			}
		}
	}
}
