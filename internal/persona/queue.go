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
	// WithHarness is set on a message that brings the init prompt along: the version that this applies.
	WithHarness string `json:"with_harness,omitempty"`
	// Repair is set on the heartbeat's prompt alone.
	Repair heartbeat.Repair `json:"repair,omitzero"`
	// Command is set if this is a slash command for the agent, and not a prompt.
	Command agent.SlashCommand `json:"command,omitempty"`
	Thread  string             `json:"thread,omitempty"`
	// HandOver is set on the prompt that asks for a hand-over note.
	HandOver bool `json:"hand_over,omitempty"`
	// IsTest is set on the prompt that tests whether the session works.
	IsTest bool `json:"is_test,omitempty"`
	// FromChat is true if its answer goes to a chat, where its sender may edit or delete it.
	FromChat bool            `json:"from_chat,omitempty"`
	Speaker  message.Speaker `json:"speaker,omitzero"`
	// Joined are the speaker's later messages that share this one's delivery and turn. It is empty in the queue.
	Joined []QueuedMessage `json:"with,omitempty"`
	// Seen is true if the conversation has the message's words already. It is false in the queue.
	Seen bool `json:"seen,omitempty"`
	// Unprompted is true if no person began the chain that it belongs to.
	Unprompted bool `json:"unprompted,omitempty"`
	// Job names the job whose run began its chain, if one did.
	Job string `json:"job,omitempty"`
	// GivesWay is true if the message must wait while only the usage reserve is left. HasGivenWay is true once it has had to.
	GivesWay    bool `json:"gives_way,omitempty"`
	HasGivenWay bool `json:"has_given_way,omitempty"`
	// Model is set if its turn is to have another model than the persona's.
	Model string `json:"model,omitempty"`
}

// IsInit reports whether the message is the init prompt.
func (m QueuedMessage) IsInit() bool { return m.Harness != "" }

// Stored reports whether the message is in the store. Pantheon's own prompts and commands are made when they are delivered.
func (m QueuedMessage) Stored() bool {
	return m.ID != "" && !m.IsInit() && m.Repair.IsZero() && m.Command == "" && !m.HandOver && !m.IsTest
}

// queue holds messages by age until their receipt. One sender has one role, so
// picking by role and then by age keeps each sender's order.
type queue struct {
	messages  []QueuedMessage
	overtakes int
}

func (q *queue) add(msg QueuedMessage) {
	if !slices.ContainsFunc(q.messages, func(t QueuedMessage) bool { return t.ID == msg.ID }) {
		at, _ := slices.BinarySearchFunc(q.messages, msg, func(a, b QueuedMessage) int { return cmp.Compare(a.Seq, b.Seq) })
		q.messages = slices.Insert(q.messages, at, msg)
	}
}

func (q *queue) remove(id message.ID) {
	q.messages = slices.DeleteFunc(q.messages, func(t QueuedMessage) bool { return t.ID == id })
}

// pick chooses by rank from a non-empty part of the queue. After maxOvertakes in a row, the oldest message goes first.
func (q *queue) pick(among []QueuedMessage) QueuedMessage {
	urgent := slices.MinFunc(among, func(a, b QueuedMessage) int { return ranks[a.Role] - ranks[b.Role] })
	if urgent.ID != among[0].ID && q.overtakes < maxOvertakes {
		q.overtakes++
		return urgent
	}
	q.overtakes = 0
	return among[0]
}

// deliverable returns the queued messages, without those that wait: for a poisoned conversation's next test, for the end of
// their own model's limit, for a chat's pending edits and deletions, or for room in the subscription.
func (s *State) deliverable() []QueuedMessage {
	_, isScarce := s.scarceWindow()
	if len(s.Refusals)+len(s.ModelLimits) == 0 && !s.chatsAreBehind && !isScarce {
		return s.queue.messages
	}
	return slices.DeleteFunc(slices.Clone(s.queue.messages), func(msg QueuedMessage) bool {
		return s.awaitsTest(msg) || s.awaitsOwnModel(msg) || msg.FromChat && s.chatsAreBehind || msg.GivesWay && isScarce
	})
}
