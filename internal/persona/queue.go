package persona

import (
	"cmp"
	"slices"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
)

// maxOvertakes is how often in a row the oldest message may be passed over.
const maxOvertakes = 3

// Owners and guests rank alike, so that a thread keeps its order.
var ranks = map[message.Role]int{message.Owner: 0, message.Guest: 0, message.Watchdog: 1, message.Persona: 2, message.Job: 3}

// QueuedMessage stands for a message, whose text stays in the store.
type QueuedMessage struct {
	ID      message.ID    `json:"id"`
	Seq     int64         `json:"seq,omitempty"`
	Role    message.Role  `json:"role,omitempty"`
	Cause   message.Cause `json:"cause,omitzero"`
	Retry   bool          `json:"retry,omitempty"`
	Crashes int           `json:"crashes,omitempty"`
	// Harness is set on the init prompt alone: the version that it applies.
	Harness string `json:"harness,omitempty"`
	// Repair is set on the heartbeat's prompt alone.
	Repair heartbeat.Repair `json:"repair,omitzero"`
	// Command is set on what is no prompt, but an order to the agent itself.
	Command agent.SlashCommand `json:"command,omitempty"`
	Thread  string             `json:"thread,omitempty"`
	// HandOver is set on the prompt that asks for a hand-over note.
	HandOver bool `json:"hand_over,omitempty"`
	// IsTest is set on the prompt that tests whether the session works.
	IsTest bool `json:"is_test,omitempty"`
	// Unprompted is true if no person began the chain that it belongs to.
	Unprompted bool `json:"unprompted,omitempty"`
}

// IsInit reports whether the ticket is the init prompt.
func (t QueuedMessage) IsInit() bool { return t.Harness != "" }

// Stored is false for the prompts that are made at the moment they are pasted.
func (t QueuedMessage) Stored() bool {
	return t.ID != "" && !t.IsInit() && t.Repair.IsZero() && t.Command == "" && !t.HandOver && !t.IsTest
}

// queue holds tickets by age until their receipt. One sender has one role, so
// picking by role and then by age keeps each sender's order.
type queue struct {
	tickets   []QueuedMessage
	overtakes int
}

func (q *queue) add(ticket QueuedMessage) {
	if !slices.ContainsFunc(q.tickets, func(t QueuedMessage) bool { return t.ID == ticket.ID }) {
		at, _ := slices.BinarySearchFunc(q.tickets, ticket, func(a, b QueuedMessage) int { return cmp.Compare(a.Seq, b.Seq) })
		q.tickets = slices.Insert(q.tickets, at, ticket)
	}
}

func (q *queue) remove(id message.ID) {
	q.tickets = slices.DeleteFunc(q.tickets, func(t QueuedMessage) bool { return t.ID == id })
}

// pick chooses the next of some of the queue's tickets, of which there is at least one.
func (q *queue) pick(among []QueuedMessage) QueuedMessage {
	urgent := slices.MinFunc(among, func(a, b QueuedMessage) int { return ranks[a.Role] - ranks[b.Role] })
	if urgent.ID != among[0].ID && q.overtakes < maxOvertakes {
		q.overtakes++
		return urgent
	}
	q.overtakes = 0
	return among[0]
}
