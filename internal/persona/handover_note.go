package persona

import "pantheon/internal/message"

// HandOverNote is what a conversation has left for the next one.
type HandOverNote struct {
	Text string `json:"text,omitempty"`
	From string `json:"from,omitempty"`
}

// leaving is how far a hand-over has come. Nothing else is delivered meanwhile.
type leaving int

const (
	staying leaving = iota
	noteWanted
	noteWritten
)

// WritingNote reports whether a hand-over note is still awaited.
func (s *State) WritingNote() bool { return s.leaving == noteWanted }

// NoteToPass is the note that goes with the init prompt, if any does.
func (s *State) NoteToPass() string {
	if s.HandOverNote.From == s.Conversation || s.Thread != "" {
		return ""
	}
	return s.HandOverNote.Text
}

func (s *State) handedOver(outcome message.Outcome) {
	s.leaving = noteWritten
	if outcome.Reply != "" {
		s.HandOverNote = HandOverNote{outcome.WholeAnswer(), s.Conversation}
	}
}
