package persona

import (
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// Unfinished is what the model wrote for a message in tries that were cut off. On the next try the model
// sees that text in its history and may not write it again, so it is delivered with that try's answer.
type Unfinished struct {
	Message message.ID      `json:"message"`
	Written message.Written `json:"written"`
}

// addWritten adds what a hook or the transcript tells of the open turn's text.
func (s *State) addWritten(written message.Written) {
	s.Turn.Written = slices.DeleteFunc(s.Turn.Written.Then(written), func(passage message.Passage) bool {
		return slices.Contains(s.Turn.Delivered, agent.Digest(passage.Text))
	})
}

// digestsOf returns a digest of each passage of a turn that is being closed,
// so that none is delivered twice if the agent goes on with the turn after all.
func digestsOf(turn Turn) []string {
	digests := slices.Clone(turn.Delivered)
	for _, passage := range turn.Written {
		digests = append(digests, agent.Digest(passage.Text))
	}
	return digests
}

// transcriptRead adds the transcript's text to the running turn, for which no stop hook has come.
func (s *State) transcriptRead(read TranscriptRead) {
	if s.Turn.Phase == TurnRunning && s.Turn.ID == read.Turn {
		s.addWritten(read.Written)
		s.Turn.ModelEnded = read.ModelEnded
		s.Turn.EndsInError = read.EndsInError
	}
	if read.IsBlocked {
		s.onBlocked(read.Turn, read.BlockReason)
	}
}

// writtenAtStop returns the turn's text from a stop event. The hook of an older release sends only the final text, in event.Text.
func writtenAtStop(event agent.Event) message.Written {
	if len(event.Written) == 0 && event.Kind == agent.Stopped {
		return message.Final(event.Text)
	}
	return event.Written
}

// writtenFor returns all that the model has written for a turn's message, in this try and in earlier ones.
func (s *State) writtenFor(turn Turn) message.Written {
	var earlier message.Written
	for _, unfinished := range s.Unfinished {
		if unfinished.Message == turn.Message.ID {
			earlier = unfinished.Written
		}
	}
	return earlier.Then(turn.Written)
}

// answerOf returns the outcome of a turn that ran to its end.
// If the turn used the reply tool, that reply is the answer instead of the turn's text.
func (s *State) answerOf(turn Turn) message.Outcome {
	outcome := s.writtenFor(turn).Answer()
	if turn.Replied.State == "" {
		return outcome
	}
	replied := turn.Replied
	replied.Said = strings.TrimSpace(replied.Reply + "\n\n" + outcome.Everything())
	return replied
}

// cutShort is the outcome of a turn that failed or was stopped, with what it had written of its answer.
func (s *State) cutShort(turn Turn, state message.State, reason string) message.Outcome {
	outcome := s.writtenFor(turn).CutOff(message.Outcome{State: state, Reason: reason})
	if turn.Replied.Posted {
		return message.Outcome{State: state, Reason: reason, Said: outcome.Everything()}
	}
	return outcome
}

// keepUnfinished keeps the text of a turn whose message is to be tried again.
func (s *State) keepUnfinished(turn Turn) {
	if !turn.Message.Stored() || len(turn.Written) == 0 {
		return
	}
	turn.Written = turn.Written.ForRetry()
	written := s.writtenFor(turn)
	s.dropUnfinished(turn.Message.ID)
	s.Unfinished = append(s.Unfinished, Unfinished{Message: turn.Message.ID, Written: written})
}

func (s *State) dropUnfinished(id message.ID) {
	s.Unfinished = slices.DeleteFunc(s.Unfinished, func(unfinished Unfinished) bool { return unfinished.Message == id })
}

// continueLastTurn gives the open turn to the last turn's sender, because the agent has gone on with that work by itself.
// A message that waits to be tried again has thereby started, and must not be pasted as well.
func (s *State) continueLastTurn() {
	s.Turn.Cause = s.LastTurn.Cause
	s.Turn.Delivered = s.LastTurn.Delivered
	i := slices.IndexFunc(s.queue.messages, func(msg QueuedMessage) bool { return msg.ID == s.LastTurn.Message.ID })
	if i < 0 {
		return
	}
	msg := s.queue.messages[i]
	if s.Delivery.Message.includes(msg.ID) {
		s.dropDelivery()
	}
	s.queue.remove(msg.ID)
	s.Turn.Message = msg
	s.emit(Started{ID: msg.ID})
	for _, joined := range s.LastTurn.Message.Joined {
		if again, isWaiting := s.takeBack(joined.ID); isWaiting {
			s.queue.remove(again.ID)
			s.Turn.Message.Joined = append(s.Turn.Message.Joined, again)
			s.emit(Started{ID: again.ID, JoinedTo: msg.ID})
		}
	}
}
