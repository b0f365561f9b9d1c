package persona

import (
	"slices"

	"pantheon/internal/message"
)

// What one speaker says in a row gets one turn and one answer. Their waiting messages go in as one prompt.
// To add to a running turn, the mod is asked to end it where that loses nothing. The turn's messages then go back to the
// queue, and are delivered again with the new ones. The prompt leaves out the words that the conversation has already.

// maxJoined is how many messages may join the first one's turn.
const maxJoined = 100

// Yielded are the messages of a turn that has ended to let its speaker's new words in.
type Yielded struct {
	Messages     []message.ID `json:"messages,omitempty"`
	Conversation string       `json:"conversation,omitempty"`
}

// all returns the message and those that have joined it, each by itself.
func (m QueuedMessage) all() []QueuedMessage {
	joined := m.Joined
	m.Joined = nil
	return append([]QueuedMessage{m}, joined...)
}

func (m QueuedMessage) includes(id message.ID) bool {
	return slices.ContainsFunc(m.all(), func(part QueuedMessage) bool { return part.ID == id })
}

// canJoin reports whether a waiting message may share first's turn. A message that one more crash would fail goes alone,
// so that no other message fails with it.
func (s *State) canJoin(first, other QueuedMessage) bool {
	hasRoom := len(first.Joined) < maxJoined && first.Crashes < maxCrashes-1
	return s.settings.Joins && hasRoom && other.Seq > first.Seq && first.Speaker.Is(other.Speaker)
}

// withJoined returns the message with the others that its speaker has waiting.
func (s *State) withJoined(first QueuedMessage) QueuedMessage {
	for _, other := range s.deliverable() {
		if s.canJoin(first, other) {
			other.Seen = s.hasSeen(other.ID)
			first.Joined = append(first.Joined, other)
		}
	}
	first.Seen = s.hasSeen(first.ID)
	return first
}

// hasSeen reports whether the open conversation has had a waiting message, in a turn that has yielded.
func (s *State) hasSeen(id message.ID) bool {
	return s.Yielded.Conversation == s.Conversation && slices.Contains(s.Yielded.Messages, id)
}

// yieldedMessage returns the first waiting message of the turn that has yielded. Its work goes on before any other.
func (s *State) yieldedMessage() (QueuedMessage, bool) {
	messages := s.deliverable()
	at := slices.IndexFunc(messages, func(msg QueuedMessage) bool { return s.hasSeen(msg.ID) })
	if at < 0 {
		return QueuedMessage{}, false
	}
	return messages[at], true
}

// askToYield asks the mod, once in a turn, to end the turn for the new words of its speaker.
func (s *State) askToYield() {
	turn := &s.Turn
	isOpen := turn.Phase == TurnRunning && !turn.Interrupt && turn.Replied.State == "" && len(s.MergedPrompts) == 0
	if !s.Mod.listening || !isOpen || turn.YieldRequest != 0 {
		return
	}
	if slices.ContainsFunc(s.deliverable(), func(msg QueuedMessage) bool { return s.canJoin(turn.Message, msg) }) {
		turn.YieldRequest = s.nextNumber()
		s.emit(Yield{Request: turn.YieldRequest, Turn: turn.ID})
	}
}

// requeueYielded puts a turn's messages back. They are marked as retries, in case the process ends before they go on.
func (s *State) requeueYielded(turn Turn) {
	s.keepUnfinished(turn)
	msg := turn.Message
	if msg.WithHarness != "" && turn.HasOutput {
		s.harnessApplied(msg.WithHarness)
	}
	msg.Retry = true
	s.requeue(msg, "its sender has added to it")
	s.Yielded = Yielded{Conversation: s.Conversation}
	for _, part := range msg.all() {
		s.Yielded.Messages = append(s.Yielded.Messages, part.ID)
	}
}

// continueThread moves a new top-level direct message into the thread of its speaker's running turn, so that it can join that turn.
func (s *State) continueThread(msg QueuedMessage) QueuedMessage {
	running := s.Turn.Message
	if s.Delivery.Message.Stored() {
		running = s.Delivery.Message
	}
	if s.settings.Joins && s.settings.PerThread && running.Speaker.Is(msg.Speaker) && running.Thread != msg.Thread {
		msg.Thread = running.Thread
		s.emit(Moved{ID: msg.ID, Thread: msg.Thread})
	}
	return msg
}

// outcomeOfJoined returns the outcome of a message that has shared first's turn. Only first's outcome is posted to the chat.
func outcomeOfJoined(first message.ID, outcome message.Outcome) message.Outcome {
	reason := "it shared a turn with message " + string(first)
	if outcome.State == message.Answered {
		reason += ", which has the answer"
	} else {
		reason += ": " + outcome.Reason
	}
	return message.Outcome{State: outcome.State, Reason: reason, NoNotice: true}
}
