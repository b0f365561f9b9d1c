package markup

import (
	"slices"
	"unicode/utf8"
)

// seam is a kind of place to cut text at. The later, the better.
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

// bestCut returns the last of the best places that leave no more than room before them.
func (l Limits) bestCut(t Text, room size) cut {
	var (
		best cut
		used size
		g    graphemes
	)
	for i, s := range t {
		for offset, r := range s.Text {
			here := cut{atRune, i, offset}
			switch starts := g.starts(r); {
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
			if used.units += l.runeUnits(r); !used.within(room) {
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
	if s.Text = s.Text[c.offset:]; c.seam >= atSpace {
		s.Text = s.Text[1:]
	}
	if s.Text == "" {
		return first, t[c.span+1:]
	}
	return first, t[c.span:]
}
