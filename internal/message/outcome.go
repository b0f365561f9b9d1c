package message

import (
	"cmp"
	"fmt"
	"strings"
)

// Outcome is how a turn ended: with a reply, or with the reason for none.
type Outcome struct {
	State State `json:"state"`
	// Reply is what a script gets: the final text or, if there is none, the earlier text that is part of the answer.
	Reply  string `json:"reply,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Whole is the earlier text that is part of the answer, with the final text. It is empty if it equals Reply.
	Whole string `json:"whole,omitempty"`
	// Said is everything that the model wrote. It is empty if it equals the whole answer.
	Said string `json:"said,omitempty"`
	// Posted is true if the reply has gone to its origin already.
	Posted bool `json:"posted,omitempty"`
	// EndedWithSilence is true if the model ended its turn with Silence.
	EndedWithSilence bool `json:"ended_with_silence,omitempty"`
	// Blank is true if the model wrote nothing at all. That is not silence, so the sender is told.
	Blank bool `json:"blank,omitempty"`
	// NoNotice is true if nothing is posted about the message's end, because its sender has taken it back, or is told in the
	// notice for another message.
	NoNotice bool `json:"no_notice,omitempty"`
}

// Answer is the outcome of a turn whose only text is text.
func Answer(text string) Outcome { return Final(text).Answer() }

// withText sets Reply, Whole and Said. It leaves a field empty if it equals the one before, since an answer may be megabytes long.
func (o Outcome) withText(final, whole, said string) Outcome {
	o.Reply = cmp.Or(final, whole)
	o.Whole = ""
	o.Said = ""
	if whole != o.Reply {
		o.Whole = whole
	}
	if said != whole {
		o.Said = said
	}
	return o
}

// WholeAnswer returns the text that goes to a person in a chat, to a job's report or to another persona.
func (o Outcome) WholeAnswer() string { return cmp.Or(o.Whole, o.Reply) }

// Everything is all that the model wrote, narration included.
func (o Outcome) Everything() string { return cmp.Or(o.Said, o.WholeAnswer()) }

// Unawaited returns the outcome for a message that nobody waits for: a job's run, or a message that was only overheard.
// For such a message, a closing Silence suppresses the earlier text of the turn too.
func (o Outcome) Unawaited() Outcome {
	if !o.EndedWithSilence {
		return o
	}
	o.Reason = cmp.Or(o.Reason, silenceReason)
	return o.withText("", "", o.Everything())
}

// Silent reports whether there is nothing to pass on.
func (o Outcome) Silent() bool {
	return o.State == Answered && (o.Posted || o.Reply == "" && !o.Blank)
}

// Spoken returns the outcome as the text of a post in a chat.
func (o Outcome) Spoken() string {
	reason := strings.TrimSuffix(o.Reason, ".")
	switch {
	case o.State == Answered && o.Reply != "":
		return o.WholeAnswer()
	case o.State == Answered:
		return Notice("No answer: " + o.Reason + ".")
	case o.Reply != "":
		return o.WholeAnswer() + passageBreak + Notice(fmt.Sprintf("The turn ended early (%s): %s.", o.State, reason))
	}
	return Notice(fmt.Sprintf("No answer (%s): %s.", o.State, reason))
}

// Notice marks a post as Pantheon's own words, since it stands under a persona's name.
func Notice(text string) string { return "**Pantheon:** " + text }
