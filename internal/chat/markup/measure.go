package markup

import "unicode/utf16"

// Limits is what one post can hold.
type Limits struct {
	// Units bounds a part's plain text, in UTF-16 units. Every link's address
	// counts, even where its label spells it. Under 3,700 a long link may not fit.
	Units int
	// Styles bounds a part's styles: one for each on each span, and those
	// that code blocks and quotes take.
	Styles int
	// Escaping returns how many units escaping may add to r. Nil means none.
	Escaping func(r rune) int
	// TableRows and TableColumns bound a Table. A table that cannot keep to
	// them becomes aligned Code, as every table does when they are zero.
	TableRows, TableColumns int
}

// size is what something takes of a post, or what is left of one.
type size struct{ units, styles int }

func (s size) plus(t size) size      { return size{s.units + t.units, s.styles + t.styles} }
func (s size) minus(t size) size     { return size{s.units - t.units, s.styles - t.styles} }
func (s size) within(room size) bool { return s.units <= room.units && s.styles <= room.styles }

func (l Limits) whole() size { return size{l.Units, l.Styles} }

func (l Limits) runeUnits(r rune) int {
	if l.Escaping == nil {
		return utf16.RuneLen(r)
	}
	return utf16.RuneLen(r) + l.Escaping(r)
}

func (l Limits) units(text string) int {
	total := 0
	for _, r := range text {
		total += l.runeUnits(r)
	}
	return total
}

// styleSize returns the room that span i takes apart from its text.
func (l Limits) styleSize(t Text, i int) size {
	var total size
	for _, on := range []bool{t[i].Bold, t[i].Italic, t[i].Strike, t[i].Code, t[i].Link != ""} {
		if on {
			total.styles++
		}
	}
	if t.StartsLink(i) {
		total.units = l.units(t[i].Link) + len(" ()")
	}
	return total
}

func (l Limits) textSize(t Text) size {
	var total size
	for i, s := range t {
		total = total.plus(l.styleSize(t, i))
		total.units += l.units(s.Text)
	}
	return total
}

func (l Limits) rowSize(row Row, columns int) size {
	total := size{units: columns * len(cellGap)}
	for _, cell := range row {
		total = total.plus(l.textSize(cell))
	}
	return total
}

// frameSize returns the room that b takes apart from its text and rows.
func (l Limits) frameSize(b Block) size {
	total := size{units: len(blockGap) + l.units(b.lead())}
	if b.Quoted {
		total.styles++
	}
	if b.Kind == Code {
		total.styles += 2 // the block and its language
	}
	return total
}

func (l Limits) blockSize(b Block) size {
	total := l.frameSize(b).plus(l.textSize(b.Text))
	for _, row := range b.Rows {
		total = total.plus(l.rowSize(row, len(b.Columns)))
	}
	return total
}
