package markup

import (
	"slices"
	"strings"
)

// Split deals blocks out into parts that keep to limits, none of them blank.
// It divides only a block that is too big for a part of its own. A Table is
// always the last block of its part.
func Split(blocks []Block, limits Limits) []Part {
	s := splitter{Limits: limits, room: limits.whole()}
	for _, b := range blocks {
		switch {
		case b.Kind != Table:
			s.place(b, "")
		case s.keepsTable(b):
			s.placeTable(b)
		default:
			s.placeGrid(b)
		}
	}
	s.endPart()
	return s.parts
}

type splitter struct {
	Limits
	parts []Part
	open  Part
	room  size // the room left in the open part
}

func (s *splitter) add(b Block) {
	s.open = append(s.open, b)
	s.room = s.room.minus(s.blockSize(b))
}

func (s *splitter) endPart() {
	if len(s.open) > 0 {
		s.parts = append(s.parts, s.open)
	}
	s.open = nil
	s.room = s.whole()
}

// makeRoom starts a new part unless need fits in the open one. A heading moves
// along with what it heads.
func (s *splitter) makeRoom(need size) {
	if need.within(s.room) || len(s.open) == 0 {
		return
	}
	last := s.open[len(s.open)-1]
	if last.Kind != Heading || !need.plus(s.blockSize(last)).within(s.whole()) {
		s.endPart()
		return
	}
	s.open = s.open[:len(s.open)-1]
	s.endPart()
	s.add(last)
}

// place adds b, with head before its text. If b is too big for one part, it is cut into pieces that each begin
// with head.
func (s *splitter) place(b Block, head string) {
	headSize := size{units: s.units(head)}
	if need := s.blockSize(b).plus(headSize); need.within(s.whole()) {
		s.makeRoom(need)
		s.add(headed(b, head))
		return
	}
	s.makeRoom(size{s.Units / 4, s.Styles / 4})
	wanted := atSpace
	if b.Kind == Code {
		wanted = atLineEnd
	}
	for rest := slices.Clone(b.Text); len(rest) > 0; {
		at := s.bestCut(rest, s.room.minus(s.frameSize(b)).minus(headSize))
		if at.seam < wanted && len(s.open) > 0 {
			s.endPart()
			continue
		}
		b.Text, rest = at.apply(rest)
		if !b.Text.visible() && b.Kind != Item {
			continue
		}
		s.add(headed(b, head))
		if len(rest) > 0 {
			s.endPart()
		}
		if b.Kind == Item {
			b = Block{Quoted: b.Quoted}
		}
	}
}

func headed(b Block, head string) Block {
	if head != "" {
		b.Text = unstyled(strings.TrimSuffix(head+b.Text.Plain(), "\n"))
	}
	return b
}

// placeGrid adds a table as aligned code, with its header at the top of each piece.
func (s *splitter) placeGrid(table Block) {
	head, body := grid(table)
	if s.units(head) > s.Units/2 { // repeating it would crowd out the rows
		body = strings.TrimSuffix(head+body, "\n")
		head = ""
	}
	s.place(Block{Kind: Code, Quoted: table.Quoted, Text: Text{}.with(body, Style{})}, head)
}

// keepsTable reports whether the header takes at most half of a part, and each
// row fits beside it.
func (s *splitter) keepsTable(table Block) bool {
	columns := len(table.Columns)
	header := s.frameSize(table).plus(s.rowSize(table.Rows[0], columns))
	if columns > s.TableColumns || !header.plus(header).within(s.whole()) {
		return false
	}
	tooBig := func(row Row) bool { return !header.plus(s.rowSize(row, columns)).within(s.whole()) }
	return !slices.ContainsFunc(table.Rows[1:], tooBig)
}

// placeTable adds a table over as many parts as it needs, and repeats its header in each.
func (s *splitter) placeTable(table Block) {
	header, rest := table.Rows[0], table.Rows[1:]
	need := s.blockSize(table)
	if !need.within(s.whole()) {
		table.Rows = table.Rows[:2]
		need = s.blockSize(table)
	}
	s.makeRoom(need)
	for {
		table.Rows = []Row{header}
		room := s.room.minus(s.blockSize(table))
		for len(rest) > 0 && len(table.Rows) < s.TableRows {
			room = room.minus(s.rowSize(rest[0], len(table.Columns)))
			if room.units < 0 || room.styles < 0 {
				break
			}
			table.Rows = append(table.Rows, rest[0])
			rest = rest[1:]
		}
		s.add(table)
		s.endPart()
		if len(rest) == 0 {
			return
		}
	}
}
