package message

import "fmt"

// Audience holds the facts that decide whether and how a message's outcome is passed on.
type Audience struct {
	Origin Origin
	From   Sender
	Scope  Scope
	// Direct is true for a direct message, and Overheard for a message in a channel that was addressed to nobody.
	Direct, Overheard bool
	// AwaitsDelegate is true if a person in a chat was told that this persona would answer, and it has not delegated further.
	AwaitsDelegate bool
	// LastRunFailed is true for a job whose run before this one was neither answered nor cancelled.
	LastRunFailed bool
	// LastRunCancelled is true if that run was cancelled, as by a pause. A failure after that is news.
	LastRunCancelled bool
	// OwnerSpokeInScope is true if an owner has written in the message's scope.
	OwnerSpokeInScope bool
}

// Outcome returns a turn's outcome as it applies to this audience.
func (a Audience) Outcome(outcome Outcome) Outcome {
	if a.Origin.Route == ToReport || a.Overheard {
		return outcome.Unawaited()
	}
	return outcome
}

// IsOwed reports whether the origin must be given the outcome of the message's own turn.
// A delegate's silence is passed on, or the person would go on waiting for the promised answer.
func (a Audience) IsOwed(outcome Outcome) bool {
	return !outcome.Silent() || a.AwaitsDelegate && !outcome.Posted
}

// ChatText returns what a bot is to post of an outcome, or "" if it posts nothing.
// A channel that the persona only overheard gets no failure, and a job's place gets only the first of its failures in a row.
func (a Audience) ChatText(outcome Outcome) string {
	answered := outcome.State == Answered && !outcome.Blank
	isRepeat := a.LastRunFailed || a.LastRunCancelled && outcome.State == Cancelled
	switch {
	case outcome.NoNotice:
		return ""
	case a.Origin.Route == ToChat && !a.Overheard && (outcome.State == Failed || outcome.Blank):
		return outcome.Spoken() + " You can send it again."
	case a.Origin.Route == ToChat && (answered || !a.Overheard):
		return outcome.Spoken()
	case a.Origin.Route == ToReport && answered:
		return Report(a.From, outcome.Spoken())
	case a.Origin.Route == ToReport && !isRepeat:
		return fmt.Sprintf("%s (Job: %s)", outcome.Spoken(), a.From.Name)
	}
	return ""
}

// Report heads an answer with the name of the job that has asked for it. Any other sender's answer stays as it is.
func Report(from Sender, answer string) string {
	if from.Role != Job {
		return answer
	}
	return "**Job:** `" + from.Name + "`" + passageBreak + answer
}

// SeesRequests reports whether a request for permission is posted where the message came from.
// If no owner can be there to answer, it reports false, and the request goes to the persona's report_to.
func (a Audience) SeesRequests() bool {
	switch a.Origin.Route {
	case ToChat:
		return !a.Direct || a.From.Role == Owner
	case ToReport:
		return a.Scope == OwnerScope || a.OwnerSpokeInScope
	default:
		return false
	}
}
