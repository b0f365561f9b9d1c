package switchboard

import "time"

const (
	// longList is the length from which a list is too costly to read again after each commit.
	longList = 32
	// restPerRow is about a hundred times what a row costs to read.
	restPerRow = time.Millisecond
)

// pace says when a list of waiting messages may be read again. Each message of a burst makes a few commits, so reading
// the whole list after each commit would cost the square of the burst's size.
type pace struct{ next time.Time }

func (p *pace) isDue() bool { return !time.Now().Before(p.next) }

// noteRead starts a rest in proportion to the list. A short list needs none.
func (p *pace) noteRead(rows int) {
	if rows >= longList {
		p.next = time.Now().Add(time.Duration(rows) * restPerRow)
	}
}
