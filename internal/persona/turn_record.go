package persona

import "pantheon/internal/message"

// Opener says what has started a turn. Its values are stored.
type Opener string

// The openers.
const (
	OpenedByMessage      Opener = "message"
	OpenedAtPane         Opener = "pane"
	OpenedByTask         Opener = "task" // a background task's result
	OpenedByAgent        Opener = "continuation"
	OpenedByInstructions Opener = "instructions"
	OpenedForHandOver    Opener = "hand_over"
	OpenedByCheck        Opener = "check"
)

// TurnRecord is what the history keeps of a turn. The texts of a stored message are kept with that message.
type TurnRecord struct {
	Opener Opener
	// Prompt is set only if it was typed at the pane.
	Prompt         string
	Answer, Reason string
}

// Record returns what the history keeps of the turn.
func (e TurnEnded) Record() TurnRecord {
	record := TurnRecord{Opener: e.Turn.opener()}
	if record.Opener == OpenedByMessage {
		return record
	}
	if record.Opener == OpenedAtPane {
		record.Prompt = e.Turn.Prompt
	}
	record.Answer = e.Turn.Outcome.WholeAnswer()
	record.Reason = e.Turn.Outcome.Reason
	if e.State == message.Interrupted && record.Reason == "" {
		record.Reason = "the agent's process ended"
	}
	return record
}

func (t Turn) opener() Opener {
	switch {
	case t.Message.IsInit():
		return OpenedByInstructions
	case t.Message.HandOver:
		return OpenedForHandOver
	case t.Message.Stored():
		return OpenedByMessage
	case t.Message.ID != "":
		return OpenedByCheck
	case t.Task != "":
		return OpenedByTask
	case t.Cause.Serves != "":
		return OpenedByAgent
	}
	return OpenedAtPane
}
