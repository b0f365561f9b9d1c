package persona

import (
	"slices"

	"pantheon/internal/message"
)

// A message can be reworded or cancelled until the agent has it.

// waiting returns a queued message, unless the agent may have taken it already.
func (s *State) waiting(id message.ID) (QueuedMessage, bool) {
	at := slices.IndexFunc(s.queue.messages, func(msg QueuedMessage) bool { return msg.ID == id })
	hasGoneIn := s.Delivery.Message.includes(id) && (s.Delivery.Phase == Submitted || s.Delivery.Phase == Entered)
	if at < 0 || hasGoneIn {
		return QueuedMessage{}, false
	}
	return s.queue.messages[at], true
}

// IsWaiting reports whether a message can still be reworded or cancelled.
func (s *State) IsWaiting(id message.ID) bool {
	_, isWaiting := s.waiting(id)
	return isWaiting
}

// takeBack drops a waiting message's delivery, if that has begun. It reports whether the message is waiting.
func (s *State) takeBack(id message.ID) (QueuedMessage, bool) {
	msg, isWaiting := s.waiting(id)
	if isWaiting && s.Delivery.Message.includes(id) {
		s.dropDelivery()
	}
	if isWaiting && s.hasSeen(id) {
		s.Yielded = Yielded{} // the turn cannot go on as it was, so what is left of it starts again
	}
	return msg, isWaiting
}

func (s *State) onRewordAsked(event RewordAsked) {
	if _, isWaiting := s.takeBack(event.ID); isWaiting {
		s.emit(Reworded(event))
	}
}

func (s *State) onCancelAsked(event CancelAsked) {
	if msg, isWaiting := s.takeBack(event.ID); isWaiting {
		s.finish(msg, message.Outcome{State: message.Cancelled, Reason: event.Reason, NoNotice: !event.Tell})
	}
}

// HasChatMessages reports whether a message from a chat is queued.
func (s *State) HasChatMessages() bool {
	return slices.ContainsFunc(s.queue.messages, func(msg QueuedMessage) bool { return msg.FromChat })
}

// AwaitsChats reports whether the messages from chats are held, because an edit or a deletion of one may be yet to arrive.
func (s *State) AwaitsChats() bool { return s.chatsAreBehind }
