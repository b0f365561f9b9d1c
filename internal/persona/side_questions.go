package persona

import (
	"slices"

	"pantheon/internal/agent"
)

// A side question is answered from a copy of the conversation, so it waits for no turn and leaves no trace.

// WhyNoSideQuestion says why a side question from a thread cannot be answered now. It is empty if it can.
func (s *State) WhyNoSideQuestion(thread string) string {
	switch {
	case !s.Process.Live():
		return "it is not running"
	case !s.Mod.Launched:
		return "only Claude Code with Pantheon's mod can do that"
	case !s.Mod.listening:
		return "its session does not answer just now"
	case s.HasLeftMain:
		return "it is running a job in a conversation of its own, so send an ordinary message"
	case s.threadOf(QueuedMessage{Thread: thread}) != s.Thread:
		return "it has another thread's conversation open, so ask in that thread, or send an ordinary message"
	}
	return ""
}

func (s *State) onSideQuestionAsked(event SideQuestionAsked) {
	request := s.nextNumber()
	s.sideQuestions = append(s.sideQuestions, request)
	s.emit(AskAside{Request: request, Text: event.Text})
}

// endSideQuestion reports whether a request that has ended was a side question.
func (s *State) endSideQuestion(event agent.Event) bool {
	at := slices.Index(s.sideQuestions, event.ModRequest)
	if at < 0 {
		return false
	}
	s.sideQuestions = slices.Delete(s.sideQuestions, at, at+1)
	s.emit(AnsweredAside{Request: event.ModRequest, Answer: event.Answer, Refusal: event.Text})
	return true
}
