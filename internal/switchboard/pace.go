package switchboard

import "time"

const (
	// longList is the length from which a list is too costly to read again after each commit.
	longList = 32
	// restPerRow is how long each row of a long list delays the next read. It is about a hundred times what a row costs to
	// read, so those reads take about 1% of the time.
	restPerRow = time.Millisecond
)

// pace limits how often a long list of waiting messages is read from the store. Each message of a burst makes a few
// commits, so reading the whole list after each commit would be quadratic in the burst's size. The zero value allows a
// read at once. A pace belongs to one goroutine.
type pace struct{ next time.Time }

func (p *pace) isDue() bool { return !time.Now().Before(p.next) }

// noteRead records a read of so many rows, and delays the next read in proportion. A short list delays nothing.
func (p *pace) noteRead(rows int) {
	if rows >= longList {
		p.next = time.Now().Add(time.Duration(rows) * restPerRow)
	}
}
