package persona

import (
	"cmp"
	"slices"

	"pantheon/internal/message"
)

// maxOvertakes is how often in a row the oldest message may be passed over.
const maxOvertakes = 3

// Ticket stands for a message, whose text stays in the store.
type Ticket struct {
	ID      message.ID    `json:"id"`
	Seq     int64         `json:"seq,omitempty"`
	Role    message.Role  `json:"role,omitempty"`
	Cause   message.Cause `json:"cause,omitzero"`
	Retry   bool          `json:"retry,omitempty"`
	Crashes int           `json:"crashes,omitempty"`
	// Harness is set on the init prompt alone: the version that it applies.
	Harness string `json:"harness,omitempty"`
}

// IsInit reports whether the ticket is the init prompt, which is not a stored message.
func (t Ticket) IsInit() bool { return t.Harness != "" }

// queue holds tickets by age until their receipt. One sender has one role, so
// picking by role and then by age keeps each sender's order.
type queue struct {
	tickets   []Ticket
	overtakes int
}

func (q *queue) add(ticket Ticket) {
	at, present := slices.BinarySearchFunc(q.tickets, ticket, func(a, b Ticket) int { return cmp.Compare(a.Seq, b.Seq) })
	if !present {
		q.tickets = slices.Insert(q.tickets, at, ticket)
	}
}

func (q *queue) remove(id message.ID) {
	q.tickets = slices.DeleteFunc(q.tickets, func(t Ticket) bool { return t.ID == id })
}

// pick chooses the next ticket of a queue that is not empty.
func (q *queue) pick() Ticket {
	person := slices.IndexFunc(q.tickets, func(t Ticket) bool { return t.Role == message.Owner })
	if person > 0 && q.overtakes < maxOvertakes {
		q.overtakes++
		return q.tickets[person]
	}
	q.overtakes = 0
	return q.tickets[0]
}
