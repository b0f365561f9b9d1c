package persona

import (
	"cmp"
	"time"

	"pantheon/internal/message"
)

// batchGap is the longest time between the prompt hooks of two jobs in one batch. Each hook may wait 3 s for the watchdog.
const batchGap = 5 * time.Second

// Batch is the session's jobs that share a turn. The agent puts those that are due
// together into one request: each has its prompt hook and turn id, and the turn keeps the last id.
type Batch struct {
	// FiredAt is when the latest of the jobs fired. It is zero once the model has responded.
	FiredAt  time.Time `json:"fired_at,omitzero"`
	ReportTo string    `json:"report_to,omitempty"`
	// Others are the runs besides the one that opened the turn.
	Others []QueuedMessage `json:"others,omitempty"`
}

// joinBatch reports whether a job's run shares the request of the running turn, and if so adds it to the batch.
func (s *State) joinBatch(msg QueuedMessage, fired Batch, id string) bool {
	turn := &s.Turn
	batch := &turn.Batch
	firedTogether := !batch.FiredAt.IsZero() && fired.FiredAt.Sub(batch.FiredAt) <= batchGap
	if msg.ID == "" || !firedTogether || turn.ID == id || turn.Interrupt {
		return false
	}
	turn.ID = id
	batch.FiredAt = fired.FiredAt
	batch.Others = append(batch.Others, msg)
	if fired.ReportTo != batch.ReportTo {
		// One answer cannot be divided between two places, so it stays in the pane, and each run is asked for again.
		for _, run := range append([]QueuedMessage{turn.Message}, batch.Others...) {
			s.MergedPrompts = append(s.MergedPrompts, MergedPrompt{Message: run, Merged: true})
		}
		s.Turn = Turn{Phase: TurnRunning, ID: id, BeganAt: turn.BeganAt}
	}
	return true
}

// finishBatch gives the batch's other runs the turn's final state. They get no reply, so that the answer is reported only once.
func (s *State) finishBatch(turn Turn) {
	outcome := turn.Outcome
	if outcome.Reply != "" {
		reason := "it shared a turn with message " + string(turn.Message.ID) + ", which has the answer"
		outcome = message.Outcome{State: outcome.State, Reason: cmp.Or(outcome.Reason, reason)}
	}
	for _, other := range turn.Batch.Others {
		s.finish(other, outcome)
	}
}
