package markup

import (
	"slices"
	"unicode/utf8"
)

// seam is a kind of place to cut text at. A greater seam is a better place.
type seam int

const (
	noSeam seam = iota // not even one rune fits
	atRune
	atGrapheme
	atSpace
	atLineEnd
	atEnd
)

// cut is a place in a Text: so many bytes into one of its spans.
type cut struct {
	seam         seam
	span, offset int
}

// bestCut returns where to cut t so that the first piece fits in room: the last place with the best seam.
func (l Limits) bestCut(t Text, room size) cut {
	var (
		best cut
		used size
		g    graphemes
	)
	for i, s := range t {
		for offset, r := range s.Text {
			here := cut{atRune, i, offset}
			starts := g.starts(r)
			switch {
			case i == 0 && offset == 0:
				here = cut{noSeam, 0, utf8.RuneLen(r)}
			case r == '\n':
				here.seam = atLineEnd
			case r == ' ':
				here.seam = atSpace
			case starts:
				here.seam = atGrapheme
			}
			if here.seam >= best.seam {
				best = here
			}
			if offset == 0 {
				used = used.plus(l.styleSize(t, i))
			}
			used.units += l.runeUnits(r)
			if !used.within(room) {
				return best
			}
		}
	}
	return cut{seam: atEnd}
}

// apply divides t, and drops the space or line end that it cuts at. rest
// reuses t, so that cutting a long text again and again stays linear.
func (c cut) apply(t Text) (first, rest Text) {
	if c.seam == atEnd {
		return t, nil
	}
	s := &t[c.span]
	first = slices.Clone(t[:c.span]).with(s.Text[:c.offset], s.Style)
	s.Text = s.Text[c.offset:]
	if c.seam >= atSpace {
		s.Text = s.Text[1:]
	}
	if s.Text == "" {
		return first, t[c.span+1:]
	}
	return first, t[c.span:]
}
