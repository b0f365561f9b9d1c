package persona

import "pantheon/internal/message"

// HandOverNote is what a conversation has left for the next one.
type HandOverNote struct {
	Text string `json:"text,omitempty"`
	From string `json:"from,omitempty"`
}

// notePhase is how far the writing of a hand-over note has come. Nothing else is delivered meanwhile.
type notePhase int

const (
	noNoteWanted notePhase = iota
	noteWanted
	noteWritten
)

// WritingNote reports whether a hand-over note is still awaited.
func (s *State) WritingNote() bool { return s.notePhase == noteWanted }

// NoteToPass returns the hand-over note that goes with the init prompt, or "" if there is none.
func (s *State) NoteToPass() string {
	if s.HandOverNote.From == s.Conversation || s.Thread != "" {
		return ""
	}
	return s.HandOverNote.Text
}

func (s *State) handedOver(outcome message.Outcome) {
	s.notePhase = noteWritten
	if outcome.Reply != "" {
		s.HandOverNote = HandOverNote{Text: outcome.WholeAnswer(), From: s.Conversation}
	}
}
